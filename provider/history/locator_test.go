package history

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

func TestLocatorFollowsTheClusterOnlyWhileItIsNeeded(t *testing.T) {
	simulate(t, "", func(r *rig) {
		var moves atomic.Int32
		var needed atomic.Bool
		locator := NewLocator(r.Client, clusterWith(generated("shop", ownPod)), "", func() { moves.Add(1) })
		go locator.Follow(r.t.Context(), func() string { return map[bool]string{true: "shop"}[needed.Load()] })
		expectAfter := func(wait time.Duration, want string) {
			r.t.Helper()
			time.Sleep(wait)
			own := locator.Latest()
			if got := fmt.Sprintf("%t %v %d %v", own.Known, own.Cluster, moves.Load(), own.Err); !strings.HasPrefix(got, want) {
				r.t.Fatalf("got %s, want %s", got, want)
			}
		}
		staging := agent{"staging", "b", foreignPod, 9}
		r.report(staging)
		expectAfter(time.Hour, "false { } 0 <nil>")
		r.wantRequests(0)

		needed.Store(true)
		locator.Need()
		expectAfter(5*time.Second, "false { } 0 no pod shows")
		r.report(staging, agent{"prod", "a", ownPod, 1})
		mend := r.fake.Fail(fakedatadog.Fault{Status: http.StatusInternalServerError})
		expectAfter(20*time.Minute, "false { } 0 Datadog gave no")
		mend()
		expectAfter(outagePause+5*time.Second, "true {prod } 1 <nil>")

		mend = r.fake.Fail(fakedatadog.Fault{Status: http.StatusInternalServerError})
		expectAfter(time.Hour, "true {prod } 1 <nil>")
		mend()
		r.report(staging)
		expectAfter(time.Hour, "true {prod } 1 <nil>")
		r.report(agent{"prod", "a", ownPod, 1}, agent{"prod", "b", foreignPod, 9})
		expectAfter(recheck+time.Minute, "true {prod a} 2 <nil>")
		if made := len(r.fake.Requests()); made > 50 {
			t.Errorf("two hours took %d requests", made)
		}
	})
}

func TestLocatorResolvesWhatARequestNames(t *testing.T) {
	simulate(t, "", func(r *rig) {
		expect := func(ctx context.Context, locator *Locator, name, want string) {
			r.t.Helper()
			if got := fmt.Sprint(locator.Resolve(ctx, name, "shop")); !strings.Contains(got, want) {
				r.t.Errorf("%q gave %s, want %s", name, got, want)
			}
		}
		ctx, given := r.t.Context(), NewLocator(r.Client, nil, "Prod", nil)
		expect(ctx, given, "", "{prod } <nil>")
		expect(ctx, given, "PROD", "{prod } <nil>")
		expect(ctx, given, "staging", "another --cluster-name")
		r.wantRequests(0)

		locator := NewLocator(r.Client, clusterWith(generated("shop", ownPod)), "", func() {})
		gone, leave := context.WithCancel(ctx)
		leave()
		if expect(gone, locator, "", "canceled"); locator.Latest().Err != nil {
			t.Errorf("a caller who left is remembered: %v", locator.Latest().Err)
		}
		expect(ctx, locator, "staging", "{staging } <nil>")
		r.wantRequests(0)

		together := func(want string) {
			var callers sync.WaitGroup
			for range 5 {
				callers.Go(func() { expect(ctx, locator, "", want) })
			}
			callers.Wait()
		}
		together("no cluster has reported")
		together("no cluster has reported")
		r.wantRequests(2)
		time.Sleep(firstPause)
		r.report(agent{"prod", "a", ownPod, 1}, agent{"prod", "b", foreignPod, 9})
		together("{prod a} <nil>")
		together("{prod a} <nil>")
		r.wantRequests(2 + 2)
	})
}

func TestLocatorGivesUpANameThatAddsUpTwoClusters(t *testing.T) {
	simulate(t, "", func(r *rig) {
		moves, old := 0, agent{"prod", "", ownPod, 1}
		locator := NewLocator(r.Client, clusterWith(generated("shop", ownPod)), "", func() { moves++ })
		r.report(old)
		_, err := locator.Resolve(r.t.Context(), "", "shop")
		r.must(err)
		r.report(old, agent{"prod", "b", foreignPod, 9})
		time.Sleep(recheck)
		if _, err := locator.Resolve(r.t.Context(), "", "shop"); !IsClusterError(err) || locator.Latest().Known || moves != 2 {
			t.Errorf("got %v and %+v, after %d moves", err, locator.Latest(), moves)
		}
	})
}
