// Package scalehistory keeps the past scales of each autoscaler's target in a fixed set
// of ConfigMaps, so that every replica can tell of them, and they outlast restarts.
package scalehistory

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/shards"
)

// Scale is one entry of a history, as the API serves it.
type Scale = recommendationv1alpha1.Scale

// Change is a new replica count that a target showed, whoever set it.
type Change struct {
	// Time is when it was seen. Zero means now.
	Time            time.Time
	From, To, Ready int32
	// Manager is the field manager that wrote it, if that is known.
	Manager string
	ByOther bool
	// Target and the generations, before and after, are zero for a target that is not watched.
	Target                       types.UID
	GenerationBefore, Generation int64
}

// Config is what a History works with.
type Config struct {
	Kube      kubernetes.Interface
	Namespace string
	Clock     clock.Clock
	// Leading reports whether this replica may write.
	Leading func() bool
	// Living returns the namespace of every autoscaler that exists. The scales of others are dropped.
	Living func() map[types.UID]string
}

// History is safe for concurrent use. Its methods take an autoscaler's UID, and wait for no write.
type History struct {
	config Config
	// The Watch of Shards must have synced before the history is read.
	Shards *shards.Set
	due    workqueue.TypedInterface[int]

	mu sync.Mutex
	// unwritten are reports by shard and owner, newest first. An owner's slice is replaced, never changed.
	unwritten []map[types.UID][]record
	sequence  uint64
	// recent caches the answers of Since.
	recent map[types.UID]recentScales
}

// New returns a history that writes nothing until Run.
func New(config Config) *History {
	h := &History{
		config: config, Shards: shards.New(config.Kube, config.Namespace, layout),
		due: workqueue.NewTyped[int](), recent: map[types.UID]recentScales{},
	}
	for range layout.Count {
		h.unwritten = append(h.unwritten, map[types.UID][]record{})
	}
	return h
}

// Record adds a scale that the autoscaler decided on.
func (h *History) Record(owner types.UID, scale Scale) { h.report(owner, decidedRecord(scale)) }

// Observe adds a change of the autoscaler's target. If that is a scale that Record is given, the two count once.
func (h *History) Observe(owner types.UID, change Change) { h.report(owner, h.observedRecord(change)) }

// CatchUp takes a watched target's present count in To. If the history ends at another
// count of that target, it gains a scale that was noticed late. Only a leader knows where it ends.
func (h *History) CatchUp(owner types.UID, present Change) {
	report := h.observedRecord(present)
	report.Late = true
	if known := h.records(owner); !slices.Equal(known, add(slices.Clone(known), report)) {
		h.report(owner, report)
	}
}

func (h *History) observedRecord(change Change) record {
	return record{
		Time: cmp.Or(change.Time, h.config.Clock.Now()).Unix(), From: change.From, To: change.To, Ready: change.Ready, Manager: change.Manager, ByOther: change.ByOther,
		Target: checksum(change.Target), Generation: change.Generation, generationBefore: change.GenerationBefore,
	}
}

func (h *History) report(owner types.UID, report record) {
	index := shardIndex(owner)
	h.mu.Lock()
	h.sequence++
	report.sequence = h.sequence
	h.unwritten[index][owner] = capped(slices.Concat([]record{report}, h.unwritten[index][owner]))
	h.mu.Unlock()
	h.due.Add(index)
}

// Forget drops the scales of an autoscaler that was deleted.
func (h *History) Forget(owner types.UID) {
	h.mu.Lock()
	delete(h.unwritten[shardIndex(owner)], owner)
	delete(h.recent, owner)
	h.mu.Unlock()
	if entries := h.Shards.Get(shardIndex(owner)).Entries; entries[string(owner)+suffixV2] != nil || entries[string(owner)+suffixV1] != nil {
		h.due.Add(shardIndex(owner))
	}
}

// Of returns an autoscaler's scales, newest first.
func (h *History) Of(owner types.UID) (scales []Scale) {
	for _, r := range h.records(owner) {
		scales = append(scales, r.scale())
	}
	return scales
}

func (h *History) records(owner types.UID) []record {
	h.mu.Lock()
	unwritten := h.unwritten[shardIndex(owner)][owner] // read first, as a report leaves it only once it is stored
	h.mu.Unlock()
	return merged(h.Shards.Get(shardIndex(owner)).Entries, owner, unwritten, h.config.Clock.Now())
}

func merged(entries shards.Entries, owner types.UID, reports []record, now time.Time) []record {
	records := withoutFuture(load(entries, owner), now)
	for _, report := range slices.Backward(reports) {
		records = add(records, report)
	}
	return capped(records)
}
