// Package writegate says whether this replica may write to users' objects.
package writegate

import (
	"context"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
)

// Verdict is the answer for one namespace.
type Verdict int

// The verdicts. Those that hold for every replica are given before NotLeader.
const (
	Allowed Verdict = iota
	DryRun
	NamespaceNotSelected
	NotLeader
)

// Gate combines --dry-run, --namespace-selector and leadership. It is safe for
// concurrent use.
type Gate struct {
	dryRun     bool
	selector   labels.Selector
	namespaces *watch.Cache[*metav1.ObjectMeta] // nil when all are selected
	leading    atomic.Bool
	listeners  []func(namespace string)
}

// NewGate returns a gate that is closed until SetLeading opens it. It uses
// client only when selector leaves some namespaces out.
func NewGate(client kubernetes.Interface, dryRun bool, selector labels.Selector) *Gate {
	g := &Gate{dryRun: dryRun, selector: selector}
	if selector.Empty() {
		return g
	}
	g.namespaces = watch.Builtin(client,
		func(string) typedcorev1.NamespaceInterface { return client.CoreV1().Namespaces() },
		func(n *corev1.Namespace) *metav1.ObjectMeta {
			return &metav1.ObjectMeta{Name: n.Name, ResourceVersion: n.ResourceVersion, Labels: n.Labels}
		},
		watch.Options[*metav1.ObjectMeta]{})
	g.namespaces.OnChange(func(before, after *metav1.ObjectMeta) {
		if after != nil && g.selects(before) != g.selects(after) {
			g.notify(after.Name)
		}
	})
	return g
}

// Run follows namespace labels until ctx ends.
func (g *Gate) Run(ctx context.Context) {
	if g.namespaces != nil {
		g.namespaces.Run(ctx)
	}
	<-ctx.Done()
}

// HasSynced reports whether Check knows every namespace.
func (g *Gate) HasSynced() bool { return g.namespaces == nil || g.namespaces.HasSynced() }

// OnChange registers a listener; call it before Run. The listener must not
// block, and is given the namespace whose verdict changed, or "" for all.
func (g *Gate) OnChange(listener func(namespace string)) {
	g.listeners = append(g.listeners, listener)
}

// SetLeading records whether this replica holds the Lease.
func (g *Gate) SetLeading(leading bool) {
	if g.leading.Swap(leading) != leading {
		g.notify(metav1.NamespaceAll)
	}
}

// Following reports whether this replica leaves the work to a leader. A dry run has none.
func (g *Gate) Following() bool { return !g.dryRun && !g.leading.Load() }

// Leading reports whether this replica may write Tidemark's own state.
func (g *Gate) Leading() bool { return !g.dryRun && g.leading.Load() }

// Check says whether objects in namespace may be written now.
func (g *Gate) Check(namespace string) Verdict {
	if g.dryRun {
		return DryRun
	}
	if g.namespaces != nil {
		if found, _ := g.namespaces.Get("", namespace); !g.selects(found) {
			return NamespaceNotSelected
		}
	}
	if !g.leading.Load() {
		return NotLeader
	}
	return Allowed
}

func (g *Gate) selects(namespace *metav1.ObjectMeta) bool {
	return namespace != nil && g.selector.Matches(labels.Set(namespace.Labels))
}

func (g *Gate) notify(namespace string) {
	for _, listener := range g.listeners {
		listener(namespace)
	}
}
