package refresh

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

func hourlyWorld(t *testing.T) *world {
	w := newWorld(t)
	w.limit, w.period = 1600, time.Hour
	return w
}

func minutelyWorld(t *testing.T) *world {
	w := newWorld(t)
	w.limit, w.period = 1600, time.Minute
	return w
}

func (w *world) busiestPeriod() int { return slices.Max(slices.Collect(maps.Values(w.used))) }

func TestThousandQueriesForADayUnderAnHourlyLimit(t *testing.T) {
	t.Parallel()
	w := hourlyWorld(t)
	w.others = evenly(400)
	in := w.install(defaults())
	keys := w.track(in, "shop", "m", 1000)

	w.run(patience)
	w.wantValues(in, keys)
	w.run(24 * time.Hour)
	w.wantValues(in, keys)
	w.wantSmooth()

	stats := in.Stats(w.now)
	t.Logf("period %s, busiest hour %d requests", stats.Period, w.busiestPeriod())
	if w.busiestPeriod() > 1200 || stats.Period > 150*time.Second {
		t.Errorf("want at most 1200 requests an hour, and no needless slowing")
	}
	refreshes := map[string]int{}
	for _, request := range w.requests {
		for _, query := range request.Queries {
			refreshes[query]++
		}
	}
	counts := slices.Collect(maps.Values(refreshes))
	if least, most := slices.Min(counts), slices.Max(counts); most-least > least/20 {
		t.Errorf("queries were refreshed from %d to %d times, want all slowed alike", least, most)
	}
}

func fleet(t *testing.T, queries int) (w *world, keys []store.Key, restart func()) {
	w = minutelyWorld(t)
	restart = func() {
		w.installations = nil
		for range 40 {
			keys = w.track(w.install(defaults()), "shop", "m", queries)
		}
	}
	restart()
	return w, keys, restart
}

func TestFortyInstallationsRestartedAtOnce(t *testing.T) {
	t.Parallel()
	w, keys, restart := fleet(t, 300)
	// The restarts fall early, midway and late in a period of the limit.
	for _, span := range []time.Duration{294 * time.Second, 327 * time.Second, 328 * time.Second, 5 * time.Minute} {
		w.run(patience)
		for _, in := range w.installations {
			w.wantValues(in, keys)
		}
		w.run(span - patience)
		w.wantSmooth()
		if period := w.installations[0].Stats(w.now).Period; period != refreshPeriod {
			t.Errorf("period = %s, although the limit has room for all", period)
		}
		restart()
	}
	t.Logf("busiest minute %d requests", w.busiestPeriod())
}

// With no word between them, they cannot promise when each refresh will come.
// They do keep to the limit, and none is shut out.
func TestFortyInstallationsThatWantMoreThanTheLimit(t *testing.T) {
	t.Parallel()
	w, keys, _ := fleet(t, 1000) // 2,320 requests a minute
	w.run(6 * time.Minute)
	if w.throttled > 0 {
		t.Errorf("%d requests were answered with 429", w.throttled)
	}
	for i, in := range w.installations {
		for _, key := range keys {
			if waited := w.now.Sub(in.results.Find(key).Result().Point.LastSeen); waited > 2*time.Minute {
				t.Fatalf("installation %d last refreshed %s %s ago", i, key.Query, waited)
			}
		}
	}
}

func TestOtherLimitsAreKept(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name               string
		limit              int
		period             time.Duration
		share              float64
		hourlyCap, queries int
		wantAtMost         int
	}{
		{"300 an hour", 300, time.Hour, 0.75, 0, 200, 225},
		{"10 in 10 seconds", 10, 10 * time.Second, 0.75, 0, 1000, 8},
		{"a small share", 1600, time.Hour, 0.2, 0, 300, 320},
		{"the whole limit", 600, time.Hour, 1, 0, 500, 570},
		{"a cap below the share", 1600, time.Hour, 0.75, 200, 200, 200},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t)
			w.limit, w.period = c.limit, c.period
			config := defaults()
			config.Quotas[datadog.V1].Share, config.Quotas[datadog.V1].HourlyCap = c.share, c.hourlyCap
			in := w.install(config)
			keys := w.track(in, "shop", "m", c.queries)
			w.run(3 * time.Hour)
			w.wantValues(in, keys)
			w.wantSmooth()
			if got := w.busiestPeriod(); got > c.wantAtMost {
				t.Errorf("%d requests in one period, want at most %d", got, c.wantAtMost)
			}
		})
	}
}

func TestCapHoldsWithoutHeaders(t *testing.T) {
	w := newWorld(t)
	config := defaults()
	config.Quotas[datadog.V1].HourlyCap = 100
	w.track(w.install(config), "shop", "m", 1000)
	w.run(time.Hour)
	if got := len(w.requests); got > 100 || got < 70 {
		t.Errorf("%d requests in an hour, want nearly 100", got)
	}
}

func TestSlowdownIsCapped(t *testing.T) {
	t.Parallel()
	w := hourlyWorld(t)
	config := defaults()
	config.MaxSlowdown = time.Minute
	in := w.install(config)
	keys := w.track(in, "shop", "m", 5000)
	w.run(time.Hour)
	var waiting int
	for _, key := range keys {
		result := in.results.Find(key).Result()
		if result.Point.Slowdown > time.Minute {
			t.Fatalf("a value's life was lengthened by %s", result.Point.Slowdown)
		}
		if result.Fault.Kind == store.NoAllowance {
			waiting++
		} else if !w.alive(result) {
			t.Fatalf("%+v has expired without the reason", result)
		}
	}
	if waiting == 0 || w.throttled > 0 {
		t.Errorf("%d queries wait for quota and %d requests got 429, want some and none", waiting, w.throttled)
	}
}

