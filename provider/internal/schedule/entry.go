package schedule

import (
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/query"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// entry is the state of one key. It is in a lane or in a job, unless it stands by.
type entry struct {
	key    store.Key
	slot   *store.Slot
	size   int
	rollup time.Duration
	added  time.Time
	// owners has a namespace for each Retain, oldest first.
	owners  []string
	removed bool

	due   time.Time
	lane  *lane
	index int // in lane
	job   *Job

	// tried is set once it has been sent, and proven once Datadog has accepted it.
	tried, proven bool
	// series is how many its latest reply held.
	series int
	// outages and refusals count failures in a row: of whole requests, and of
	// this query when sent alone.
	outages, refusals int
	lastOutage        time.Time

	// probing is set while a look at a wider window is owed. That look's verdict
	// explains each empty reply until nextProbe.
	probing   bool
	verdict   store.Fault
	nextProbe time.Time
}

func newEntry(now time.Time, key store.Key, slot *store.Slot, owners []string) *entry {
	return &entry{key: key, slot: slot, size: query.Size(key.Query), rollup: query.Rollup(key.Query), added: now, owners: owners}
}

func (e *entry) isAdHoc() bool { return len(e.owners) == 0 }

// namespace answers for the query: the first to use it, so that another cannot
// take it over by writing the same one.
func (e *entry) namespace() string {
	if e.isAdHoc() {
		return ""
	}
	return e.owners[0]
}

// isSuspect reports whether Datadog has refused the query, or the only batch that it has been in.
func (e *entry) isSuspect() bool {
	return e.refusals > 0 || !e.proven && e.job != nil && e.job.purpose == bisection
}

func (e *entry) hasValue() bool {
	result := e.slot.Result()
	return result != nil && result.Point != nil
}

func (e *entry) laneKey() laneKey {
	key := laneKey{window: e.key.Window, adHoc: e.isAdHoc()}
	switch {
	case e.refusals > 0:
		key.purpose, key.namespace = retryAlone, e.namespace()
	case e.probing:
		key.purpose = probe
	case e.proven:
		key.purpose = refresh
	default:
		key.purpose = firstFetch
	}
	return key
}
