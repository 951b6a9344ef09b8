package refresh

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

func failAll(fault store.Fault) func([]string) store.Fault {
	return func([]string) store.Fault { return fault }
}

func failWith(prefix string, fault store.Fault) func([]string) store.Fault {
	return func(queries []string) store.Fault {
		if holds(queries, prefix) {
			return fault
		}
		return store.Fault{}
	}
}

func TestBadNewcomerIsFoundInTheSameCycle(t *testing.T) {
	w := hourlyWorld(t)
	in := w.install(defaults())
	good := append(w.track(in, "shop", "a", 17), w.track(in, "bank", "b", 16)...)
	bad := w.track(in, "shop", "bad", 2)
	w.run(5 * time.Second)
	w.wantValues(in, good)
	for _, key := range bad {
		if fault := in.results.Find(key).Result().Fault; fault.Detail != "cannot parse "+key.Query {
			t.Errorf("%s has %+v, want Datadog's words about itself", key.Query, fault)
		}
	}
	if got := w.sent(time.Time{}, "b1"); got > 2 {
		t.Errorf("the innocent namespace was in %d requests, want it split off at once", got)
	}
}

func TestQueryThatTurnsBadIsKeptApartUntilItHeals(t *testing.T) {
	for _, kind := range []store.FaultKind{store.Rejected, store.TooLarge, store.Unusable} {
		t.Run(string(kind), func(t *testing.T) {
			w := newWorld(t)
			in := w.install(defaults())
			good, culprit := w.track(in, "shop", "m", 34), w.track(in, "shop", "culprit", 1)
			w.run(time.Minute)
			w.fail = failWith("culprit", store.Fault{Kind: kind})
			w.run(refreshPeriod + 5*time.Second)
			w.wantFaults(in, culprit, kind)

			found := w.now
			w.run(time.Hour)
			w.wantValues(in, good)
			if in.gaps != 1 || in.Stats(w.now).Apart != 1 {
				t.Errorf("%d gaps and %d queries apart, want only the culprit's", in.gaps, in.Stats(w.now).Apart)
			}
			if got := w.sent(found, "m"); got > 121 {
				t.Errorf("its neighbours took %d requests in an hour, want one a period", got)
			}
			if got := w.sent(found, "culprit"); kind != store.Unusable && got > 10 {
				t.Errorf("it was retried %d times in an hour, want a backoff", got)
			}

			w.fail = nil
			w.run(11 * time.Minute)
			w.wantValues(in, culprit)
			healed := w.now
			w.run(10 * refreshPeriod)
			if got := w.sent(healed, ""); got != 10 {
				t.Errorf("%d requests in 10 periods, want it back in the batch", got)
			}
		})
	}
}

func TestTroubleAtDatadogIsNeverBisected(t *testing.T) {
	for _, fault := range []store.Fault{{Kind: store.NoQuota}, {Kind: store.BadKeys}, {Kind: store.Outage}, datadog.NoAnswer(patience)} {
		t.Run(string(fault.Kind)+fault.Detail, func(t *testing.T) {
			w := newWorld(t)
			in := w.install(defaults())
			keys := w.track(in, "shop", "m", 140)
			w.run(40 * time.Second)
			last := *in.results.Find(keys[0]).Result().Point

			w.fail, w.requests = failAll(fault), nil
			w.run(10 * time.Minute)
			w.wantFaults(in, keys, fault.Kind)
			if kept := *in.results.Find(keys[0]).Result().Point; kept != last {
				t.Errorf("the last good point changed from %+v to %+v", last, kept)
			}
			whole, canaries := w.sentOfSize(35), w.sentOfSize(1)
			if whole+canaries != len(w.requests) || in.Stats(w.now).Apart > 0 {
				t.Fatalf("of %d requests, %d were whole batches and %d canaries", len(w.requests), whole, canaries)
			}
			if whole > 4*21 {
				t.Errorf("%d batches in 20 periods, want no more than usual and one retry", whole)
			}
			if canaries > 20 || canaries > 0 && fault.Kind != store.Outage {
				t.Errorf("%d canaries in 20 periods, want at most one in each, and only in an outage", canaries)
			}

			w.fail, w.requests = nil, nil
			w.run(refreshPeriod + time.Second)
			w.wantValues(in, keys)
			if len(w.requests) > 8 {
				t.Errorf("recovery took %d requests", len(w.requests))
			}
		})
	}
}

func TestRecoveryAfterDatadogRefusesEverything(t *testing.T) {
	for _, c := range []struct {
		queries           int
		trouble, recovery time.Duration
	}{
		{20, time.Minute, time.Minute},
		{20, time.Hour, 2 * time.Minute},
		{1000, 3 * time.Minute, 125 * time.Second}, // their period is 121 s
		{1000, time.Hour, 10 * time.Minute},
	} {
		t.Run(fmt.Sprint(c.queries, " for ", c.trouble), func(t *testing.T) {
			w := hourlyWorld(t)
			in := w.install(defaults())
			keys := w.track(in, "shop", "m", c.queries)
			w.run(10 * time.Minute)
			w.fail = failAll(store.Fault{Kind: store.Unusable})
			w.run(c.trouble)
			w.fail = nil
			w.run(c.recovery)
			w.wantValues(in, keys)
		})
	}
}

