package schedule

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

func TestSuccessorCarriesOnWhereTheLeaderStopped(t *testing.T) {
	w := newWorld(t)
	leader, follower := w.install(defaults()), w.install(defaults())
	follower.SetStandby(w.now, true)
	var keys []store.Key
	for _, in := range []*installation{leader, follower} {
		keys = slices.Concat(w.track(in, "shop", "good", 70), w.track(in, "shop", "bad", 1))
	}
	w.run(2*refreshPeriod + 5*time.Second)
	for _, key := range keys {
		if result := follower.results.Find(key).Result(); result != nil {
			t.Fatalf("the follower has a result of its own: %+v", result)
		}
		follower.Inherit(w.now, key, *leader.results.Find(key).Result())
	}

	handover := w.now
	leader.SetStandby(w.now, true)
	follower.SetStandby(w.now, false)
	w.run(2 * patience)
	if sent := w.sent(handover, "good"); sent != 0 {
		t.Errorf("%d requests for values that were still fresh", sent)
	}
	w.run(10*refreshPeriod - 2*patience)
	if sent := w.sent(handover, "good"); sent != 20 || follower.gaps > 0 {
		t.Errorf("%d requests in ten periods, and %d gaps; want two batches a period, with the bad query in neither", sent, follower.gaps)
	}
}

func TestFollowerStillFetchesAdHocNames(t *testing.T) {
	w := newWorld(t)
	follower := w.install(defaults())
	follower.SetStandby(w.now, true)
	slot := follower.Request(w.now, keyOf("good"))
	if w.run(time.Second); !w.alive(slot.Result()) {
		t.Errorf("got %+v", slot.Result())
	}
}

func TestInheritanceNeverReplacesTheLeadersOwn(t *testing.T) {
	w := newWorld(t)
	leader := w.install(defaults())
	key := w.track(leader, "shop", "good", 1)[0]
	w.run(time.Second)
	leader.Inherit(w.now, key, store.Result{Point: &store.Point{Value: -1}})
	if got := leader.results.Find(key).Result().Point.Value; got != 7 {
		t.Errorf("got %v", got)
	}
}

// This is how results are shared under the topic datadog/1. Every later release must read it.
func TestStoredResultOpens(t *testing.T) {
	const stored = `{"point":{"value":0.5,"start":"2027-03-01T12:00:00Z","width":30000000000,"firstSeen":"2027-03-01T12:01:00Z",` +
		`"lastSeen":"2027-03-01T12:01:00Z","slowdown":1000000000},"fault":{"kind":"Late","detail":"d","series":2,"onlyNulls":true,"lag":60000000000}}`
	start := time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	want := store.Result{
		Point: &store.Point{Value: 0.5, Start: start, Width: 30 * time.Second, FirstSeen: start.Add(time.Minute), LastSeen: start.Add(time.Minute), Slowdown: time.Second},
		Fault: store.Fault{Kind: store.Late, Detail: "d", Series: 2, OnlyNulls: true, Lag: time.Minute},
	}
	var got store.Result
	if err := json.Unmarshal([]byte(stored), &got); err != nil || !cmp.Equal(got, want) {
		t.Error(err, cmp.Diff(want, got))
	}
}
