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

// longestWait is the longest time between two requests for a key, from since until now.
func (w *world) longestWait(key store.Key, since time.Time) (longest time.Duration) {
	last := since
	for _, request := range w.requests {
		if !request.To.Before(since) && request.To.Sub(request.From) == key.Window && slices.Contains(request.Queries, key.Query) {
			last, longest = request.To, max(longest, request.To.Sub(last))
		}
	}
	return max(longest, w.now.Sub(last))
}

func (w *world) wantUsualPeriod(keys []store.Key, since time.Time) {
	w.t.Helper()
	for _, key := range keys {
		if waited := w.longestWait(key, since); waited > refreshPeriod+5*time.Second {
			w.t.Fatalf("%s waited %s for a refresh", key.Query, waited)
		}
	}
	if w.throttled > 0 {
		w.t.Errorf("%d requests were answered with 429", w.throttled)
	}
}

func (w *world) trackWindows(in *installation, namespace string, windows int) {
	for i := range windows {
		in.Retain(w.now, store.Key{Query: keyOf("odd").Query, Window: window + time.Duration(i+1)*time.Second}, namespace)
	}
}

// busyNeighbours each want far more than 1,600 requests an hour can give.
var busyNeighbours = map[string]func(*world, *installation){
	"no data":      func(w *world, in *installation) { w.track(in, "noisy", "absent", 2560) },
	"data":         func(w *world, in *installation) { w.track(in, "noisy", "busy", 9000) },
	"late data":    func(w *world, in *installation) { w.track(in, "noisy", "late", 2000) },
	"rejected":     func(w *world, in *installation) { w.track(in, "noisy", "bad", 2000) },
	"many series":  func(w *world, in *installation) { w.track(in, "noisy", "wide", 200) },
	"long queries": func(w *world, in *installation) { w.track(in, "noisy", "long"+strings.Repeat("g", 3600), 200) },
	"many windows": func(w *world, in *installation) { w.trackWindows(in, "noisy", 300) },
	"the same queries among its own": func(w *world, in *installation) {
		w.track(in, "noisy", "m", 3000)
	},
	"five at once": func(w *world, in *installation) {
		w.track(in, "a", "absent", 1000)
		w.track(in, "b", "busy", 1000)
		w.track(in, "c", "other", 3000)
		w.track(in, "d", "bad", 100)
		w.trackWindows(in, "e", 50)
	},
}

func TestBusyNeighbourSlowsOnlyItself(t *testing.T) {
	t.Parallel()
	for name, arrive := range busyNeighbours {
		for _, event := range []string{"arrives", "restart", "new leader"} {
			t.Run(name+"/"+event, func(t *testing.T) {
				t.Parallel()
				w := hourlyWorld(t)
				in := w.install(defaults())
				keys := w.track(in, "shop", "m", 20)
				w.run(time.Minute)
				start := w.now
				arrive(w, in)
				if event != "arrives" {
					w.run(10 * time.Minute)
					before := in
					w.installations, start = nil, w.now
					in = w.install(defaults())
					in.SetStandby(w.now, event == "new leader")
					arrive(w, in)
					w.track(in, "shop", "m", 20)
					for key, e := range before.entries {
						if result := e.slot.Result(); result != nil && event == "new leader" {
							in.Inherit(w.now, key, *result)
						}
					}
					in.SetStandby(w.now, false)
				}
				w.run(40 * time.Minute)
				w.wantUsualPeriod(keys, start)

				added := w.track(in, "shop", "added", 1)
				in.Request(w.now, keyOf("asked"), "shop")
				w.run(patience)
				w.wantValues(in, slices.Concat(keys, added, []store.Key{keyOf("asked")}))
			})
		}
	}
}

func TestMassRecoveryDelaysNoNeighbour(t *testing.T) {
	t.Parallel()
	w := hourlyWorld(t)
	in := w.install(defaults())
	keys := w.track(in, "shop", "m", 100)
	w.track(in, "noisy", "flaky", 300)
	w.run(5 * time.Minute)
	w.rejecting = "flaky"
	w.run(time.Hour)
	start := w.now
	w.rejecting = "bad"
	w.run(time.Hour)
	w.wantUsualPeriod(keys, start)
	if apart := in.Stats(w.now).Apart; apart > 0 {
		t.Errorf("%d queries are still kept apart", apart)
	}
}

