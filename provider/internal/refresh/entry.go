package refresh

import (
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

// entry is the state of one key. It is in a lane or in a job, unless the
// leader refreshes it for this follower, or it is a one-off that has been fetched.
type entry struct {
	key     store.Key
	slot    *store.Slot
	size    int
	rollup  time.Duration
	buckets query.Buckets
	added   time.Time
	// owners has a namespace for each Retain.
	owners []string
	// payer is the namespace whose fair share the query counts against.
	payer   string
	removed bool
	// oneOff is set for an ad-hoc query until it is asked for again.
	oneOff bool
	// covered is set while a follower fetches a retained key that the leader
	// does not supply. It then counts as ad hoc.
	covered bool

	// asked is when the query was last sent, and due when it should be next.
	asked, due time.Time
	lane       *lane
	index      int // in lane
	job        *Job

	// tried is set once it has been sent.
	tried bool
	replyFacts
}

// replyFacts are what replies have shown of a query.
type replyFacts struct {
	// proven is set once Datadog has accepted it.
	proven bool
	// empty is set if its latest reply had no data.
	empty bool
	// series is how many its latest reply held.
	series int
	// outages and refusals count failures in a row: of whole requests, and of
	// this query when sent alone.
	outages, refusals int
	lastRefusal       time.Time
	failedCanaries    int
	// refusedByV2 is set once it has failed alone there, unless v1 refuses it too.
	refusedByV2 bool
	// acceptedByV2 is set once it has worked there.
	acceptedByV2 bool

	// probing is set while a look at a wider window is owed. Its result
	// explains each empty reply until nextProbe.
	probing     bool
	probeResult store.Fault
	nextProbe   time.Time
	// probeOutages counts failures in a row, and probesAlone is set once it is blamed.
	probeOutages int
	probesAlone  bool
}

func newEntry(now time.Time, key store.Key, slot *store.Slot) *entry {
	tree := query.Parse(key.Query)
	return &entry{key: key, slot: slot, size: query.Size(key.Query), rollup: tree.Rollup(), buckets: tree.Buckets(), added: now, asked: now}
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

// users are the namespaces that retain or read the query, each once. It reuses buffer.
func (e *entry) users(buffer []string) []string {
	users := e.slot.AppendReaders(append(buffer[:0], e.owners...))
	slices.Sort(users)
	return slices.Compact(users)
}

// period is the wait that was planned after its latest request.
func (e *entry) period() time.Duration { return e.due.Sub(e.asked) }

// obstacle is what last held it back, if it is waiting to be sent.
func (e *entry) obstacle() store.Fault {
	switch {
	case e.lane != nil:
		return e.lane.obstacle.fault
	case e.job != nil:
		return e.job.obstacle.fault
	}
	return store.Fault{}
}

// overShare is the fault of a query that waits because its namespace claims more than its share.
func (e *entry) overShare() store.Fault {
	if e.isAdHoc() {
		return store.Fault{Kind: store.NoAdHocAllowance}
	}
	return store.Fault{Kind: store.NoAllowance}
}

func (e *entry) hasValue() bool {
	result := e.slot.Result()
	return result != nil && result.Point != nil
}

func (e *entry) laneKey(api datadog.API) laneKey {
	key := batchKey{api: api, window: e.key.Window, adHoc: e.isAdHoc(), probes: e.probing, failing: e.outages > 0}
	switch {
	case e.refusals > 0 || e.probing && e.probesAlone:
		key.purpose = retryAlone
	case e.probing:
		key.purpose = probe
	case !e.proven:
		key.purpose = firstFetch
	}
	return laneKey{batchKey: key, namespace: e.payer, empty: e.empty}
}
