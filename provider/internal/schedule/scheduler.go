// Package schedule decides which queries to send, together and when, and turns
// the replies into results. It does no I/O and reads no clock, so days of it
// can be stepped through in seconds.
//
// A query waits in a lane with those that may share its request. A new query
// rides only with other new ones until Datadog has accepted it, and one that
// Datadog refuses rides alone, so neither can fail a batch of working queries.
//
// A refused batch is halved until its culprit is alone (complete.go); one that
// only times out needs a trial first (trial.go). demand.go and pace.go set the
// period, and slots.go and admit.go say whether a request may go now.
package schedule

import (
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/quota"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// gathering is how long a new query waits for others to share its request.
const gathering = 50 * time.Millisecond

// Config is fixed for a Scheduler's life.
type Config struct {
	RefreshPeriod time.Duration
	// MaxSlowdown caps how much longer the period becomes when quota is short.
	MaxSlowdown time.Duration
	// Patience is how long a new query may go without any result.
	Patience time.Duration
	// BatchSize is the most queries in a request.
	BatchSize int
	// Parallel is the most requests in flight for autoscalers. Ad-hoc queries
	// have as many again, so they cannot take an autoscaler's turn.
	Parallel int
	// MaxAdHoc is the most ad-hoc queries to keep.
	MaxAdHoc int
	Quota    quota.Config
}

// Scheduler is the only writer of its store. It is not safe for concurrent use.
type Scheduler struct {
	config Config
	store  *store.Store
	budget *quota.Budget

	entries map[store.Key]*entry
	adHoc   map[*entry]struct{}
	lanes   map[laneKey]*lane
	// askedOnce has the time of each dropped one-off query, to know it if it returns.
	askedOnce map[store.Key]time.Time
	// halves are the parts of refused batches that have yet to be sent.
	halves []*Job
	// trials are by whether their jobs are ad hoc.
	trials map[bool]*trial
	// newcomers may still lack a result, oldest first.
	newcomers []*entry

	namespaceAllowances map[string]quota.Allowance
	adHocAllowance      quota.Allowance
	inFlight            []*Job
	// trouble is the latest request's fault, if any other would have met it too.
	trouble store.Fault
	// lastSuccess is when the latest request to succeed was made.
	lastSuccess time.Time
	// refusedInARow counts refused batches of working queries since then.
	refusedInARow  int
	nextPacedSplit time.Time

	// standby is set while another replica refreshes the retained keys.
	standby bool
	// pollingSince is when this process began to, or took over.
	pollingSince time.Time

	demand    *demand // nil when it must be counted again
	gatherEnd time.Time
	nextSweep time.Time
	changes   []store.Change
}

// New returns a scheduler that writes to results.
func New(config Config, results *store.Store) *Scheduler {
	return &Scheduler{
		config:              config,
		store:               results,
		budget:              quota.NewBudget(config.Quota),
		entries:             map[store.Key]*entry{},
		adHoc:               map[*entry]struct{}{},
		lanes:               map[laneKey]*lane{},
		namespaceAllowances: map[string]quota.Allowance{},
		adHocAllowance:      quota.NewAllowance(1, adHocBurst),
		askedOnce:           map[store.Key]time.Time{},
		trials:              map[bool]*trial{false: {}, true: {}},
	}
}

// Retain keeps a key fresh for a namespace, until a matching Release.
func (s *Scheduler) Retain(now time.Time, key store.Key, namespace string) {
	e, known := s.entries[key]
	if !known {
		s.add(now, key, []string{namespace})
		return
	}
	wasAdHoc := !e.isRetained()
	e.owners = append(e.owners, namespace)
	if !wasAdHoc {
		return
	}
	delete(s.adHoc, e)
	e.oneOff, s.demand = false, nil
	if s.standsBy(e) {
		s.disown(e)
	}
	if e.job == nil {
		s.dequeue(e)
		s.enqueue(e, earliest(e.due, now.Add(s.config.RefreshPeriod)))
	}
}

// Release undoes one Retain. The last one drops the key and its result.
func (s *Scheduler) Release(key store.Key, namespace string) {
	e := s.entries[key]
	// The newest goes, so that a namespace keeps its place for as long as it has any.
	index := len(e.owners) - 1
	for e.owners[index] != namespace {
		index--
	}
	e.owners = slices.Delete(e.owners, index, index+1)
	switch {
	case len(e.owners) == 0:
		s.remove(e)
	case index == 0:
		s.demand = nil // another namespace answers for it now
	}
}

// Changes returns the results that have been replaced since it was last called.
func (s *Scheduler) Changes() []store.Change {
	changes := s.changes
	s.changes = nil
	return changes
}

func (s *Scheduler) add(now time.Time, key store.Key, owners []string) *entry {
	e := newEntry(now, key, s.store.Add(key), owners)
	s.entries[key] = e
	s.newcomers = append(s.newcomers, e)
	s.demand = nil
	s.enqueue(e, s.gathered(now))
	return e
}

func (s *Scheduler) remove(e *entry) {
	s.dequeue(e)
	e.removed = true
	delete(s.entries, e.key)
	delete(s.adHoc, e)
	s.store.Remove(e.key)
	s.demand = nil
}

// gathered returns one due time for everything that arrives close together.
func (s *Scheduler) gathered(now time.Time) time.Time {
	if !s.gatherEnd.After(now) {
		s.gatherEnd = now.Add(gathering)
	}
	return s.gatherEnd
}

func (s *Scheduler) publish(e *entry, result store.Result) {
	s.changes = append(s.changes, store.Change{Key: e.key, Before: e.slot.Result(), After: &result})
	e.slot.Set(&result)
}

// publishFault keeps the last good point, and does not lengthen its life. A
// repeated fault is published too, so that other replicas know it still holds.
func (s *Scheduler) publishFault(e *entry, fault store.Fault, due time.Time) {
	result := store.Result{Fault: fault, Due: due, Apart: e.refusals > 0}
	if before := e.slot.Result(); before != nil {
		result.Point = before.Point
	}
	s.publish(e, result)
}

// fail ends a refresh that gave no point.
func (s *Scheduler) fail(e *entry, fault store.Fault, due time.Time) {
	s.publishFault(e, fault, due)
	s.enqueue(e, due)
}

func earliest(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
