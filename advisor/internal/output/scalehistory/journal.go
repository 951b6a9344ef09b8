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

// Config is what a Journal works with.
type Config struct {
	Kube      kubernetes.Interface
	Namespace string
	Clock     clock.Clock
	// Leading reports whether this replica may write.
	Leading func() bool
	// Living returns every WPA that exists. The scales of others are dropped.
	Living func() sets.Set[types.UID]
}

// Journal is safe for concurrent use.
type Journal struct {
	config Config
	client typedcorev1.ConfigMapInterface
	// Shards must be run and synced before the journal is used.
	Shards *watch.Cache[*shard]
	due    workqueue.TypedInterface[int]

	mu sync.Mutex
	// unwritten are newest first. A slice in it is replaced, never changed.
	unwritten map[types.UID][]Scale
	// written holds the replies to writes, for as long as the watch lags.
	written [shardCount]*shard
}

// New returns a journal that writes nothing until Run.
func New(config Config) *Journal {
	j := &Journal{
		config: config, client: config.Kube.CoreV1().ConfigMaps(config.Namespace),
		due: workqueue.NewTyped[int](), unwritten: map[types.UID][]Scale{},
		Shards: watch.Builtin(config.Kube, config.Kube.CoreV1().ConfigMaps, keepShard, watch.Options[*shard]{
			Namespaces: []string{config.Namespace}, LabelSelector: shardLabel,
		}),
	}
	j.Shards.OnChange(j.caughtUp)
	return j
}

func (j *Journal) caughtUp(before, after *shard) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for index, written := range j.written {
		deleted := written != nil && after == nil && before.UID == written.UID
		seen := written != nil && after != nil && after.Name == written.Name && !watch.Newer(written.ResourceVersion, after.ResourceVersion)
		if deleted || seen {
			j.written[index] = nil
		}
	}
}

// Record adds a scale. It waits for no write.
func (j *Journal) Record(wpa types.UID, scale Scale) {
	scale.Time.Time = scale.Time.Truncate(time.Second) // as it will be stored
	j.mu.Lock()
	j.unwritten[wpa] = merge([]Scale{scale}, slices.Clone(j.unwritten[wpa]))
	j.mu.Unlock()
	j.due.Add(shardIndex(wpa))
}

// Forget drops the scales of a WPA that was deleted.
func (j *Journal) Forget(wpa types.UID) {
	j.mu.Lock()
	delete(j.unwritten, wpa)
	_, stored := j.shard(shardIndex(wpa)).entries[entryName(wpa)]
	j.mu.Unlock()
	if stored && j.config.Leading() {
		j.due.Add(shardIndex(wpa))
	}
}

// Scales returns a WPA's last scales, newest first. What they point to may be shared.
func (j *Journal) Scales(wpa types.UID) []Scale {
	j.mu.Lock()
	unwritten, entry := j.unwritten[wpa], j.shard(shardIndex(wpa)).entries[entryName(wpa)]
	j.mu.Unlock()
	return merge(unwritten, decode(entry))
}

// shard returns one as it is best known. The caller holds mu.
func (j *Journal) shard(index int) *shard {
	seen, exists := j.Shards.Get(j.config.Namespace, shardName(index))
	switch written := j.written[index]; {
	case written != nil && (!exists || watch.Newer(written.ResourceVersion, seen.ResourceVersion)):
		return written
	case exists:
		return seen
	}
	return &shard{}
}
