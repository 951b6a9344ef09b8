package statusqueue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

type recorder struct {
	mu       sync.Mutex
	written  []string
	failures int
}

func (r *recorder) WriteStatus(_ context.Context, name types.NamespacedName) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.failures > 0 {
		r.failures--
		return errors.New("connection refused")
	}
	r.written = append(r.written, name.Name)
	return nil
}

func TestValuesShareABudgetThatStateSkips(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue, writer := New(1), &recorder{}
		go queue.Run(t.Context())
		for range 2 {
			for i := range 100 {
				queue.Eventually(writer, types.NamespacedName{Name: fmt.Sprint(i)})
			}
			time.Sleep(10 * time.Second)
		}
		time.Sleep(time.Millisecond)
		queue.Now(writer, types.NamespacedName{Name: "urgent"})
		synctest.Wait()
		if tail := writer.written[len(writer.written)-3:]; !slices.Equal(tail, []string{"28", "29", "urgent"}) {
			t.Errorf("after a burst of 10 and 20 s at one a second, wrote %v", writer.written)
		}
	})
}

func TestFailedWriteIsRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue, writer := New(1), &recorder{failures: 3}
		go queue.Run(t.Context())
		queue.Now(writer, types.NamespacedName{Name: "web"})
		time.Sleep(time.Minute)
		if synctest.Wait(); len(writer.written) != 1 {
			t.Errorf("wrote %v", writer.written)
		}
	})
}

// stalled writes nothing until it is closed.
type stalled chan struct{}

func (s stalled) WriteStatus(context.Context, types.NamespacedName) error {
	<-s
	return nil
}

func TestValuesDoNotPileUpWhileTheClusterStalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue, stall := New(1), make(stalled)
		defer close(stall)
		go queue.Run(t.Context())
		for i := range 100 {
			queue.Eventually(stall, types.NamespacedName{Name: fmt.Sprint(i)})
		}
		if time.Sleep(time.Minute); queue.due.Len() > burst {
			t.Errorf("a change of state would wait behind %d values", queue.due.Len())
		}
	})
}

func TestALongBacklogIsWrittenMoreSlowly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue, writer := New(DefaultBudget), &recorder{}
		for i := range 1000 {
			queue.Eventually(writer, types.NamespacedName{Name: fmt.Sprint(i)})
		}
		go queue.Run(t.Context())
		time.Sleep(time.Minute)
		synctest.Wait()
		if got := len(writer.written); got != 63 {
			t.Errorf("wrote %d in a minute, want 60 after a burst of 3", got)
		}
	})
}
