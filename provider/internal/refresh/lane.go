package refresh

import (
	"cmp"
	"container/heap"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

// maxSeries keeps a batch of grouped queries well under the cap on replies, so
// that one that was too large need not be bisected again in each cycle.
const maxSeries = 500

type purpose int

const (
	refresh purpose = iota
	firstFetch
	probe
	retryAlone
	bisection
	canary
	v2Check
)

// batchKey is what the queries of a request have in common. The window is part
// of it because Datadog chooses bucket widths by it: a query that borrowed a
// neighbour's window would change its value.
type batchKey struct {
	api     datadog.API
	window  time.Duration
	purpose purpose
	adHoc   bool
	probes  bool
	// failing keeps queries that have just met an outage from those that have not.
	failing bool
}

// isRisky is false only for queries that worked when last sent.
func (k batchKey) isRisky() bool { return k.purpose != refresh || k.failing }

// laneKey also parts queries by what sets their period.
type laneKey struct {
	batchKey
	namespace string
	empty     bool
}

// lane is a heap, soonest first.
type lane struct {
	key     laneKey
	entries []*entry
	// obstacle is what last held it back.
	obstacle obstacle
	// hasNew is set while it may hold a query without a result.
	hasNew bool
}

func (l *lane) Len() int { return len(l.entries) }

func (l *lane) Less(i, j int) bool { return l.entries[i].due.Before(l.entries[j].due) }

func (l *lane) Swap(i, j int) {
	l.entries[i], l.entries[j] = l.entries[j], l.entries[i]
	l.entries[i].index, l.entries[j].index = i, j
}

func (l *lane) Push(item any) {
	e := item.(*entry)
	e.lane, e.index = l, len(l.entries)
	l.entries, l.hasNew = append(l.entries, e), l.hasNew || e.slot.Result() == nil
}

func (l *lane) Pop() any {
	last := len(l.entries) - 1
	e := l.entries[last]
	e.lane, l.entries[last], l.entries = nil, nil, l.entries[:last]
	return e
}

func (l *lane) due() time.Time { return l.entries[0].due }

// byDue breaks ties by the query, so that the same replies give the same requests.
func byDue(a, b *entry) int {
	if order := a.due.Compare(b.due); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.key.Query, b.key.Query), cmp.Compare(a.key.Window, b.key.Window))
}

// batch takes the next request's queries from a lane. Room that is left goes to
// other lanes' that are due soon, which keeps batches full.
func (s *Scheduler) batch(now time.Time, lead *lane) *Job {
	job := &Job{purpose: lead.key.purpose, probes: lead.key.probes}
	var size, series int
	fillFrom := func(l *lane) (full bool) {
		for l.Len() > 0 && s.mayJoin(now, l, lead) {
			e := l.entries[0]
			if size, series = size+e.size, series+e.series; len(job.entries) > 0 && (size > query.MaxSize || series > maxSeries) {
				return true
			}
			s.dequeue(e)
			if job.entries = append(job.entries, e); len(job.entries) == s.config.BatchSize || job.purpose == retryAlone {
				return true
			}
		}
		return false
	}
	if fillFrom(lead) {
		return job
	}
	// Lanes that are not slowed join first, or each would need a request of its own.
	var punctual, slowed []*lane
	for _, l := range s.lanes {
		switch {
		case l.key.batchKey != lead.key.batchKey || !s.mayJoin(now, l, lead):
		case l.entries[0].period() > s.config.RefreshPeriod:
			slowed = append(slowed, l)
		default:
			punctual = append(punctual, l)
		}
	}
	for _, lanes := range [][]*lane{punctual, slowed} {
		slices.SortFunc(lanes, func(a, b *lane) int { return byDue(a.entries[0], b.entries[0]) })
		if slices.ContainsFunc(lanes, fillFrom) {
			break
		}
	}
	return job
}

// mayJoin lets a lane's first query go up to half its period early. Another
// namespace's backlog joins less readily, or it would spoil every batch if its
// queries are bad or heavy.
func (s *Scheduler) mayJoin(now time.Time, l, lead *lane) bool {
	period := max(l.entries[0].period(), s.config.RefreshPeriod)
	if l.key.namespace != lead.key.namespace && l.Len() > s.config.BatchSize {
		if period = s.config.RefreshPeriod; l.key.isRisky() {
			return false
		}
	}
	return l.due().Sub(now) <= period/2
}

func (s *Scheduler) enqueue(e *entry, due time.Time) {
	if e.due, e.job = due, nil; s.standsBy(e) || e.oneOff && e.tried && !e.probing {
		return
	}
	key := e.laneKey(s.apiOf(e))
	if s.lanes[key] == nil {
		s.lanes[key] = &lane{key: key}
	}
	heap.Push(s.lanes[key], e)
}

func (s *Scheduler) dequeue(e *entry) {
	if l := e.lane; l != nil {
		if heap.Remove(l, e.index); l.Len() == 0 {
			delete(s.lanes, l.key)
		}
	}
}

func (s *Scheduler) requeue(e *entry, due time.Time) {
	s.dequeue(e)
	s.enqueue(e, due)
}
