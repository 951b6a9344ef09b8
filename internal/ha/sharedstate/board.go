// Package sharedstate carries what the leader learns from outside the cluster to
// the other replicas, and to the next process, through a few ConfigMaps. So
// every replica answers alike, Datadog is asked once, and a restart begins warm.
package sharedstate

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/internal/ha/shards"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
	"github.com/tidemark-autoscaler/tidemark/internal/wake"
)

// Key names a notice. It is a hash, so it has one size and shows no query.
type Key string

// KeyOf returns the key of a subject, which must be plain data. A topic keeps
// its users apart; change it when their format changes.
func KeyOf(topic string, subject any) Key {
	encoded, _ := json.Marshal(subject) // plain data always encodes
	sum := sha256.Sum256(append([]byte(topic+"\n"), encoded...))
	return Key(base64.RawURLEncoding.EncodeToString(sum[:15]))
}

// Board is safe for concurrent use. A nil Board is that of a server which works
// alone: it always polls, and nothing is shared.
type Board struct {
	shards *shards.Set
	clock  clock.Clock

	leading, loaded atomic.Bool
	roleListeners   []func()
	posted          wake.Signal

	mu      sync.Mutex
	notices map[Key]*notice

	encoded [maxShards]encodedShard // only Run uses it
}

type notice struct {
	value json.RawMessage
	// shard and version say where the value came from. own is set instead
	// while the value is this replica's, from its present term.
	shard, version string
	own            bool
	// receive is nil while nobody here follows the notice, since unwanted.
	receive  func(json.RawMessage)
	unwanted time.Time
}

// New returns a board in Tidemark's namespace.
func New(client kubernetes.Interface, namespace string, clock clock.Clock) *Board {
	b := &Board{shards: shards.New(client, namespace, layout), clock: clock, posted: wake.NewSignal(), notices: map[Key]*notice{}}
	b.shards.Watch.OnChange(func(_, after *shards.Shard) {
		switch {
		case after == nil:
			b.posted.Fire()
		case !b.Polling():
			b.load(after)
		}
	})
	return b
}

// HasSynced reports whether what was published before has been read.
func (b *Board) HasSynced() bool { return b == nil || b.loaded.Load() }

// Polling reports whether this replica is the one to ask outside. A leader first
// reads the board, so that it does not ask again for what is still fresh.
func (b *Board) Polling() bool { return b == nil || (b.leading.Load() && b.loaded.Load()) }

// OnRoleChange registers a listener for changes of Polling; call it before Run.
func (b *Board) OnRoleChange(listener func()) {
	if b != nil {
		b.roleListeners = append(b.roleListeners, listener)
	}
}

// SetLeading records whether this replica holds the Lease.
func (b *Board) SetLeading(leading bool) {
	if b == nil || b.leading.Swap(leading) == leading {
		return
	}
	b.mu.Lock()
	for _, n := range b.notices {
		if n.own {
			n.own, n.value, n.version = false, nil, ""
		}
	}
	b.mu.Unlock()
	b.announceRole()
	if !leading { // a successor may have published before this replica knew of it
		for _, stored := range b.shards.Watch.List("") {
			b.load(stored)
		}
	}
}

func (b *Board) announceRole() {
	for _, listener := range b.roleListeners {
		listener()
	}
}

// Validator is a notice that can tell when it has been damaged in ways that still decode.
type Validator interface {
	Validate(now time.Time) error
}

// Follow calls receive with each value that another process has posted under a
// key, at once if there is one already. A key has one follower in a process.
// A value that does not decode, or is a Validator and not valid, is skipped.
// receive is called with no lock of the board's held, and must not block.
func Follow[T any](b *Board, key Key, receive func(T)) {
	if b == nil {
		return
	}
	deliver := func(encoded json.RawMessage) {
		var value *T
		err := json.Unmarshal(encoded, &value)
		if validator, can := any(value).(Validator); can && err == nil && value != nil {
			err = validator.Validate(b.clock.Now())
		}
		if err != nil || value == nil {
			klog.V(2).InfoS("Ignoring a shared value until the leader posts it again", "key", key, "cause", err)
			return
		}
		receive(*value)
	}
	b.mu.Lock()
	n := b.noticeAt(key)
	n.receive = deliver
	current, own := n.value, n.own
	b.mu.Unlock()
	if current != nil && !own {
		deliver(current)
	}
}

// Leave undoes Follow.
func (b *Board) Leave(key Key) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	switch n := b.notices[key]; {
	case n == nil:
	case n.value == nil:
		delete(b.notices, key)
	default:
		n.receive, n.unwanted = nil, b.clock.Now()
	}
}

// Post publishes a followed key's value soon, if this replica is polling.
func (b *Board) Post(key Key, value any) {
	if b == nil || !b.Polling() {
		return
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		klog.ErrorS(err, "Cannot share a value with the other replicas")
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if n := b.notices[key]; n != nil && n.receive != nil {
		n.value, n.own = encoded, true
		b.posted.Fire()
	}
}

func (b *Board) noticeAt(key Key) *notice {
	if b.notices[key] == nil {
		b.notices[key] = &notice{unwanted: b.clock.Now()}
	}
	return b.notices[key]
}

func (b *Board) load(from *shards.Shard) {
	if !layout.Holds(from.Name) {
		return
	}
	values, err := decode(from.Entries[entryName])
	if err != nil {
		klog.ErrorS(err, "Ignoring shared state until the leader writes it again", "configMap", klog.KObj(from))
		return
	}
	var deliveries []func()
	b.mu.Lock()
	for key, value := range values {
		// While the number of shards changes, a key stands in two.
		n := b.noticeAt(key)
		if n.own || watch.Newer(n.version, from.ResourceVersion) {
			continue
		}
		if receive := n.receive; receive != nil && string(n.value) != string(value) {
			deliveries = append(deliveries, func() { receive(value) })
		}
		n.value, n.shard, n.version = value, from.Name, from.ResourceVersion
	}
	// What the leader has dropped, and nobody here follows, need not wait out its grace.
	maps.DeleteFunc(b.notices, func(_ Key, n *notice) bool {
		return n.receive == nil && !n.own && n.shard == from.Name && watch.Newer(from.ResourceVersion, n.version)
	})
	b.mu.Unlock()
	for _, deliver := range deliveries {
		deliver()
	}
}
