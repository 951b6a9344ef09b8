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
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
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
	client typedcorev1.ConfigMapInterface
	// Shards must be run and synced before the history is used.
	Shards *watch.Cache[*shard]
	due    workqueue.TypedInterface[int]

	mu sync.Mutex
	// unwritten are newest first. A slice in it is replaced, never changed.
	unwritten map[types.UID][]Scale
	// written holds the replies to writes, for as long as the watch lags.
	written [shardCount]*shard
	// recent caches the answers of Since.
	recent map[types.UID]recentScales
}

// New returns a history that writes nothing until Run.
func New(config Config) *History {
	h := &History{
		config: config, client: config.Kube.CoreV1().ConfigMaps(config.Namespace),
		due: workqueue.NewTyped[int](), unwritten: map[types.UID][]Scale{}, recent: map[types.UID]recentScales{},
		Shards: watch.Builtin(config.Kube, config.Kube.CoreV1().ConfigMaps, keepShard, watch.Options[*shard]{
			Namespaces: []string{config.Namespace}, LabelSelector: shardLabel,
		}),
	}
	h.Shards.OnChange(h.caughtUp)
	return h
}

func (h *History) caughtUp(before, after *shard) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for index, written := range h.written {
		deleted := written != nil && after == nil && before.UID == written.UID
		seen := written != nil && after != nil && after.Name == written.Name && !watch.Newer(written.ResourceVersion, after.ResourceVersion)
		if deleted || seen {
			h.written[index] = nil
		}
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
	_, stored := h.shard(shardIndex(wpa)).entries[entryName(wpa)]
	h.mu.Unlock()
	if stored && h.config.Leading() {
		h.due.Add(shardIndex(wpa))
	}
}

// Of returns a WPA's last scales, newest first. What they point to may be shared.
func (h *History) Of(wpa types.UID) []Scale {
	h.mu.Lock()
	unwritten, entry := h.unwritten[wpa], h.shard(shardIndex(wpa)).entries[entryName(wpa)]
	h.mu.Unlock()
	return merge(unwritten, decode(entry))
}

// shard returns one as it is best known. The caller holds mu.
func (h *History) shard(index int) *shard {
	seen, exists := h.Shards.Get(h.config.Namespace, shardName(index))
	switch written := h.written[index]; {
	case written != nil && (!exists || watch.Newer(written.ResourceVersion, seen.ResourceVersion)):
		return written
	case exists:
		return seen
	}
	return &shard{}
}
