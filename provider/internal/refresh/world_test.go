package refresh

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/quota"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

const (
	refreshPeriod = 30 * time.Second
	patience      = 10 * time.Second
	latency       = 300 * time.Millisecond
	window        = 5 * time.Minute
	// life is the default maximum age and grace period.
	life = 150 * time.Second
)

// defaults are those of the flags, but for v1 alone and no hurry.
func defaults() Config {
	return Config{
		RefreshPeriod: refreshPeriod, MaxSlowdown: 10 * time.Minute, Patience: patience,
		BatchSize: 35, Parallel: 10, MaxAdHoc: 10000,
		Quotas: [2]quota.Config{{Share: 0.75, Reserve: 0.05, Pause: refreshPeriod}, {Share: 0.5, Reserve: 0.05, Pause: refreshPeriod}},
	}
}

// world is one organisation at Datadog and the installations that use it. A
// query's name says how it behaves: see answer.
type world struct {
	t             testing.TB
	now           time.Time
	installations []*installation

	limit  int
	period time.Duration
	// others is the requests that another client has made since the epoch.
	others    func(time.Time) int
	used      map[time.Time]int // by period
	throttled int
	// usedV2 counts requests in each period of v2's limit, 300 in 10 s. failV2 is fail for v2 alone.
	usedV2 map[time.Time]int
	failV2 func(queries []string) store.Fault

	// fail, if it returns a fault, replaces the reply to a batch.
	fail func(queries []string) store.Fault
	// rejecting is how a query's name starts if Datadog rejects it.
	rejecting string
	requests  []datadog.Request
}

type installation struct {
	*Scheduler
	results store.Store
	wake    time.Time
	calls   []call
	// gaps counts the times that a value expired or a refresh failed, after a first value.
	gaps int
}

type call struct {
	job   *Job
	reply datadog.Reply
	ends  time.Time
}

func newWorld(t testing.TB) *world {
	return &world{t: t, now: time.Date(2027, 3, 1, 9, 41, 7, 0, time.UTC), used: map[time.Time]int{}, usedV2: map[time.Time]int{}, rejecting: "bad"}
}

func (w *world) install(config Config) *installation {
	in := &installation{wake: w.now}
	in.Scheduler = New(config, &in.results)
	w.installations = append(w.installations, in)
	return in
}

func keyOf(name string) store.Key {
	return store.Key{Query: "avg:" + name + "{env:live}.rollup(30)", Window: window}
}

// track retains so many queries, named prefix0, prefix1 and so on.
func (w *world) track(in *installation, namespace, prefix string, count int) []store.Key {
	keys := make([]store.Key, count)
	for i := range keys {
		keys[i] = keyOf(fmt.Sprint(prefix, i))
		in.Retain(w.now, keys[i], namespace)
	}
	return keys
}

func (w *world) run(span time.Duration) {
	end := w.now.Add(span)
	for _, in := range w.installations {
		in.wake = w.now
	}
	for {
		next := end.Add(1)
		for _, in := range w.installations {
			if !in.wake.After(w.now) {
				w.step(in)
			}
			next = earliest(next, in.wake)
		}
		if next.After(end) {
			w.now = end
			return
		}
		w.now = next
	}
}

func (w *world) step(in *installation) {
	in.calls = slices.DeleteFunc(in.calls, func(c call) bool {
		if c.ends.After(w.now) {
			return false
		}
		in.Complete(w.now, c.job, c.reply)
		return true
	})
	var jobs []*Job
	if jobs, in.wake = in.Step(w.now); !in.wake.After(w.now) {
		w.t.Fatalf("Step at %s asks to be woken at %s, and so would spin", w.now, in.wake)
	}
	for _, job := range jobs {
		c := call{job: job, reply: w.reply(job.Request), ends: w.now.Add(latency)}
		if c.reply.Fault == datadog.NoAnswer(patience) {
			c.ends = w.now.Add(patience)
		}
		in.calls = append(in.calls, c)
	}
	for _, c := range in.calls {
		in.wake = earliest(in.wake, c.ends)
	}
	for _, change := range in.Changes() {
		if before := change.Before; before != nil && before.Point != nil && !isRepeat(change) && (change.After.Fault.Failed() || !w.alive(before)) {
			in.gaps++
		}
	}
}

// isRepeat is true of a change that only confirms a gap that has been counted.
func isRepeat(change store.Change) bool {
	return change.After.Fault.Failed() && change.After.Fault == change.Before.Fault
}

func (w *world) alive(result *store.Result) bool {
	return result != nil && result.Point != nil && w.now.Before(result.Point.Start.Add(life+result.Point.Slowdown))
}

