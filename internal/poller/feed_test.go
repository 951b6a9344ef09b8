package poller

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/sharedstate"
)

var web, mail = autoscaler.Ref{Name: "web"}, autoscaler.Ref{Name: "mail"}

// source answers with the number of calls so far.
type source struct {
	calls   atomic.Int32
	failing atomic.Bool
}

func (s *source) fetch(ctx context.Context, key string) (int32, error) {
	if key == "hung" {
		<-ctx.Done()
		return 0, ctx.Err()
	}
	if calls := s.calls.Add(1); !s.failing.Load() {
		return calls, nil
	}
	return 0, errors.New("down")
}

func TestFeedRunsWhileItHasAReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var from source
		set := NewSet[string, int32](clock.RealClock{}, func(autoscaler.Ref) {})
		set.Follow(t.Context(), web, from.fetch, "hung", "load")
		set.Follow(t.Context(), mail, from.fetch, "load")
		time.Sleep(time.Second)
		if got := set.Get("load"); got.Value != 1 || !set.Get("hung").Awaited() {
			t.Errorf("got %+v; want one call for both readers, which a hung one does not delay", got)
		}

		from.failing.Store(true)
		set.Leave(web)
		time.Sleep(period)
		if got := set.Get("load"); got.Value != 1 || got.Err == nil {
			t.Errorf("got %+v; want the last good value, with the error", got)
		}

		set.Leave(mail)
		if time.Sleep(time.Hour); from.calls.Load() != 2 || len(set.feeds)+len(set.followed) > 0 {
			t.Errorf("%d calls, and %d feeds left", from.calls.Load(), len(set.feeds))
		}
	})
}

func TestOnlyTheLeaderFetches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var from source
		cluster := fake.NewClientset()
		replica := func(leading bool) (*sharedstate.Board, *Set[string, int32]) {
			board := sharedstate.New(cluster, "tidemark", clock.RealClock{})
			set := NewSharedSet[string, int32](clock.RealClock{}, func(autoscaler.Ref) {}, board, "test")
			set.Follow(t.Context(), web, from.fetch, "load")
			board.SetLeading(leading)
			go board.Run(t.Context())
			time.Sleep(3 * time.Second)
			return board, set
		}
		leaderBoard, _ := replica(true)
		followerBoard, follower := replica(false)
		if got := follower.Get("load"); got.Value != 1 || from.calls.Load() != 1 {
			t.Errorf("the follower has %+v after %d calls", got, from.calls.Load())
		}

		from.failing.Store(true)
		time.Sleep(period)
		if got := follower.Get("load"); got.Value != 1 || got.Err == nil {
			t.Errorf("the follower has %+v; want the leader's error too", got)
		}

		leaderBoard.SetLeading(false)
		time.Sleep(2 * shelfLife)
		if got := follower.Get("load"); !got.Awaited() {
			t.Errorf("with no leader, %+v still stands", got)
		}

		from.failing.Store(false)
		followerBoard.SetLeading(true)
		time.Sleep(time.Second)
		if got := follower.Get("load"); got.Value != 3 {
			t.Errorf("the new leader has %+v; want a third call at once", got)
		}
	})
}
