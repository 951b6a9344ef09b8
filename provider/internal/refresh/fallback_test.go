package refresh

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

func flagDefaults() Config {
	config := defaults()
	config.FallBack, config.ShortestPeriod = true, 8*time.Second
	return config
}

func (w *world) sentTo(api datadog.API, since time.Time) (count int) {
	for _, request := range w.requests {
		if request.API == api && !request.To.Before(since) {
			count++
		}
	}
	return count
}

// wantRefreshed is wantUsualPeriod for a sample of many keys.
func (w *world) wantRefreshed(keys []store.Key, since time.Time) {
	w.t.Helper()
	w.wantUsualPeriod([]store.Key{keys[0], keys[len(keys)/2], keys[len(keys)-1]}, since)
}

func TestV2IsUsedOnlyWhileV1WouldSlowRefreshes(t *testing.T) {
	t.Parallel()
	w := hourlyWorld(t)
	in, start := w.install(flagDefaults()), w.now
	few := w.track(in, "shop", "m", 200)
	w.run(30 * time.Minute)
	if w.wantRefreshed(few, start); w.sentTo(datadog.V2, start) > 0 {
		t.Fatal("v2 was asked although v1 sufficed")
	}

	start = w.now
	many := w.track(in, "blog", "many", 2800)
	w.run(time.Hour)
	w.wantRefreshed(few, start)
	w.wantRefreshed(many, start.Add(refreshPeriod))
	w.wantValues(in, many)
	w.wantSmooth()

	for _, key := range many {
		in.Release(key, "blog")
	}
	w.run(v2Linger + time.Minute)
	start = w.now
	w.run(10 * time.Minute)
	if w.wantRefreshed(few, start); w.sentTo(datadog.V2, start) > 0 {
		t.Error("v2 stayed in use")
	}
}

func TestFirstStartWithBadQueriesIsQuickOnV2(t *testing.T) {
	t.Parallel()
	w := hourlyWorld(t)
	in := w.install(flagDefaults())
	var good, bad []store.Key
	for i := range 300 {
		if i%20 == 5 {
			bad = append(bad, w.track(in, "prod", fmt.Sprint("bad", i, "-"), 1)...)
		} else {
			good = append(good, w.track(in, "prod", fmt.Sprint("m", i, "-"), 1)...)
		}
	}
	seen := w.watch(in, 20*time.Minute, good)[0]
	if t.Log(seen); seen.missing > 30*time.Second || w.throttled > 0 {
		t.Errorf("want every good query to have a value within 30 s, and no 429")
	}
	w.wantFaults(in, bad, store.Rejected)
}

var v2Troubles = map[string]store.Fault{
	"403": {Kind: store.BadKeys}, "404": {Kind: store.Outage, Detail: "HTTP 404"}, "400": {Kind: store.Rejected},
	"429": {Kind: store.NoQuota}, "hangs": datadog.NoAnswer(patience),
}

func TestV1CarriesOnWhereV2NeverWorks(t *testing.T) {
	t.Parallel()
	for name, fault := range v2Troubles {
		w := hourlyWorld(t)
		w.failV2 = func([]string) store.Fault { return fault }
		in, start := w.install(flagDefaults()), w.now
		keys := w.track(in, "shop", "m", 1000)
		w.run(patience)
		if seen, asked := w.watch(in, time.Hour, keys[:50])[0], w.sentTo(datadog.V2, start); seen != (downtime{}) || asked < 2 || asked > 8 {
			t.Errorf("%s: %v, and %d requests to v2", name, seen, asked)
		}
	}
}

func TestNoValueIsLostWhenV2StopsWorking(t *testing.T) {
	t.Parallel()
	for name, fault := range v2Troubles {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := hourlyWorld(t)
			in := w.install(flagDefaults())
			keys := w.track(in, "shop", "m", 2000)
			w.run(20 * time.Minute)
			w.failV2 = func([]string) store.Fault { return fault }
			if seen := w.watch(in, 10*time.Minute, keys)[0]; seen.missing > 0 || seen.faulty > time.Minute {
				t.Errorf("%v", seen)
			}
			w.failV2 = nil
			w.run(20 * time.Minute)
			start := w.now
			w.run(5 * time.Minute)
			w.wantRefreshed(keys, start)
		})
	}
}

