// Package refresh keeps queries fresh. Its Scheduler decides which queries to send,
// together and when, and turns the replies into results. The Scheduler does no I/O
// and reads no clock, so days of it can be stepped through in seconds; a Poller runs it.
//
// A query waits in a lane: a queue of those that may share a request. A new query
// is sent only with other new ones until Datadog has accepted it, and one that
// Datadog refuses is sent alone, so neither can fail a batch of working queries.
//
// A refused batch is halved until its culprit is alone (complete.go); one that
// only times out needs a diagnosis first (diagnosis.go).
//
// Namespaces share the quota. pace.go counts what each claims for refreshes, and
// slows those that claim more than a fair share. Other requests share what is
// spare, and admit.go lets the namespace that takes least go first. Each of
// Datadog's two APIs has a quota of its own, and fallback.go chooses between them.
package refresh

import (
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/quota"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// gathering is how long a new query waits for others to share its request.
const gathering = 50 * time.Millisecond

// Config is fixed for a Scheduler's life.
type Config struct {
	RefreshPeriod time.Duration
	// ShortestPeriod, if set, is how often queries are refreshed while quota is ample.
	ShortestPeriod time.Duration
	// MaxSlowdown caps how much longer a value is served when quota is short.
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
	// API is the one to use. FallBack, which needs V1, has V2 take over while V1's limit would slow refreshes.
	API      datadog.API
	FallBack bool
	// Quotas are by API.
	Quotas [2]quota.Config
}

// Scheduler is the only writer of its store. It is not safe for concurrent use.
type Scheduler struct {
	config Config
	store  *store.Store
	// routes are by API.
	routes   [2]route
	fallback fallback

	entries map[store.Key]*entry
	adHoc   map[*entry]struct{}
	lanes   map[laneKey]*lane
	// askedOnce has the time of each dropped one-off query, to know it if it returns.
	askedOnce map[store.Key]time.Time
	// halves are the parts of refused batches that have yet to be sent.
	halves []*Job
	// diagnoses are by whether their jobs are ad hoc.
	diagnoses map[bool]*diagnosis
	// newQueries may still lack a result, oldest first.
	newQueries []*entry

	// stale is set when the routes' shares must be counted again, from nextCount on.
	stale     bool
	nextCount time.Time
	// spent counts each account's recent requests.
	spent map[account]float64

	inFlight []*Job
	// trouble is the latest request's fault, if any other would have met it too.
	trouble store.Fault
	// lastSuccess is when the latest request to succeed was made.
	lastSuccess time.Time
	// refusedInARow counts refused batches of working queries since then.
	refusedInARow  int
	nextPacedSplit time.Time

	// standby is set while another replica refreshes the retained keys.
	standby bool

	gatherEnd time.Time
	nextSweep time.Time
	changes   []store.Change
}

// New returns a scheduler that writes to results.
func New(config Config, results *store.Store) *Scheduler {
	return &Scheduler{
		config:    config,
		store:     results,
		routes:    [2]route{newRoute(config.Quotas[datadog.V1]), newRoute(config.Quotas[datadog.V2])},
		entries:   map[store.Key]*entry{},
		adHoc:     map[*entry]struct{}{},
		lanes:     map[laneKey]*lane{},
		spent:     map[account]float64{},
		askedOnce: map[store.Key]time.Time{},
		diagnoses: map[bool]*diagnosis{false: {}, true: {}},
	}
}

// Retain keeps a key fresh for a namespace, until a matching Release.
func (s *Scheduler) Retain(now time.Time, key store.Key, namespace string) {
	e, known := s.entries[key]
	if !known {
		e = s.add(now, key, namespace)
		e.due = s.gathered(now)
	}
	wasRetained := e.isRetained()
	s.stale = s.stale || !slices.Contains(e.owners, namespace)
	if e.owners = append(e.owners, namespace); wasRetained {
		return
	}
	delete(s.adHoc, e)
	if e.oneOff = false; s.standsBy(e) {
		s.disown(e)
	}
	if e.job == nil {
		s.requeue(e, earliest(e.due, now.Add(s.config.RefreshPeriod)))
	}
}

// Release undoes one Retain. The last one drops the key and its result.
func (s *Scheduler) Release(key store.Key, namespace string) {
	e := s.entries[key]
	index := slices.Index(e.owners, namespace)
	if e.owners = slices.Delete(e.owners, index, index+1); len(e.owners) == 0 {
		s.remove(e)
	}
	s.stale = s.stale || !slices.Contains(e.owners, namespace)
}

// Changes returns the results that have been replaced since it was last called.
func (s *Scheduler) Changes() []store.Change {
	changes := s.changes
	s.changes = nil
	return changes
}

func (s *Scheduler) add(now time.Time, key store.Key, namespace string) *entry {
	e := newEntry(now, key, s.store.Add(key))
	e.payer, s.entries[key] = namespace, e
	s.newQueries = append(s.newQueries, e)
	return e
}

func (s *Scheduler) remove(e *entry) {
	s.dequeue(e)
	e.removed = true
	delete(s.entries, e.key)
	delete(s.adHoc, e)
	s.store.Remove(e.key)
	s.stale = s.stale || !e.oneOff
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
		result.Point, result.Slowed = before.Point, before.Slowed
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
