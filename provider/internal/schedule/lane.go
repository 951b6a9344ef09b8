package schedule

import (
	"container/heap"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

// maxSeries keeps a batch of grouped queries well under the cap on replies, so
// that one that was too large need not be bisected again in each cycle.
const maxSeries = 500

type purpose int

const (
	refresh purpose = iota
	surplusRefresh
	firstFetch
	probe
	retryAlone
	bisection
	canary
)

// laneKey is what the queries of a request have in common. The window is part
// of it because Datadog chooses bucket widths by it: a query that borrowed a
// neighbour's window would change its value.
type laneKey struct {
	window  time.Duration
	adHoc   bool
	purpose purpose
	probes  bool
	// failing keeps queries that have just met an outage from those that have not.
	failing bool
	// namespace is set where each waits for its own allowance.
	namespace string
}

// lane is a heap, soonest first.
type lane struct {
	key     laneKey
	entries []*entry
	// obstacle is what last held back its first batch.
	obstacle store.Fault
}

func (l *lane) Len() int { return len(l.entries) }

// Less keeps a namespace's queries together, so that its bad ones spoil few batches.
func (l *lane) Less(i, j int) bool {
	a, b := l.entries[i], l.entries[j]
	if order := a.due.Compare(b.due); order != 0 {
		return order < 0
	}
	return a.namespace() < b.namespace()
}

func (l *lane) Swap(i, j int) {
	l.entries[i], l.entries[j] = l.entries[j], l.entries[i]
	l.entries[i].index, l.entries[j].index = i, j
}

func (l *lane) Push(item any) {
	e := item.(*entry)
	e.lane, e.index = l, len(l.entries)
	l.entries = append(l.entries, e)
}

func (l *lane) Pop() any {
	last := len(l.entries) - 1
	e := l.entries[last]
	e.lane, l.entries[last], l.entries = nil, nil, l.entries[:last]
	return e
}

func (l *lane) due() time.Time { return l.entries[0].due }

// take removes the next batch. Spare room goes to queries that are due by
// horizon, which keeps batches full as queries come and go.
func (l *lane) take(limit int, horizon time.Time) *Job {
	job := &Job{purpose: l.key.purpose, probes: l.key.probes, due: l.due()}
	if job.purpose == retryAlone {
		limit = 1
	}
	var size, series int
	for l.Len() > 0 && !l.due().After(horizon) {
		size, series = size+l.entries[0].size, series+l.entries[0].series
		job.full = len(job.entries) > 0 && (size > query.MaxSize || series > maxSeries)
		if job.full {
			break
		}
		job.entries = append(job.entries, heap.Pop(l).(*entry))
		if job.full = len(job.entries) == limit; job.full {
			break
		}
	}
	return job
}

func (l *lane) putBack(job *Job) {
	for _, e := range job.entries {
		heap.Push(l, e)
	}
}

func (s *Scheduler) enqueue(e *entry, due time.Time) {
	if e.due, e.job = due, nil; s.standsBy(e) || e.oneOff && e.tried && !e.probing {
		return
	}
	key := e.laneKey()
	if s.lanes[key] == nil {
		s.lanes[key] = &lane{key: key}
	}
	heap.Push(s.lanes[key], e)
}

func (s *Scheduler) dequeue(e *entry) {
	if l := e.lane; l != nil {
		heap.Remove(l, e.index)
		s.dropIfEmpty(l)
	}
}

func (s *Scheduler) dropIfEmpty(l *lane) {
	if l.Len() == 0 {
		delete(s.lanes, l.key)
	}
}