func TestV1HasTheLastWordOnAQuery(t *testing.T) {
	t.Parallel()
	w := hourlyWorld(t)
	w.failV2 = failWith("exotic", store.Fault{Kind: store.Rejected})
	in := w.install(flagDefaults())
	keys := w.track(in, "shop", "m", 1000)
	w.run(5 * time.Minute)
	start := w.now
	count := store.Key{Query: "sum:hits{*}.as_count()", Window: window}
	in.Retain(w.now, count, "blog")
	odd := append(w.track(in, "blog", "exotic", 2), count)
	w.run(patience)
	if seen := w.watch(in, 20*time.Minute, odd)[0]; seen != (downtime{}) {
		t.Errorf("the queries that only v1 can take had %v", seen)
	}
	w.wantRefreshed(keys, start)
	if slices.ContainsFunc(w.requests, func(r datadog.Request) bool { return r.API == datadog.V2 && slices.Contains(r.Queries, count.Query) }) {
		t.Error("v2 was sent a count whose units depend on the width of its buckets")
	}
}

func TestBusyNeighbourDoesNotCostOthersV2(t *testing.T) {
	t.Parallel()
	for name, arrive := range map[string]func(*world, *installation){
		"rejected": busyNeighbours["rejected"], "many windows": busyNeighbours["many windows"],
		"hangs": func(w *world, in *installation) {
			w.fail = failWith("heavy", datadog.NoAnswer(patience))
			w.track(in, "noisy", "heavy", 300)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := hourlyWorld(t)
			in := w.install(flagDefaults())
			keys := w.track(in, "shop", "m", 1000)
			w.run(2 * time.Minute)
			start := w.now
			arrive(w, in)
			w.run(10 * time.Minute)
			w.wantRefreshed(keys, start)
		})
	}
}

func TestAPinnedAPIIsTheOnlyOne(t *testing.T) {
	t.Parallel()
	for _, api := range []datadog.API{datadog.V1, datadog.V2} {
		w, config := hourlyWorld(t), defaults()
		config.API = api
		in, start := w.install(config), w.now
		keys, bad := w.track(in, "shop", "m", 1000), w.track(in, "shop", "bad", 1)
		w.run(5 * time.Minute)
		w.wantValues(in, keys)
		if w.wantFaults(in, bad, store.Rejected); w.sentTo(api, start) != len(w.requests) {
			t.Errorf("%s got %d of %d requests", api, w.sentTo(api, start), len(w.requests))
		}
	}
}

func TestRefreshesHurryOnlyWhileQuotaIsAmple(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ limit, others, queries, least, most int }{
		{1600, 0, 35, 400, 480}, {1600, 0, 70, 400, 480}, {1600, 0, 210, 720, 730}, {1600, 1200, 35, 120, 150},
		{96_000, 0, 35, 440, 480}, {96_000, 0, 1400, 4800, 4850},
	} {
		w, config := hourlyWorld(t), flagDefaults()
		w.limit, w.others, config.FallBack = c.limit, evenly(c.others), false
		w.track(w.install(config), "shop", "m", c.queries)
		w.run(80 * time.Minute)
		w.requests = nil
		w.run(time.Hour)
		if w.wantSmooth(); len(w.requests) < c.least || len(w.requests) > c.most {
			t.Errorf("%+v: %d requests an hour", c, len(w.requests))
		}
	}
}

func TestQueriesThatOnlyV1TakesDoNotCostOthersV2(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		namespace string
		count     int
	}{{"blog", 200}, {"shop", 70}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			w := hourlyWorld(t)
			w.failV2 = failWith("exotic", store.Fault{Kind: store.Rejected})
			in := w.install(flagDefaults())
			exotic := w.track(in, c.namespace, "exotic", c.count)
			w.run(5 * time.Minute)
			keys := w.track(in, "shop", "m", 2000)
			w.run(time.Minute)
			if seen := w.watch(in, 9*time.Minute, keys, exotic); seen[0].missing+seen[1].missing > 0 {
				t.Errorf("the others had %v, and they %v", seen[0], seen[1])
			}
			start := w.now
			w.run(10 * time.Minute)
			w.wantRefreshed(keys, start)
		})
	}
}

func TestOneOffQueryIsAnsweredByV1WhereV2Fails(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ onV2, want store.FaultKind }{
		"bad": {store.Rejected, store.Rejected}, "exotic": {onV2: store.Rejected}, "forbidden": {onV2: store.BadKeys},
	} {
		w := hourlyWorld(t)
		w.failV2 = failWith(name, store.Fault{Kind: c.onV2})
		in := w.install(flagDefaults())
		w.track(in, "shop", "m", 1000)
		w.run(5 * time.Minute)
		slot := in.Request(w.now, keyOf(name), "blog")
		w.run(patience + time.Second)
		if result := slot.Result(); result == nil || result.Fault.Kind != c.want {
			t.Errorf("%s has %+v, want a fault of kind %q", name, result, c.want)
		}
	}
}
