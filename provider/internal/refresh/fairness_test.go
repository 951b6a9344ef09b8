package refresh

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

func TestHungQueriesLeaveSlotsForOtherNamespaces(t *testing.T) {
	w := minutelyWorld(t)
	in := w.install(defaults())
	good := w.track(in, "a", "m", 70)
	w.run(2 * time.Minute)
	w.fail = failWith("heavy", datadog.NoAnswer(patience))
	w.track(in, "b", "heavy", 400)
	for i := range 10 {
		added := w.track(in, "a", fmt.Sprint("added", i, "-"), 1)
		if i > 0 { // the first shares a batch with the heavy ones
			w.run(time.Second)
			w.wantValues(in, added)
		}
		if seen := w.watch(in, 2*time.Minute, good)[0]; seen != (downtime{}) {
			t.Fatalf("working queries had %+v", seen)
		}
	}
}

func TestManyWindowsSlowDownWithoutFaults(t *testing.T) {
	for _, windows := range []int{8, 12, 40} {
		w := hourlyWorld(t)
		in := w.install(defaults())
		var keys []store.Key
		for i := range windows {
			keys = append(keys, store.Key{Query: keyOf("m").Query, Window: window * time.Duration(1+i)})
			in.Retain(w.now, keys[i], "prod")
		}
		w.run(30 * time.Minute)
		w.requests = nil
		seen := w.watch(in, time.Hour, keys)[0]
		t.Logf("%d windows: %d requests, and a longest period of %s", windows, len(w.requests), in.Stats(w.now).Period)
		if seen != (downtime{}) || in.Stats(w.now).Period == refreshPeriod || len(w.requests) < 800 || w.throttled > 0 {
			t.Errorf("%+v; want none, a longer period, and the planned 864 requests put to use", seen)
		}
	}
}

func TestBulkyQueriesSlowOnlyThemselves(t *testing.T) {
	for _, c := range []struct {
		prefix       string
		mostRequests int
		haveValues   bool
	}{{"wide", 200, false}, {"long" + strings.Repeat("g", 3600), 700, true}} {
		w := hourlyWorld(t)
		in := w.install(defaults())
		good := slices.Concat(w.track(in, "a", "m", 60), w.track(in, "b", "m-own", 10))
		w.run(2 * time.Minute)
		bulky := w.track(in, "b", c.prefix, 60)
		start := w.now
		seen := w.watch(in, time.Hour, good)[0]
		period, sent := refreshPeriod+in.results.Find(good[0]).Result().Point.Slowdown, w.sent(start, c.prefix)
		if t.Logf("%.4s: %d requests, and a period of %s", c.prefix, sent, period); seen != (downtime{}) || period > refreshPeriod || sent > c.mostRequests {
			t.Errorf("the others had %+v; want them not slowed, and at most %d requests", seen, c.mostRequests)
		}
		if c.haveValues {
			w.wantValues(in, bulky)
		} else {
			w.wantFaults(in, bulky, store.SeveralSeries)
		}
	}
}

func TestFirstStartWithBadQueries(t *testing.T) {
	for bad, longestWait := range map[int]time.Duration{3: patience, 8: patience, 15: 10 * time.Minute} {
		w := hourlyWorld(t)
		in := w.install(defaults())
		var good []store.Key
		for i := range 300 {
			if i%(300/bad) == 5 {
				w.track(in, "prod", fmt.Sprint("bad", i, "-"), 1)
			} else {
				good = append(good, w.track(in, "prod", fmt.Sprint("m", i, "-"), 1)...)
			}
		}
		seen := w.watch(in, 20*time.Minute, good)[0]
		if t.Logf("%d bad: %+v", bad, seen); seen.missing > longestWait {
			t.Errorf("want every good query to have a value within %s", longestWait)
		}
	}
}

func TestBulkEditsTakeOnlyWhatIsSpare(t *testing.T) {
	w := hourlyWorld(t)
	in := w.install(defaults())
	keys := w.track(in, "shop", "m", 70)
	start := w.now
	var previous []store.Key
	for i := range 600 {
		for _, key := range previous {
			in.Release(key, "noisy")
		}
		previous = w.track(in, "noisy", fmt.Sprint("edit", i, "-"), 35)
		w.run(2 * time.Second)
	}
	w.track(in, "noisy", "backlog", 200)
	w.run(time.Second)
	added := w.track(in, "shop", "m-added", 1)
	w.run(time.Second)
	w.wantValues(in, added)
	w.wantUsualPeriod(keys, start)
}

func TestSharedQueriesPassToTheNamespaceThatIsLeft(t *testing.T) {
	w := hourlyWorld(t)
	in := w.install(defaults())
	var keys []store.Key
	for i := range 40 {
		keys = append(keys, store.Key{Query: keyOf("m").Query, Window: window * time.Duration(1+i)})
		in.Retain(w.now, keys[i], "first")
		in.Retain(w.now, keys[i], "second")
	}
	w.run(30 * time.Minute)
	for _, key := range keys {
		in.Release(key, "first")
	}
	w.run(30 * time.Minute)
	if seen := w.watch(in, 30*time.Minute, keys)[0]; seen != (downtime{}) {
		t.Errorf("%v; want them slowed, as they were for the first namespace", seen)
	}
}