func (w *world) reply(request datadog.Request) datadog.Reply {
	w.requests = append(w.requests, request)
	var reply datadog.Reply
	limit, period, counts, fail := w.limit, w.period, w.used, w.fail
	if request.API == datadog.V2 {
		limit, period, counts = 300, 10*time.Second, w.usedV2
		if w.failV2 != nil {
			fail = w.failV2
		}
	}
	if limit > 0 {
		start := w.now.Truncate(period)
		counts[start]++
		used := counts[start]
		if w.others != nil && request.API == datadog.V1 {
			used += w.others(w.now) - w.others(start)
		}
		reset := start.Add(period).Sub(w.now).Truncate(time.Second)
		reply.RateLimit = &datadog.RateLimit{Limit: limit, Period: period, Remaining: max(limit-used, 0), Reset: reset}
		if used > limit {
			w.throttled++
			reply.Fault = store.Fault{Kind: store.NoQuota}
			return reply
		}
	}
	if fail != nil {
		if reply.Fault = fail(request.Queries); reply.Fault.Failed() {
			return reply
		}
	}
	for _, query := range request.Queries {
		if strings.HasPrefix(query, "avg:"+w.rejecting) {
			return datadog.Reply{RateLimit: reply.RateLimit, Fault: store.Fault{Kind: store.Rejected, Detail: "cannot parse " + query}}
		}
		reply.Answers = append(reply.Answers, answer(query, request))
	}
	return reply
}

// answer has 30-second buckets that appear 20 seconds late, unless the name
// starts with "absent", "late" (by 12 minutes) or "wide" (with 300 series).
func answer(query string, request datadog.Request) datadog.Answer {
	lag, count := 20*time.Second, 1
	switch {
	case strings.HasPrefix(query, "avg:absent"):
		return datadog.Answer{}
	case strings.HasPrefix(query, "avg:late"):
		lag = 12 * time.Minute
	case strings.HasPrefix(query, "avg:wide"):
		count = 300
	}
	newest := request.To.Add(-lag).Truncate(30 * time.Second)
	if newest.Before(request.From) {
		return datadog.Answer{}
	}
	series := datadog.Series{Points: []datadog.Point{{Start: newest.Add(-30 * time.Second), Value: 7}, {Start: newest, Value: 3}}}
	return datadog.Answer{Series: slices.Repeat([]datadog.Series{series}, count)}
}

// sent counts the requests since a time that held a query whose name has a prefix.
func (w *world) sent(since time.Time, prefix string) (count int) {
	for _, request := range w.requests {
		if !request.To.Before(since) && holds(request.Queries, prefix) {
			count++
		}
	}
	return count
}

func (w *world) sentOfSize(queries int) (count int) {
	for _, request := range w.requests {
		if len(request.Queries) == queries {
			count++
		}
	}
	return count
}

// downtime is how long some key had no value, and how long some had a fault.
type downtime struct{ missing, faulty time.Duration }

func (d downtime) String() string {
	return fmt.Sprint(d.missing, " without a value and ", d.faulty, " with a fault")
}

// watch runs, and looks at each group of keys every second.
func (w *world) watch(in *installation, span time.Duration, groups ...[]store.Key) []downtime {
	seen := make([]downtime, len(groups))
	for range span / time.Second {
		w.run(time.Second)
		for i, keys := range groups {
			var missing, faulty time.Duration
			for _, key := range keys {
				result := in.results.Find(key).Result()
				if !w.alive(result) {
					missing = time.Second
				}
				if result == nil || result.Fault.Failed() {
					faulty = time.Second
				}
			}
			seen[i] = downtime{seen[i].missing + missing, seen[i].faulty + faulty}
		}
	}
	return seen
}

func holds(queries []string, prefix string) bool {
	return slices.ContainsFunc(queries, func(query string) bool { return strings.HasPrefix(query, "avg:"+prefix) })
}

func (w *world) wantValues(in *installation, keys []store.Key) {
	w.t.Helper()
	for _, key := range keys {
		if result := in.results.Find(key).Result(); !w.alive(result) || result.Fault.Failed() || result.Point.Value != 7 {
			w.t.Fatalf("%s has %+v, want a fresh 7", key.Query, result)
		}
	}
}

func (w *world) wantFaults(in *installation, keys []store.Key, kinds ...store.FaultKind) {
	w.t.Helper()
	for _, key := range keys {
		if result := in.results.Find(key).Result(); result == nil || !slices.Contains(kinds, result.Fault.Kind) {
			w.t.Fatalf("%s has %+v, want a fault of kind %s", key.Query, result, kinds)
		}
	}
}

func (w *world) wantSmooth() {
	w.t.Helper()
	if w.throttled > 0 {
		w.t.Errorf("%d requests were answered with 429", w.throttled)
	}
	for i, in := range w.installations {
		if in.gaps > 0 {
			w.t.Fatalf("installation %d had %d gaps in its values", i, in.gaps)
		}
	}
}

func evenly(perHour int) func(time.Time) int {
	return func(now time.Time) int { return int(now.Unix() * int64(perHour) / 3600) }
}
