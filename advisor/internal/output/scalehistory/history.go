// Package scalehistory keeps each WPA's last scales in a fixed set of ConfigMaps, so
// that every replica can tell of them, and they outlast restarts.
package scalehistory

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/shards"
)

// kept is the length of a WPA's history, in scales.
const kept = 20

// Scale is stored as the API serves it, whose fields are promised already.
type Scale = recommendationv1alpha1.Scale

// Config is what a History works with.
type Config struct {
	Kube      kubernetes.Interface
	Namespace string
	Clock     clock.Clock
	// Leading reports whether this replica may write.
	Leading func() bool
	// Living returns every WPA that exists. The scales of others are dropped.
	Living func() sets.Set[types.UID]
}

// History is safe for concurrent use.
type History struct {
	config Config
	// The Watch of Shards must have synced before the history is used.
	Shards *shards.Set
	due    workqueue.TypedInterface[int]

	mu sync.Mutex
	// unwritten are newest first. A slice in it is replaced, never changed.
	unwritten map[types.UID][]Scale
	// recent caches the answers of Since.
	recent map[types.UID]recentScales
}

// New returns a history that writes nothing until Run.
func New(config Config) *History {
	return &History{
		config: config, Shards: shards.New(config.Kube, config.Namespace, layout),
		due: workqueue.NewTyped[int](), unwritten: map[types.UID][]Scale{}, recent: map[types.UID]recentScales{},
	}
}

// Record adds a scale. It waits for no write.
func (h *History) Record(wpa types.UID, scale Scale) {
	scale.Time.Time = scale.Time.Truncate(time.Second) // as it will be stored
	h.mu.Lock()
	h.unwritten[wpa] = merge([]Scale{scale}, slices.Clone(h.unwritten[wpa]))
	h.mu.Unlock()
	h.due.Add(shardIndex(wpa))
}

// Forget drops the scales of a WPA that was deleted.
func (h *History) Forget(wpa types.UID) {
	h.mu.Lock()
	delete(h.unwritten, wpa)
	delete(h.recent, wpa)
	h.mu.Unlock()
	if h.storedEntry(wpa) != nil && h.config.Leading() {
		h.due.Add(shardIndex(wpa))
	}
}

// Of returns a WPA's last scales, newest first. What they point to may be shared.
func (h *History) Of(wpa types.UID) []Scale {
	h.mu.Lock()
	unwritten := h.unwritten[wpa] // read first, as a scale leaves it only once it is stored
	h.mu.Unlock()
	return merge(unwritten, decode(h.storedEntry(wpa)))
}

func (h *History) storedEntry(wpa types.UID) []byte {
	return h.Shards.Get(shardIndex(wpa)).Entries[entryName(wpa)]
}