func TestBlanketRejectionLeavesNoBackoff(t *testing.T) {
	for _, queries := range []int{1, 5, 20, 200} {
		w := hourlyWorld(t)
		in := w.install(defaults())
		keys := w.track(in, "shop", "m", queries)
		w.run(5 * time.Minute)
		w.fail = failAll(store.Fault{Kind: store.Rejected})
		w.run(30 * time.Minute)
		w.fail = nil
		if seen := w.watch(in, 11*time.Minute, keys)[0]; seen.faulty > 2*refreshPeriod {
			t.Errorf("afterwards, %d queries had %s", queries, seen)
		}
	}
}

func TestIntermittentRefusalsCostNoValue(t *testing.T) {
	w := hourlyWorld(t)
	in := w.install(defaults())
	w.track(in, "shop", "m", 200)
	w.run(time.Minute)
	w.fail = func([]string) store.Fault {
		if len(w.requests)%10 == 0 {
			return store.Fault{Kind: store.Unusable}
		}
		return store.Fault{}
	}
	w.run(3 * time.Hour)
	w.wantSmooth()
}

func TestFirstResultComesWithinPatience(t *testing.T) {
	w := newWorld(t)
	w.fail = failAll(datadog.NoAnswer(patience))
	in := w.install(defaults())
	keys := w.track(in, "shop", "m", 2000) // far more than can be in flight
	w.run(patience - time.Second)
	if result := in.results.Find(keys[0]).Result(); result != nil {
		t.Errorf("gave up early, with %+v", result)
	}
	w.run(time.Second)
	w.wantFaults(in, keys, store.Outage)
}

func TestLargeGroupsAreNotBisectedEachCycle(t *testing.T) {
	w := newWorld(t)
	var tooLarge int
	w.fail = func(queries []string) store.Fault {
		if strings.Count(strings.Join(queries, ""), "wide") < 3 {
			return store.Fault{}
		}
		tooLarge++
		return store.Fault{Kind: store.TooLarge}
	}
	in := w.install(defaults())
	wide := w.track(in, "shop", "wide", 8)
	w.run(patience)
	w.wantFaults(in, wide, store.SeveralSeries)
	tooLarge = 0
	if w.run(10 * time.Minute); tooLarge > 0 {
		t.Errorf("%d more replies were too large", tooLarge)
	}
}

func TestQueriesThatArriveOneByOneEndInFullBatches(t *testing.T) {
	w := newWorld(t)
	in := w.install(defaults())
	for i := range 100 {
		keys := w.track(in, "shop", fmt.Sprint("m", i, "-"), 1)
		w.run(time.Second)
		w.wantValues(in, keys)
	}
	w.run(3 * refreshPeriod)
	settled := w.now
	w.run(10 * refreshPeriod)
	if got := w.sent(settled, ""); got > 31 {
		t.Errorf("100 queries took %d requests in 10 periods, want 3 in each", got)
	}
}

func TestReleaseLeavesNothingBehind(t *testing.T) {
	// Each delay catches the queries at another stage: waiting, in flight, being
	// bisected, being probed, and settled.
	for delay := time.Duration(0); delay < 4*time.Second; delay += 170 * time.Millisecond {
		w := newWorld(t)
		in := w.install(defaults())
		keys := append(w.track(in, "shop", "absent", 20), w.track(in, "shop", "bad", 3)...)
		w.run(delay)
		for _, key := range keys {
			in.Release(key, "shop")
		}
		before := len(w.requests)
		w.run(time.Minute)
		left := len(in.entries) + len(in.lanes) + len(in.halves) + len(in.newQueries) + len(in.spent) + len(in.inFlight)
		if left > 0 || len(w.requests) > before || in.results.Find(keys[0]) != nil {
			t.Errorf("released after %s: %d things are left, and %d more requests were made", delay, left, len(w.requests)-before)
		}
	}
}

func TestPointNeverGoesBackInTime(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	e := newEntry(at(0), keyOf("m"), new(store.Store).Add(keyOf("m")))
	refreshAt := func(second int64, starts ...int64) store.Point {
		var series datadog.Series
		for _, start := range starts {
			series.Points = append(series.Points, datadog.Point{Start: at(start), Value: float64(start)})
		}
		result := interpret(e, datadog.Answer{Series: []datadog.Series{series}}, round{asked: at(second), answered: at(second)}, 0)
		e.slot.Set(&result)
		return *result.Point
	}
	refreshAt(100, 30, 60, 90)
	if got := refreshAt(130, 0, 30, 60); got.Value != 60 || got.FirstSeen != at(100) {
		t.Errorf("a reply that lacks the latest data gave %+v, want the point from before", got)
	}
	if got := refreshAt(160, 90, 120, 9000, 9030); got.Value != 90 {
		t.Errorf("points from the future gave %+v, want them ignored", got)
	}
}
