package refresh

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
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

func TestSuccessorKeepsAHeavyQueryApart(t *testing.T) {
	w := hourlyWorld(t)
	leader, follower := w.install(defaults()), w.install(defaults())
	follower.SetStandby(w.now, true)
	var good, heavy []store.Key
	for _, in := range []*installation{leader, follower} {
		good, heavy = w.track(in, "a", "m", 20), w.track(in, "b", "heavy", 1)
	}
	w.run(2 * time.Minute)
	w.fail = failWith("heavy", datadog.NoAnswer(patience))
	w.run(10 * time.Minute)
	for _, key := range slices.Concat(good, heavy) {
		follower.Inherit(w.now, key, *leader.results.Find(key).Result())
	}
	leader.SetStandby(w.now, true)
	follower.SetStandby(w.now, false)
	if seen := w.watch(follower, 10*time.Minute, good)[0]; seen != (downtime{}) || follower.Stats(w.now).Apart != 1 {
		t.Errorf("its neighbours had %s, and %d queries are apart", seen, follower.Stats(w.now).Apart)
	}
}

func TestFormerLeaderOwnsNoResult(t *testing.T) {
	w := newWorld(t)
	in := w.install(defaults())
	key := w.track(in, "shop", "m", 1)[0]
	w.run(time.Second)
	w.fail = failAll(datadog.NoAnswer(patience))
	w.run(refreshPeriod) // a call now hangs
	in.SetStandby(w.now, true)
	w.run(time.Minute)
	if result := in.results.Find(key).Result(); result.IsOwn() || result.Fault.Failed() || result.Point == nil {
		t.Errorf("got %+v, want the last point as an inherited one", result)
	}
}

func TestOwedProbeDoesNotOutliveStandby(t *testing.T) {
	w := newWorld(t)
	in := w.install(defaults())
	keys := w.track(in, "shop", "m", 1)
	w.now = w.now.Add(time.Second)
	jobs, _ := in.Step(w.now)
	in.Complete(w.now, jobs[0], datadog.Reply{Answers: []datadog.Answer{{}}})
	in.SetStandby(w.now, true)
	w.run(time.Hour)
	seenAt := w.now.Add(-20 * time.Second)
	in.Inherit(w.now, keys[0], store.Result{Point: &store.Point{Value: 7, Start: w.now.Add(-90 * time.Second), FirstSeen: seenAt, LastSeen: seenAt}})
	in.SetStandby(w.now, false)
	if seen := w.watch(in, 3*time.Minute, keys)[0]; seen != (downtime{}) {
		t.Errorf("it had %s", seen)
	}
}

func TestFollowerCoversOnlyWhileItMust(t *testing.T) {
	for name, end := range map[string]func(w *world, in *installation, key store.Key){
		"the leader delivers": func(w *world, in *installation, key store.Key) {
			in.Inherit(w.now, key, *in.results.Find(key).Result())
		},
		"nobody reads it": func(w *world, _ *installation, _ store.Key) { w.run(AdHocIdle) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			in := w.install(defaults())
			in.SetStandby(w.now, true)
			keys := w.track(in, "shop", "m", 1)
			in.Request(w.now, keys[0], "shop")
			in.Cover(w.now, keys[0])
			if w.run(LeaderDelay - time.Second); len(w.requests) > 0 {
				t.Error("it did not give the leader time")
			}
			w.run(3 * time.Minute)
			w.wantValues(in, keys)
			end(w, in, keys[0])
			w.requests = nil
			if w.run(3 * time.Minute); len(w.requests) > 0 || in.results.Find(keys[0]).Result().IsOwn() {
				t.Errorf("%d more requests, and %+v", len(w.requests), in.results.Find(keys[0]).Result())
			}
		})
	}
}

func TestFollowerStillFetchesAdHocNames(t *testing.T) {
	w := newWorld(t)
	follower := w.install(defaults())
	follower.SetStandby(w.now, true)
	slot := follower.Request(w.now, keyOf("good"), "shop")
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
		`"lastSeen":"2027-03-01T12:01:00Z","slowdown":1000000000},"fault":{"kind":"Late","detail":"d","series":2,"onlyNulls":true,"lag":60000000000},` +
		`"due":"2027-03-01T12:02:00Z","apart":true}`
	start := time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	want := store.Result{
		Point: &store.Point{Value: 0.5, Start: start, Width: 30 * time.Second, FirstSeen: start.Add(time.Minute), LastSeen: start.Add(time.Minute), Slowdown: time.Second},
		Fault: store.Fault{Kind: store.Late, Detail: "d", Series: 2, OnlyNulls: true, Lag: time.Minute},
		Due:   start.Add(2 * time.Minute), Apart: true,
	}
	var got store.Result
	if err := json.Unmarshal([]byte(stored), &got); err != nil || !cmp.Equal(got, want) {
		t.Error(err, cmp.Diff(want, got))
	}
}