func TestManySmallNamespacesShareBatches(t *testing.T) {
	t.Parallel()
	w := hourlyWorld(t)
	in := w.install(defaults())
	var keys []store.Key
	for i := range 70 {
		keys = append(keys, w.track(in, fmt.Sprint("team", i), fmt.Sprint("m", i, "-"), 2)...)
		w.run(7 * time.Second)
	}
	w.track(in, "noisy", "busy", 3000)
	start := w.now
	w.run(30 * time.Minute)
	w.wantUsualPeriod(keys, start)
	if w.sent(start, "busy") < 100 {
		t.Errorf("the large namespace got only %d requests", w.sent(start, "busy"))
	}
}

func TestOrdinaryNamespaceKeepsItsValuesAmongManySmallOnes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ namespaces, each, ordinary int }{{50, 5, 150}, {100, 3, 70}, {40, 10, 200}} {
		w := hourlyWorld(t)
		in := w.install(defaults())
		for i := range c.namespaces {
			w.track(in, fmt.Sprint("team", i), fmt.Sprint("m", i, "-"), c.each)
		}
		keys := w.track(in, "shop", "shop", c.ordinary)
		w.run(20 * time.Minute)
		if seen := w.watch(in, time.Hour, keys)[0]; seen != (downtime{}) || w.throttled > 0 {
			t.Errorf("%+v: it had %+v, and %d requests got a 429", c, seen, w.throttled)
		}
	}
}

func TestBadQueriesInManyNamespacesDelayNoNewQuery(t *testing.T) {
	t.Parallel()
	w := hourlyWorld(t)
	in := w.install(defaults())
	w.track(in, "shop", "m", 20)
	w.track(in, "large", "busy", 300)
	w.run(time.Minute)
	for i := range 40 {
		w.track(in, fmt.Sprint("team", i), fmt.Sprint("bad", i, "-"), 2)
	}
	w.run(3 * time.Hour)
	added := w.track(in, "shop", "added", 1)
	w.run(patience)
	w.wantValues(in, added)
}

func TestEqualNamespacesSlowAlike(t *testing.T) {
	t.Parallel()
	for _, namespaces := range []int{2, 20, 500} {
		w := hourlyWorld(t)
		in := w.install(defaults())
		var firsts []store.Key
		for i := range namespaces {
			firsts = append(firsts, w.track(in, fmt.Sprint("team", i), fmt.Sprint("m", i, "-"), 1000/namespaces)[0])
		}
		w.run(10 * time.Minute)
		start := w.now
		w.run(30 * time.Minute)
		w.wantSmooth()
		for _, key := range firsts {
			// 29 batches at 864 requests an hour take 121 s.
			if waited := w.longestWait(key, start); waited > 150*time.Second {
				t.Fatalf("among %d namespaces, %s waited %s", namespaces, key.Query, waited)
			}
		}
	}
}

func TestQueriesWithNoDataSlowDownFirst(t *testing.T) {
	t.Parallel()
	w := hourlyWorld(t)
	in := w.install(defaults())
	live, empty := w.track(in, "shop", "m", 70), w.track(in, "shop", "absent", 700)
	w.run(15 * time.Minute)
	start := w.now
	w.run(30 * time.Minute)
	w.wantUsualPeriod(live, start)
	w.wantFaults(in, empty, store.Absent)
	if waited := w.longestWait(empty[0], start); waited < 2*refreshPeriod || waited > in.longestPeriod() {
		t.Errorf("a query with no data waited %s, want it slowed but not dropped", waited)
	}
}

func TestSlowdownEndsWithItsCause(t *testing.T) {
	w := hourlyWorld(t)
	in := w.install(defaults())
	keys, extra := w.track(in, "shop", "m", 20), w.track(in, "shop", "extra", 3000)
	w.run(30 * time.Minute)
	if slowed := in.results.Find(keys[0]).Result().Slowed; slowed.Kind != store.NoAllowance || slowed.Shortage.Cause != store.QuotaShare {
		t.Errorf("it is slowed by %+v, want its namespace's part of --quota-share", slowed)
	}
	for _, key := range extra {
		in.Release(key, "shop")
	}
	start := w.now
	w.run(5 * time.Minute)
	w.wantUsualPeriod(keys, start)
}

