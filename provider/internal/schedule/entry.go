package schedule

import (
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

// entry is the state of one key. It is in a lane or in a job, unless it
// stands by or is a one-off that has been fetched.
type entry struct {
	key    store.Key
	slot   *store.Slot
	size   int
	rollup time.Duration
	added  time.Time
	// owners has a namespace for each Retain, oldest first.
	owners  []string
	removed bool
	// oneOff is set for an ad-hoc query until it is asked for again.
	oneOff bool
	// covered is set while a follower fetches a retained key that the leader
	// does not supply. It then counts as ad hoc.
	covered bool
	// surplus is set if it counts towards its namespace's surplus: see demand.
	surplus bool

	due   time.Time
	lane  *lane
	index int // in lane
	job   *Job

	// tried is set once it has been sent.
	tried bool
	findings
}

// findings are what replies have shown of a query.
type findings struct {
	// proven is set once Datadog has accepted it.
	proven bool
	// series is how many its latest reply held.
	series int
	// outages and refusals count failures in a row: of whole requests, and of
	// this query when sent alone.
	outages, refusals int
	lastRefusal       time.Time
	failedCanaries    int

	// probing is set while a look at a wider window is owed. That look's verdict
	// explains each empty reply until nextProbe.
	probing   bool
	verdict   store.Fault
	nextProbe time.Time
	// probeOutages counts failures in a row, and probesAlone is set once it is blamed.
	probeOutages int
	probesAlone  bool
}

func newEntry(now time.Time, key store.Key, slot *store.Slot, owners []string) *entry {
	return &entry{key: key, slot: slot, size: query.Size(key.Query), rollup: query.Rollup(key.Query), added: now, owners: owners}
}

func (e *entry) isRetained() bool { return len(e.owners) > 0 }

func (e *entry) isAdHoc() bool { return !e.isRetained() || e.covered }

// outagesOf keeps the counts apart, as a query may work and its wider probe time out.
func (e *entry) outagesOf(job *Job) *int {
	if job.probes {
		return &e.probeOutages
	}
	return &e.outages
}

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
	key := laneKey{window: e.key.Window, adHoc: e.isAdHoc(), probes: e.probing, failing: e.outages > 0}
	switch {
	case e.refusals > 0 || e.probing && e.probesAlone:
		key.purpose, key.namespace = retryAlone, e.namespace()
	case e.probing:
		key.purpose = probe
	case e.proven && e.surplus:
		key.purpose, key.namespace = surplusRefresh, e.namespace()
	case e.proven:
		key.purpose = refresh
	default:
		key.purpose = firstFetch
	}
	return key
}
