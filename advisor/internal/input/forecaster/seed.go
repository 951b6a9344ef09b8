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
)

const (
	// piece is how much history is in memory at once. Pieces end at midnight, so
	// that models which are as far along can share them.
	piece = 24 * time.Hour
	// largestCohort fills four batches, and 1.6 MB with a piece.
	largestCohort = 140
	// gathering lets WPAs that arrive together, as at a start, share requests.
	gathering = 2 * time.Second

	firstBackoff   = 30 * time.Second
	longestBackoff = time.Hour
	// resumptions is how often a half-taught model is kept for a retry. It doubles a WPA's memory.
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

// cohortLimit shrinks with each failure, as a batch may be too heavy as a whole.
func (s seeding) cohortLimit() int { return max(largestCohort>>(2*s.failures), 2) }

// pupil is an entry, as it was when its cohort was chosen.
type pupil struct {
	entry   *entry
	metric  provider.Metric
	lag     time.Duration
	seeding seeding
	// place is its place in the queue of its namespace.
	place int
}

// Run seeds models while this replica polls, until ctx ends.
func (f *Forecasts) Run(ctx context.Context) {
	for ctx.Err() == nil {
		wake.Sleep(ctx, f.clock, gathering, nil)
		cohort, wait := f.nextCohort()
		for ; len(cohort) > 0 && ctx.Err() == nil; cohort, wait = f.nextCohort() {
			f.seedPiece(ctx, cohort)
		}
		wake.Sleep(ctx, f.clock, wait, f.seedsWanted)
	}
}

// nextCohort returns those whose turn it is, or else how long to wait.
func (f *Forecasts) nextCohort() (cohort []pupil, wait time.Duration) {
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
			p := pupil{entry: e, metric: e.metric, lag: e.lag.value, seeding: e.seeding}
			if p.seeding.next.Before(start) {
				p.seeding.next = start
			}
			cohort = append(cohort, p)
		}
	}
	f.mu.RUnlock()
	if len(cohort) == 0 {
		return nil, wait
	}
	return firstInLine(cohort), 0
}

// firstInLine puts first those that are furthest along, so that few models are
// half taught at once. Then namespaces take turns, so that none waits behind
// all of another's. The first is joined by those that can share its requests.
func firstInLine(waiting []pupil) []pupil {
	inLine := func(a, b pupil) int {
		return cmp.Or(b.seeding.next.Compare(a.seeding.next), cmp.Compare(a.place, b.place), a.seeding.due.Compare(b.seeding.due))
	}
	slices.SortFunc(waiting, inLine)
	queued := map[string]int{}
	for i := range waiting {
		namespace := waiting[i].entry.subject.WPA.Namespace
		waiting[i].place = queued[namespace]
		queued[namespace]++
	}
	slices.SortFunc(waiting, inLine)

	first := waiting[0].seeding
	waiting = slices.DeleteFunc(waiting, func(p pupil) bool {
		return !p.seeding.next.Equal(first.next) || p.seeding.cohortLimit() != first.cohortLimit()
	})
	return slices.Clone(waiting[:min(len(waiting), first.cohortLimit())])
}

func (f *Forecasts) seedPiece(ctx context.Context, cohort []pupil) {
	from := cohort[0].seeding.next
	request := provider.HistoryRequest{From: from, Until: from.Truncate(piece).Add(piece), Background: true}
	for _, p := range cohort {
		request.Metrics = append(request.Metrics, p.metric)
	}
	history, err := f.source.History(ctx, request)
	if ctx.Err() != nil {
		return
	}
	for i, p := range cohort {
		switch subject := p.entry.subject; {
		case err != nil:
			p.seeding.fail(err.Error(), f.clock.Now())
		case history.Metrics[i].Failure != nil:
			p.seeding.fail(history.Metrics[i].Failure.Message, f.clock.Now())
		case history.Metrics[i].Query != subject.Query:
			p.seeding.fail("its query has just changed", f.clock.Now())
		default:
			p.learn(history.Metrics[i], history.Until)
		}
		f.record(ctx, p, history.Until.Before(request.Until))
	}
}

func (s *seeding) fail(cause string, now time.Time) {
	s.failure, s.due = cause, now.Add(min(firstBackoff<<s.failures, longestBackoff))
	s.failures = min(s.failures+1, 10) // beyond the longest backoff, and far from overflow
	if s.failures > resumptions {
		s.model, s.next = nil, time.Time{}
	}
}

func (p *pupil) learn(history provider.MetricHistory, until time.Time) {
	s := &p.seeding
	if s.model == nil {
		s.model = forecast.New(p.entry.subject.Goal, p.lag)
	}
	for minute := range history.Series.Values {
		if demand, known := history.Series.At(minute); known {
			s.model.Observe(history.Series.Time(minute), demand)
		}
	}
	s.next, s.step, s.failure = until, cmp.Or(history.Step, s.step), ""
}

// record keeps a pupil's progress. Its model is done once history has reached
// the present, unless the wait for quota outlasted the backlog of live values.
func (f *Forecasts) record(ctx context.Context, p pupil, reachedPresent bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	e := p.entry
	if f.entries[e.subject.WPA] != e || e.seeded {
		return
	}
	if failure := p.seeding.failure; failure != "" && failure != e.seeding.failure {
		klog.FromContext(ctx).Info("Cannot seed a forecast; will retry", "wpa", e.subject.WPA, "cause", failure)
	}
	e.seeding = p.seeding
	if reachedPresent && p.seeding.failure == "" && f.clock.Since(p.seeding.next) < backlogMinutes*time.Minute/2 {
		e.adopt(p.seeding.model, p.seeding.step)
		e.seeding = seeding{}
	}
	if f.refresh(e) {
		f.notify(e.subject.WPA)
	}
}