func TestAdHocRequestsAreShared(t *testing.T) {
	t.Parallel()
	for name, flood := range map[string]func(w *world, in *installation, second int){
		"new names": func(w *world, in *installation, second int) {
			for i := range 5 {
				in.Request(w.now, keyOf(fmt.Sprint("absent", second, "-", i)), "noisy")
			}
		},
		"rejected names": func(w *world, in *installation, second int) {
			in.Request(w.now, keyOf(fmt.Sprint("bad", second)), "noisy")
		},
		"the same 1,500 names": func(w *world, in *installation, second int) {
			for i := range 50 {
				in.Request(w.now, keyOf(fmt.Sprint("busy", second%30*50+i)), "noisy")
			}
		},
		"three namespaces": func(w *world, in *installation, second int) {
			in.Request(w.now, keyOf(fmt.Sprint("absent", second)), fmt.Sprint("noisy", second%3))
		},
	} {
		for _, role := range []string{"leader", "follower"} {
			t.Run(name+"/"+role, func(t *testing.T) {
				t.Parallel()
				w := hourlyWorld(t)
				config := defaults()
				config.MaxAdHoc = 1000
				in := w.install(config)
				in.SetStandby(w.now, role == "follower")
				w.track(in, "large", "m", 2000)
				regular := keyOf("keda")
				for second := range 1200 {
					flood(w, in, second)
					fresh := keyOf(fmt.Sprint("fresh", second))
					if second%15 == 0 {
						in.Request(w.now, regular, "keda")
					}
					if second%240 == 80 {
						in.Request(w.now, fresh, "shop")
					}
					if w.run(time.Second); second%240 == 80 {
						w.run(patience)
						w.wantValues(in, []store.Key{fresh, regular})
					}
				}
			})
		}
	}
}

func TestWaitsNameTheirCause(t *testing.T) {
	t.Parallel()
	for want, arrange := range map[store.Cause]func(*world, *Config){
		store.QuotaShare:   func(*world, *Config) {},
		store.HourlyCap:    func(_ *world, config *Config) { config.Quotas[datadog.V1].HourlyCap = 300 },
		store.OtherClients: func(w *world, _ *Config) { w.others = evenly(800) },
		store.Throttled:    func(w *world, _ *Config) { w.used[w.now.Truncate(time.Hour)] = 1600 },
		store.LimitSpent:   func(w *world, _ *Config) { w.used[w.now.Truncate(time.Hour)] = 1530 },
	} {
		w, config := hourlyWorld(t), defaults()
		w.now = w.now.Truncate(time.Hour)
		arrange(w, &config)
		in := w.install(config)
		w.track(in, "shop", "m", 1000)
		w.trackWindows(in, "shop", 300)
		w.run(20 * time.Minute)
		added := w.track(in, "shop", "added", 1)[0]
		w.run(patience + time.Second)

		got := in.results.Find(added).Result().Fault.Shortage
		if got.Cause != want || got.Limit != 1600 || got.Period != time.Hour {
			t.Errorf("got %+v, want %s and the limit", got, want)
		}
		if reset := w.now.Truncate(time.Hour).Add(time.Hour); got.StopsAll() && got.Reset.Sub(reset).Abs() > 2*time.Second {
			t.Errorf("%s: the reset is at %s, want %s", want, got.Reset, reset)
		}
	}
}

// BenchmarkRound is one refresh of 10,000 queries.
func BenchmarkRound(b *testing.B) {
	for _, namespaces := range []int{1, 100, 2000} {
		b.Run(fmt.Sprint(namespaces, " namespaces"), func(b *testing.B) {
			w := newWorld(b)
			in := w.install(defaults())
			for i := range namespaces {
				w.track(in, fmt.Sprint("team", i), fmt.Sprint("m", i, "-"), 10000/namespaces)
			}
			w.run(2 * refreshPeriod)
			for b.Loop() {
				w.requests = nil
				w.run(refreshPeriod)
			}
			b.ReportMetric(float64(len(w.requests)), "requests/op")
		})
	}
}
