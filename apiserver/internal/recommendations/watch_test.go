package recommendations

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
)

func startWatch(t *testing.T, s *storage, options listOptions) watch.Interface {
	t.Helper()
	watcher, err := s.Watch(t.Context(), &options)
	if err != nil {
		t.Fatal(err)
	}
	return watcher
}

// expectEvents reads for two periods of a synctest bubble's clock.
func expectEvents(t *testing.T, watcher watch.Interface, want ...string) {
	t.Helper()
	var got []string
	for end := time.After(2*watchPeriod + time.Millisecond); ; {
		select {
		case event := <-watcher.ResultChan():
			object := event.Object
			if cached, ok := object.(runtime.CacheableObject); ok {
				object = cached.GetObject()
			}
			r := object.(*v1alpha1.Recommendation)
			if event.Type == watch.Bookmark {
				got = append(got, "BOOKMARK end="+r.Annotations[metav1.InitialEventsAnnotationKey])
			} else {
				got = append(got, fmt.Sprintf("%s %s=%d", event.Type, r.Name, r.Replicas.Recommended))
			}
		case <-end:
			if !slices.Equal(got, want) {
				t.Errorf("got events %q, want %q", got, want)
			}
			return
		}
	}
}

func TestWatchFollowsChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, source := newStorage(recommendation("shop", "queue", 1), recommendation("shop", "web", 1))
		watcher := startWatch(t, s, listOptions{})
		expectEvents(t, watcher, "ADDED queue=1", "ADDED web=1")

		source.set(recommendation("shop", "queue", 1), recommendation("shop", "web", 2))
		expectEvents(t, watcher, "MODIFIED web=2")

		replaced := recommendation("shop", "web", 3)
		replaced.UID = "another"
		source.set(recommendation("shop", "cart", 1), replaced)
		expectEvents(t, watcher, "DELETED queue=1", "DELETED web=2", "ADDED cart=1", "ADDED web=3")
	})
}

func TestWatchContinuesAList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, source := newStorage(recommendation("shop", "web", 1))
		listed := list(t, s, "", listOptions{})
		resume := listOptions{ResourceVersion: listed.ResourceVersion}
		expectEvents(t, startWatch(t, s, resume))

		source.set(recommendation("shop", "web", 2))
		expectEvents(t, startWatch(t, s, resume), "MODIFIED web=2")

		source.set()
		for _, version := range []string{listed.ResourceVersion, listed.Items[0].ResourceVersion, "12345"} {
			if _, err := s.Watch(t.Context(), &listOptions{ResourceVersion: version}); !apierrors.IsResourceExpired(err) {
				t.Errorf("a watch from %q would miss the deletion, but got %v", version, err)
			}
		}
	})
}

func TestStreamingList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := newStorage(recommendation("shop", "web", 1))
		expectEvents(t, startWatch(t, s, listOptions{SendInitialEvents: new(true), AllowWatchBookmarks: true, ResourceVersion: "old"}),
			"ADDED web=1", "BOOKMARK end=true")
		expectEvents(t, startWatch(t, s, listOptions{SendInitialEvents: new(true)}), "ADDED web=1")
		expectEvents(t, startWatch(t, s, listOptions{SendInitialEvents: new(false)}))
	})
}

func TestWatchEndsWithEventsUnread(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		items := make([]v1alpha1.Recommendation, 2*eventBuffer)
		for i := range items {
			items[i] = recommendation("shop", fmt.Sprint("web", i), 1)
		}
		s, _ := newStorage(items...)
		stopped := startWatch(t, s, listOptions{})
		stopped.Stop()
		ctx, cancel := context.WithCancel(t.Context())
		abandoned, err := s.Watch(ctx, &listOptions{})
		if err != nil {
			t.Fatal(err)
		}
		cancel()
		synctest.Wait()
		for _, watcher := range []watch.Interface{stopped, abandoned} {
			unread := 0
			for range watcher.ResultChan() {
				unread++
			}
			if unread > eventBuffer {
				t.Errorf("an ended watch sent %d events, more than it can have held", unread)
			}
		}
	})
}

func TestWatchesShareAnEventsEncoding(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, source := newStorage(recommendation("shop", "web", 1))
		var watchers []watch.Interface
		for range 3 {
			watchers = append(watchers, startWatch(t, s, listOptions{SendInitialEvents: new(false)}))
		}
		source.set(recommendation("shop", "web", 2))
		encodings := 0
		for _, watcher := range watchers {
			object := (<-watcher.ResultChan()).Object.(runtime.CacheableObject)
			for _, format := range []runtime.Identifier{"json", "table"} {
				var sent strings.Builder
				err := object.CacheEncode(format, func(object runtime.Object, w io.Writer) error {
					encodings++
					_, err := fmt.Fprint(w, format, " of ", object.(*v1alpha1.Recommendation).Name)
					return err
				}, &sent)
				if want := string(format) + " of web"; err != nil || sent.String() != want {
					t.Errorf("sent %q, %v; want %q", sent.String(), err, want)
				}
			}
		}
		if encodings != 2 {
			t.Errorf("three watches took %d encodings for two formats", encodings)
		}
	})
}

func TestALargeWatchLooksLessOften(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		items := make([]v1alpha1.Recommendation, 3*watchedPerPeriod)
		for i := range items {
			items[i] = recommendation("shop", fmt.Sprint("web", i), 1)
		}
		s, source := newStorage(items...)
		watcher := startWatch(t, s, listOptions{ResourceVersion: list(t, s, "", listOptions{}).ResourceVersion})
		source.set(append(items[1:], recommendation("shop", "web0", 2))...)
		expectEvents(t, watcher)
		expectEvents(t, watcher, "MODIFIED web0=2")
	})
}

func TestWatchesShareTheirWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, source := newStorage(recommendation("shop", "web", 1))
		var watchers []watch.Interface
		for range 20 {
			watchers = append(watchers, startWatch(t, s, listOptions{SendInitialEvents: new(false)}))
			time.Sleep(37 * time.Millisecond)
		}
		other := startWatch(t, s, listOptions{SendInitialEvents: new(false), LabelSelector: labels.Set{"app": "cart"}.AsSelector()})
		synctest.Wait()
		source.computed.Store(0)
		time.Sleep(10 * watchPeriod)
		if synctest.Wait(); source.computed.Load() > 2*10 {
			t.Errorf("two queries were computed %d times in 10 periods", source.computed.Load())
		}
		source.set(recommendation("shop", "web", 2))
		for _, watcher := range watchers {
			expectEvents(t, watcher, "MODIFIED web=2")
			watcher.Stop()
		}
		expectEvents(t, other)
		other.Stop()
		if synctest.Wait(); len(s.watched.byQuery) > 0 {
			t.Errorf("%d queries outlast their watches", len(s.watched.byQuery))
		}
	})
}
