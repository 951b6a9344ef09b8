// Package nodes keeps what placement needs of a cluster: its nodes, the
// pods on them, and its namespaces and quotas.
package nodes

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
)

// ErrOff is Snapshot's error in a process that does no placement.
var ErrOff = errors.New("placement is turned off by --placement=false")

// Inventory is safe for concurrent use.
type Inventory struct {
	sources   []*source // none when off
	partial   bool
	listeners []func()

	mu sync.Mutex
	// hosts has the nodes that exist, and those that only a pod names.
	hosts   map[string]*host
	pending map[types.NamespacedName]*placement.Shape
	// Snapshots share these until they change, so each change after a snapshot copies first.
	namespaces  sharedMap[labels.Set]
	quotas      sharedMap[[]*placement.Quota]
	limitRanges sharedMap[[]*placement.LimitRange]
	// snapshot is nil after a change.
	snapshot *Snapshot
}

// Off returns an inventory that watches and keeps nothing.
func Off() *Inventory { return &Inventory{} }

// New returns an inventory of the pods of the given namespaces, or all for
// none. It watches no pods itself: tell it of them with PodChanged.
func New(kube kubernetes.Interface, namespaces []string) *Inventory {
	v := &Inventory{partial: len(namespaces) > 0, hosts: map[string]*host{}, pending: map[types.NamespacedName]*placement.Shape{}}
	v.sources = []*source{v.watchNodes(kube), v.watchNamespaces(kube), v.watchQuotas(kube, namespaces), v.watchLimitRanges(kube, namespaces)}
	return v
}

// Enabled is false for an inventory that is Off.
func (v *Inventory) Enabled() bool { return len(v.sources) > 0 }

// OnChange registers a listener for whatever alters the snapshot, which a node's
// heartbeat or a pod's readiness does not. It must not block. Call it before Run.
func (v *Inventory) OnChange(listener func()) { v.listeners = append(v.listeners, listener) }

// Run keeps the inventory current until ctx ends.
func (v *Inventory) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, source := range v.sources {
		running.Go(func() { source.run(ctx) })
	}
	running.Wait()
}

// HasSynced reports whether each watch has its first list, or has been refused it.
// So a start waits for the nodes, or it could scale past a cap, but not for missing RBAC.
func (v *Inventory) HasSynced() bool {
	return !slices.ContainsFunc(v.sources, func(s *source) bool { return errors.Is(s.problem(), errListing) })
}

// Snapshot returns the cluster as it is, or says why it cannot. It returns the
// same one until something changes, and then rebuilds only the nodes that did.
func (v *Inventory) Snapshot() (*Snapshot, error) {
	if !v.Enabled() {
		return nil, ErrOff
	}
	for _, source := range v.sources {
		if err := source.problem(); err != nil {
			return nil, err
		}
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.snapshot == nil {
		v.snapshot = &Snapshot{Cluster: v.cluster()}
	}
	return v.snapshot, nil
}

// Outdated reports whether anything has changed since a snapshot was taken.
func (v *Inventory) Outdated(snapshot *Snapshot) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.snapshot != snapshot
}

func (v *Inventory) cluster() *placement.Cluster {
	cluster := &placement.Cluster{
		Nodes: make([]*placement.Node, 0, len(v.hosts)), Pending: make([]placement.PendingPod, 0, len(v.pending)),
		Namespaces: v.namespaces.share(), Quotas: v.quotas.share(), LimitRanges: v.limitRanges.share(), Partial: v.partial,
	}
	for _, host := range v.hosts {
		if host.bare != nil {
			cluster.Nodes = append(cluster.Nodes, host.node())
		}
	}
	slices.SortFunc(cluster.Nodes, func(a, b *placement.Node) int { return cmp.Compare(a.Name, b.Name) })
	for name, shape := range v.pending {
		cluster.Pending = append(cluster.Pending, placement.PendingPod{Name: name.Name, Shape: shape})
	}
	return cluster
}

// change applies an edit, and then tells the listeners.
func (v *Inventory) change(edit func()) {
	v.mu.Lock()
	edit()
	v.snapshot = nil
	v.mu.Unlock()
	for _, listener := range v.listeners {
		listener()
	}
}

// sharedMap is copied on the first write after each share.
type sharedMap[V any] struct {
	entries map[string]V
	shared  bool
}

func (m *sharedMap[V]) share() map[string]V {
	m.shared = true
	return m.entries
}

func (m *sharedMap[V]) set(key string, value V, present bool) {
	if m.shared || m.entries == nil {
		copied := make(map[string]V, len(m.entries))
		maps.Copy(copied, m.entries)
		m.entries, m.shared = copied, false
	}
	if present {
		m.entries[key] = value
	} else {
		delete(m.entries, key)
	}
}
