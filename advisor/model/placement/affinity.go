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

// matches reports whether this term, which belongs to owner, selects other.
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

// neighbours tracks the domains that a shape's pod affinity allows, and those that anti-affinity bars.
// Unlike spread, it counts pods that are terminating.
type neighbours struct {
	shape      *Shape
	namespaces map[string]labels.Set

	wanted, barred sets.Set[domain]
	barredKeys     []string
	// selfAffine lets the first pod go anywhere, or a group that wants to be together could never start.
	selfAffine bool
}

func newNeighbours(shape *Shape, namespaces map[string]labels.Set) neighbours {
	n := neighbours{shape: shape, namespaces: namespaces, wanted: sets.Set[domain]{}, barred: sets.Set[domain]{}}
	n.selfAffine = n.hasAffinityTo(shape)
	return n
}

// hasAffinityTo reports whether other satisfies the shape's affinity. One pod must match every term.
func (n *neighbours) hasAffinityTo(other *Shape) bool {
	for i := range n.shape.affinity {
		if !n.shape.affinity[i].matches(n.shape, other, n.namespaces) {
			return false
		}
	}
	return len(n.shape.affinity) > 0
}

func (n *neighbours) hasAntiAffinityTo(other *Shape) bool {
	return slices.ContainsFunc(n.shape.antiAffinity, func(t term) bool { return t.matches(n.shape, other, n.namespaces) })
}

// applyOwnTerms applies the shape's terms to a pod on a node.
func (n *neighbours) applyOwnTerms(other *Shape, node labels.Set) {
	if n.hasAffinityTo(other) {
		for _, term := range n.shape.affinity {
			if value, has := node[term.key]; has {
				n.wanted.Insert(domain{term.key, value})
			}
		}
	}
	n.repel(n.shape, other, node)
}

// applyTheirTerms applies the anti-affinity of a pod on a node to the shape, and reports whether any term selects the shape.
func (n *neighbours) applyTheirTerms(other *Shape, node labels.Set) bool {
	return n.repel(other, n.shape, node)
}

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

// first is true while pods with affinity to each other have none placed, so that the next one decides where the rest can go.
func (n *neighbours) first() bool { return n.selfAffine && len(n.wanted) == 0 }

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
