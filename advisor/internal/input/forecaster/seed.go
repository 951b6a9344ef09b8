package forecaster

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/klog/v2"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/internal/wake"
	"github.com/tidemark-autoscaler/tidemark/provider"
	"github.com/tidemark-autoscaler/tidemark/provider/history"
)

const (
	// piece is how much history is in memory at once. Pieces end at midnight, so
	// that models which are as far along can share them.
	piece = 24 * time.Hour
	// largestBatch fills four requests to Datadog, and 1.6 MB with a piece.
	largestBatch = 140
	// gathering lets autoscalers that arrive together, as at a start, share requests.
	gathering = 2 * time.Second

	firstBackoff   = 30 * time.Second
	longestBackoff = time.Hour
	// resumptions is how often a half-taught model is kept for a retry. It doubles a forecast's memory.
	resumptions = 3
)

// seeding is the progress of one model through history.
type seeding struct {
	// model is nil before the first piece. Only Run touches what it points to.
	model *forecast.Model
	// next is where its next piece starts.
	next time.Time
	step time.Duration

	failures int
	failure  string
	// due is when it asked to be seeded, or may be retried.
	due time.Time
}

// batchLimit shrinks with each failure, as a request may be too heavy as a whole.
func (s seeding) batchLimit() int { return max(largestBatch>>(2*s.failures), 2) }

// job is a copy of an entry that is being seeded, so that no lock is held meanwhile.
type job struct {
	entry   *entry
	origin  Origin
	goal    forecast.Goal
	lag     time.Duration
	seeding seeding
	// place is its place in the queue of its namespace.
	place int
}

// Run measures capacities and seeds models while this replica polls, until ctx ends.
func (f *Forecasts) Run(ctx context.Context) {
	for ctx.Err() == nil {
		wake.Sleep(ctx, f.clock, gathering, nil)
		wake.Sleep(ctx, f.clock, f.work(ctx), f.seedsWanted)
	}
}

// work returns how long to wait, once nothing is due. Capacity comes first, as a model learns best with it.
func (f *Forecasts) work(ctx context.Context) time.Duration {
	for ctx.Err() == nil {
		if f.measureBatch(ctx) {
			continue
		}
		batch, wait := f.nextBatch()
		if len(batch) == 0 {
			return wait
		}
		f.seedPiece(ctx, batch)
	}
	return 0
}

// nextBatch returns those whose turn it is, or else how long to wait.
func (f *Forecasts) nextBatch() (batch []job, wait time.Duration) {
	if wait = longestBackoff; !f.board.Polling() {
		return nil, wait
	}
	now := f.clock.Now()
	start := now.Add(-forecast.Seed).UTC().Truncate(piece)
	f.mu.RLock()
	for _, e := range f.entries {
		switch {
		case !e.wantsHistory():
		case e.seeding.due.After(now):
			wait = min(wait, e.seeding.due.Sub(now))
		default:
			j := job{entry: e, origin: e.origin, goal: e.goal, lag: e.lag.value, seeding: e.seeding}
			if j.seeding.next.Before(start) {
				j.seeding.next = start
			}
			batch = append(batch, j)
		}
	}
	f.mu.RUnlock()
	if len(batch) == 0 {
		return nil, wait
	}
	return firstInLine(batch), 0
}

// firstInLine puts first those that are furthest along, so that few models are
// half taught at once. Then namespaces take turns, so that none waits behind
// all of another's. The first is joined by those that can share its requests.
func firstInLine(waiting []job) []job {
	inLine := func(a, b job) int {
		return cmp.Or(b.seeding.next.Compare(a.seeding.next), cmp.Compare(a.place, b.place), a.seeding.due.Compare(b.seeding.due))
	}
	slices.SortFunc(waiting, inLine)
	queued := map[string]int{}
	for i := range waiting {
		namespace := waiting[i].entry.subject.Autoscaler.Namespace
		waiting[i].place = queued[namespace]
		queued[namespace]++
	}
	slices.SortFunc(waiting, inLine)

	first := waiting[0].seeding
	waiting = slices.DeleteFunc(waiting, func(j job) bool {
		return !j.seeding.next.Equal(first.next) || j.seeding.batchLimit() != first.batchLimit()
	})
	return slices.Clone(waiting[:min(len(waiting), first.batchLimit())])
}

func (f *Forecasts) seedPiece(ctx context.Context, batch []job) {
	from := batch[0].seeding.next
	request := provider.HistoryRequest{From: from, Until: from.Truncate(piece).Add(piece), Background: true}
	for _, j := range batch {
		if j.entry.subject.OfCPU {
			request.Workloads, request.Measures = append(request.Workloads, j.origin.Workload), []history.Measure{history.CPU}
		} else {
			request.Metrics = append(request.Metrics, j.origin.Metric)
		}
	}
	past, err := f.source.History(ctx, request)
	if ctx.Err() != nil {
		return
	}
	for _, j := range batch {
		var demand provider.MetricHistory
		switch subject := j.entry.subject; {
		case err != nil:
			demand.Failure = &provider.Failure{Message: err.Error()}
		case subject.OfCPU:
			demand, past.Workloads = past.Workloads[0][0], past.Workloads[1:]
		default:
			if demand, past.Metrics = past.Metrics[0], past.Metrics[1:]; demand.Failure == nil && demand.Query != subject.Query {
				demand.Failure = &provider.Failure{Message: "its query has just changed"}
			}
		}
		if demand.Failure != nil {
			j.seeding.fail(demand.Failure.Message, f.clock.Now())
		} else {
			j.learn(demand, past.Until)
		}
		f.record(ctx, j, past.Until.Before(request.Until))
	}
}

func (s *seeding) fail(cause string, now time.Time) {
	s.failure, s.due = cause, now.Add(min(firstBackoff<<s.failures, longestBackoff))
	s.failures = min(s.failures+1, 10) // beyond the longest backoff, and far from overflow
	if s.failures > resumptions {
		s.model, s.next = nil, time.Time{}
	}
}

func (j *job) learn(past provider.MetricHistory, until time.Time) {
	s := &j.seeding
	if s.model == nil {
		s.model = forecast.New(j.goal, j.lag)
	}
	for minute := range past.Series.Values {
		if demand, known := past.Series.At(minute); known {
			s.model.Observe(past.Series.Time(minute), demand)
		}
	}
	s.next, s.step, s.failure = until, cmp.Or(past.Step, s.step), ""
}

// record keeps a job's progress. Its model is done once history has reached
// the present, unless the wait for quota outlasted the backlog of live values.
func (f *Forecasts) record(ctx context.Context, j job, reachedPresent bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	e := j.entry
	if f.entries[e.subject.Autoscaler] != e || e.seeded {
		return
	}
	if failure := j.seeding.failure; failure != "" && failure != e.seeding.failure {
		klog.FromContext(ctx).Info("Cannot seed a forecast; will retry", "kind", e.subject.Autoscaler.Kind, "autoscaler", e.subject.Autoscaler.NamespacedName(), "cause", failure)
	}
	e.seeding = j.seeding
	if reachedPresent && j.seeding.failure == "" && f.clock.Since(j.seeding.next) < backlogMinutes*time.Minute/2 {
		e.adopt(j.seeding.model, j.seeding.step)
		e.seeding = seeding{}
	}
	if f.refresh(e) {
		f.notify(e.subject.Autoscaler)
	}
}
