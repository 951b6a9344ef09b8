package nodes

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
)

// Pod is a pod's shape and its node. It is zero for one that does not exist, or has finished.
type Pod struct {
	Name  string
	Shape *placement.Shape
	// Node is empty until the pod is bound.
	Node        string
	Terminating bool
}

// host is all that is known under a node's name. Its pods are only counted, so each costs a few bytes.
type host struct {
	// bare is the node without its pods, or nil while there is none of this name.
	bare *placement.Node
	pods []placement.Group
	// places are the indexes in pods, which is a slice so that a snapshot can copy it whole.
	places map[resident]int32
	// built is the two together, or nil after a change.
	built *placement.Node
}

type resident struct {
	shape       *placement.Shape
	terminating bool
}

func (h *host) node() *placement.Node {
	if h.built == nil {
		h.built = h.bare.Holding(slices.Clone(h.pods))
	}
	return h.built
}

func (h *host) count(key resident, change int32) {
	place, known := h.places[key]
	if !known {
		place = int32(len(h.pods))
		h.pods, h.places[key] = append(h.pods, placement.Group{Shape: key.shape, Terminating: key.terminating}), place
	}
	if h.pods[place].Count += change; h.pods[place].Count > 0 {
		return
	}
	end := len(h.pods) - 1
	last := h.pods[end]
	h.pods[place], h.places[resident{last.Shape, last.Terminating}] = last, place
	h.pods = slices.Delete(h.pods, end, end+1)
	delete(h.places, key)
}

// PodChanged files a change to one pod, in constant time.
func (v *Inventory) PodChanged(before, after Pod) {
	if before == after || !v.Enabled() {
		return
	}
	v.change(func() {
		v.count(before, -1)
		v.count(after, +1)
	})
}

func (v *Inventory) count(pod Pod, change int32) {
	switch {
	case pod.Shape == nil:
	case pod.Node != "":
		v.editHost(pod.Node, func(h *host) { h.count(resident{pod.Shape, pod.Terminating}, change) })
	case change > 0 && !pod.Terminating:
		v.pending[types.NamespacedName{Namespace: pod.Shape.Namespace, Name: pod.Name}] = pod.Shape
	default:
		delete(v.pending, types.NamespacedName{Namespace: pod.Shape.Namespace, Name: pod.Name})
	}
}

func (v *Inventory) editHost(name string, edit func(*host)) {
	edited := v.hosts[name]
	if edited == nil {
		edited = &host{places: map[resident]int32{}}
		v.hosts[name] = edited
	}
	edit(edited)
	if edited.built = nil; edited.bare == nil && len(edited.pods) == 0 {
		delete(v.hosts, name)
	}
}
