package refresh

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

// The whole result must be the same, not only the value: time, bucket width,
// fault, and Datadog's words. Both sides go through HTTP and the real client.
func TestQueryGivesTheSameResultAloneOrInAnyBatch(t *testing.T) {
	kinds := map[store.FaultKind]int{}
	for seed := range uint64(25) {
		random := rand.New(rand.NewPCG(seed, 0))
		now := time.Unix(1_800_000_000+random.Int64N(3600), 0)
		fake := fakedatadog.New(clocktesting.NewFakePassiveClock(now))
		server := httptest.NewServer(fake)
		apiKey, _ := datadog.FixedKey(fakedatadog.APIKey)
		appKey, _ := datadog.FixedKey(fakedatadog.AppKey)
		client := datadog.NewClient(datadog.Config{BaseURL: server.URL, APIKey: apiKey, AppKey: appKey, Timeout: time.Minute, Clock: clocktesting.NewFakePassiveClock(now)})

		keys := make([]store.Key, 2+random.IntN(30))
		for i := range keys {
			keys[i] = randomQuery(random, fake, fmt.Sprint("m", i))
		}
		together := fetch(t, client, now, keys)
		for _, key := range keys {
			alone := fetch(t, client, now, []store.Key{key})[key]
			if diff := cmp.Diff(alone, together[key]); diff != "" {
				t.Errorf("seed %d: %s differs (-alone +batched):\n%s", seed, key.Query, diff)
			}
			kinds[alone.Fault.Kind]++
		}
		server.Close()
	}
	for _, kind := range []store.FaultKind{"", store.Absent, store.Late, store.SeveralSeries, store.Rejected} {
		if kinds[kind] == 0 {
			t.Errorf("no query had the outcome %q, so the property says nothing about it", kind)
		}
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomQuery(random *rand.Rand, fake *fakedatadog.Server, metric string) store.Key {
	series := make([]fakedatadog.Series, pick(random, 0, 1, 1, 1, 1, 2, 3))
	for i := range series {
		offset, holeEvery := 1000*random.Float64(), pick[int64](random, math.MaxInt64, 3, 7)
		series[i] = fakedatadog.Series{
			Value: func(at time.Time) float64 {
				if at.Unix()/20%holeEvery == 0 {
					return math.NaN()
				}
				return offset + float64(at.Unix()%1000)
			},
			Tags:     []string{fmt.Sprint("host:h", i)},
			Interval: pick(random, 10*time.Second, 15*time.Second, time.Minute),
			Lag:      pick(random, 0, 20*time.Second, 90*time.Second, 12*time.Minute),
			Newest:   pick(random, fakedatadog.Complete, fakedatadog.Incomplete, fakedatadog.Null),
		}
	}
	fake.SetSeries(metric, series...)
	if random.IntN(12) == 0 {
		fake.Reject(metric, "cannot parse "+metric)
	}
	groupBy := pick(random, "", "", " by {host}")
	rollup := pick(random, "", ".rollup(30)", ".rollup(sum, 120)", ".rollup(max,5)", ".as_count()")
	return store.Key{
		Query:   "sum:" + metric + "{env:live,team:a}" + groupBy + rollup,
		Window:  pick(random, window, window, window, 13*time.Minute),
		Grouped: groupBy != "" && random.IntN(2) == 0,
	}
}

// fetch steps a new scheduler until each key has a result. Only the gathering
// of batches takes time, so all first requests are made at the same moment.
func fetch(t *testing.T, client *datadog.Client, now time.Time, keys []store.Key) map[store.Key]store.Result {
	var stored store.Store
	s := New(defaults(), &stored)
	s.routes[datadog.V1].budget.Spend(now)
	s.routes[datadog.V1].budget.Observe(now, datadog.Reply{}) // learns that there is no limit
	for i, key := range keys {
		s.Retain(now, key, fmt.Sprint("team", i%3))
	}
	results := map[store.Key]store.Result{}
	for len(results) < len(keys) {
		jobs, wake := s.Step(now)
		if len(jobs) == 0 {
			now = wake
		}
		for _, job := range jobs {
			s.Complete(now, job, client.Query(t.Context(), job.Request))
		}
		for _, change := range s.Changes() {
			results[change.Key] = *change.After
		}
	}
	return results
}
