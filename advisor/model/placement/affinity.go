package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
)

// term is a required pod affinity or anti-affinity term.
type term struct {
	key        string
	pods       labels.Selector
	namespaces []string
	// namespaceSelector is nil for none.
	namespaceSelector labels.Selector
}

func compileTerms(from []corev1.PodAffinityTerm) (terms []term) {
	for _, written := range from {
		compiled := term{key: written.TopologyKey, pods: selectorOf(written.LabelSelector), namespaces: written.Namespaces}
		if written.NamespaceSelector != nil {
			compiled.namespaceSelector = selectorOf(written.NamespaceSelector)
		}
		terms = append(terms, compiled)
	}
	return terms
}

func selectorOf(written *metav1.LabelSelector) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(written)
	if err != nil { // the API server refuses these
		return labels.Nothing()
	}
	return selector
}

// matches reports whether a term of owner's is about other.
func (t *term) matches(owner, other *Shape, namespaces map[string]labels.Set) bool {
	switch {
	case len(t.namespaces) == 0 && t.namespaceSelector == nil:
		return other.Namespace == owner.Namespace && t.pods.Matches(other.Labels)
	case slices.Contains(t.namespaces, other.Namespace):
		return t.pods.Matches(other.Labels)
	}
	return t.namespaceSelector != nil && t.pods.Matches(other.Labels) && t.namespaceSelector.Matches(namespaces[other.Namespace])
}

// domain is the nodes that share a label.
type domain struct{ key, value string }

// neighbours knows where other pods draw a shape, and where they keep it out.
// Unlike spread, it counts pods that are terminating.
type neighbours struct {
	shape      *Shape
	namespaces map[string]labels.Set

	wanted, barred sets.Set[domain]
	barredKeys     []string
	// drawnToItself lets the first pod go anywhere, or a group that wants to be together could never start.
	drawnToItself bool
}

func newNeighbours(shape *Shape, namespaces map[string]labels.Set) neighbours {
	n := neighbours{shape: shape, namespaces: namespaces, wanted: sets.Set[domain]{}, barred: sets.Set[domain]{}}
	n.drawnToItself = n.drawnTo(shape)
	return n
}

// drawnTo takes one pod that matches every term, not one pod for each.
func (n *neighbours) drawnTo(other *Shape) bool {
	for i := range n.shape.affinity {
		if !n.shape.affinity[i].matches(n.shape, other, n.namespaces) {
			return false
		}
	}
	return len(n.shape.affinity) > 0
}

func (n *neighbours) repelledBy(other *Shape) bool {
	return slices.ContainsFunc(n.shape.antiAffinity, func(t term) bool { return t.matches(n.shape, other, n.namespaces) })
}

// notice applies the shape's terms to a pod on a node.
func (n *neighbours) notice(other *Shape, node labels.Set) {
	if n.drawnTo(other) {
		for _, term := range n.shape.affinity {
			if value, has := node[term.key]; has {
				n.wanted.Insert(domain{term.key, value})
			}
		}
	}
	n.repel(n.shape, other, node)
}

// heed applies the anti-affinity of a pod on a node to the shape, and reports whether any of it is about the shape.
func (n *neighbours) heed(other *Shape, node labels.Set) bool { return n.repel(other, n.shape, node) }

func (n *neighbours) repel(owner, other *Shape, node labels.Set) (matched bool) {
	for i := range owner.antiAffinity {
		term := &owner.antiAffinity[i]
		if !term.matches(owner, other, n.namespaces) {
			continue
		}
		matched = true
		if value, has := node[term.key]; has {
			n.barred.Insert(domain{term.key, value})
			if !slices.Contains(n.barredKeys, term.key) {
				n.barredKeys = append(n.barredKeys, term.key)
			}
		}
	}
	return matched
}

// first is true while the next pod's node would settle where the rest can go.
func (n *neighbours) first() bool { return n.drawnToItself && len(n.wanted) == 0 }

// check keeps the shape off a node that lacks an affinity's key, but not an anti-affinity's.
func (n *neighbours) check(node labels.Set) Limit {
	for i := range n.shape.affinity {
		key := n.shape.affinity[i].key
		if value, has := node[key]; !has || (!n.first() && !n.wanted.Has(domain{key, value})) {
			return PodAffinity
		}
	}
	for _, key := range n.barredKeys {
		if value, has := node[key]; has && n.barred.Has(domain{key, value}) {
			return PodAntiAffinity
		}
	}
	return ""
}