func TestSpentLimitIsWaitedOutAndResumedGently(t *testing.T) {
	w := hourlyWorld(t)
	in := w.install(defaults())
	keys := w.track(in, "shop", "m", 1000)
	w.run(time.Minute)

	reset := w.now.Truncate(time.Hour).Add(time.Hour)
	w.used[w.now.Truncate(time.Hour)] = w.limit // someone's script
	w.run(5 * time.Minute)
	w.wantFaults(in, keys, store.NoQuota)
	throttled := w.throttled
	late := w.track(in, "shop", "new", 1)
	w.run(time.Second)
	w.wantFaults(in, late, store.NoQuota)

	w.run(reset.Sub(w.now) + 10*time.Second)
	if got := w.sent(reset, ""); w.throttled != throttled || got < 1 || got > 5 {
		t.Errorf("%d more 429s, and %d requests just after the reset; want none and a few", w.throttled-throttled, got)
	}
	w.run(5 * time.Minute)
	w.wantValues(in, append(keys, late...))
}

func TestOneBurstByAnotherClientIsNotTakenForARate(t *testing.T) {
	w := hourlyWorld(t)
	in := w.install(defaults())
	w.track(in, "shop", "m", 100)
	w.run(25 * time.Minute)
	w.used[w.now.Truncate(time.Hour)] += 700
	for range 30 {
		w.run(time.Minute)
		if period := in.Stats(w.now).Period; period != refreshPeriod {
			t.Fatalf("period = %s, although the rest of the limit is enough", period)
		}
	}
	w.wantSmooth()
}

func TestLargerReserveYieldsFirst(t *testing.T) {
	w := hourlyWorld(t)
	w.others = evenly(700)
	trialConfig := defaults()
	trialConfig.Quotas[datadog.V1].Share, trialConfig.Quotas[datadog.V1].Reserve = 0.375, 0.25
	live, trial := w.install(defaults()), w.install(trialConfig)
	w.track(live, "shop", "live", 140)
	w.track(trial, "shop", "trial", 140)
	start := w.now
	w.run(4 * time.Hour)
	if got := w.sent(start, "live"); w.throttled > 0 || live.gaps > 0 || got < 4*450 || w.sent(start, "trial") > got/2 {
		t.Errorf("live made %d requests with %d gaps, the trial %d, and %d got 429", got, live.gaps, w.sent(start, "trial"), w.throttled)
	}
}

func TestAdHocFloodStarvesNoAutoscaler(t *testing.T) {
	t.Parallel()
	w := hourlyWorld(t)
	config := defaults()
	config.MaxAdHoc = 200
	in := w.install(config)
	keys := w.track(in, "shop", "m", 1000)
	start := w.now
	for i := range 7200 {
		in.Request(w.now, keyOf(fmt.Sprint([]string{"absent", "bad", "asked"}[i%3], i)), "shop")
		w.run(time.Second)
	}
	w.wantValues(in, keys)
	// A fifth of 1,080 requests an hour, and the allowance's first 30.
	if flood := len(w.requests) - w.sent(start, "m"); flood > 462 || in.Stats(w.now).AdHoc > 200 {
		t.Errorf("the flood cost %d requests, and %d of its queries are kept", flood, in.Stats(w.now).AdHoc)
	}
	if w.throttled > 0 || w.sent(start, "m") < 1600 {
		t.Errorf("autoscalers got %d requests, and %d got 429", w.sent(start, "m"), w.throttled)
	}
}

func TestOneNamespaceCannotDrainTheQuota(t *testing.T) {
	t.Parallel()
	for name, misbehave := range map[string]func(w *world, in *installation, i int){
		"a new bad query every second": func(w *world, in *installation, i int) {
			in.Retain(w.now, keyOf(fmt.Sprint("bad", i)), "noisy")
		},
		"one query edited every second": func(w *world, in *installation, i int) {
			in.Retain(w.now, keyOf(fmt.Sprint("edited", i)), "noisy")
			if i > 0 {
				in.Release(keyOf(fmt.Sprint("edited", i-1)), "noisy")
			}
		},
		"a window for each query": func(w *world, in *installation, i int) {
			if i < 200 {
				in.Retain(w.now, store.Key{Query: keyOf("odd").Query, Window: window + time.Duration(i+1)*time.Second}, "noisy")
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := hourlyWorld(t)
			in := w.install(defaults())
			keys := w.track(in, "shop", "m", 70)
			start := w.now
			for i := range 1800 {
				misbehave(w, in, i)
				w.run(time.Second)
			}
			added := w.track(in, "shop", "m-added", 1)
			w.run(patience)
			w.wantValues(in, append(keys, added...))
			quiet := w.sent(start, "m")
			// Tidemark's share is a burst of 120, and 543 in the time of the test.
			if noisy := len(w.requests) - quiet; len(w.requests) > 663 || quiet < 110 || w.throttled > 0 {
				t.Errorf("the noisy namespace made %d requests, the other %d, and %d got 429", noisy, quiet, w.throttled)
			}
		})
	}
}
