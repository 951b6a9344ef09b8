package nodecount

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
)

// These bound the simulation. Once any is used up, the remaining pods are estimated. The first two
// are the largest cluster that Kubernetes supports.
const (
	podBudget   = 150_000
	nodeBudget  = 5_000
	checkBudget = 5_000_000
)

// packing puts pods on as few of a group's nodes as first fit can.
type packing struct {
	members
	cluster    *placement.Cluster
	simulation *placement.Simulation
	// otherTemplates are those of other groups.
	templates, otherTemplates []*nodeTemplate

	// inUse are the nodes that are needed so far, new ones included, and spare the idle ones that are not.
	inUse, spare []int
	// added are the group's new nodes, and addedOutside those of other groups.
	added, addedOutside, placed, checks int64
	// estimated is how many more new nodes the pods beyond the budget would fill.
	estimated float64
	// refused has, for each node, the smallest request that did not fit on it, or 0.
	refused []request
}

type request struct{ milliCPU, memory int64 }

// outcome is where one demand's pods went. The rest went outside the group.
type outcome struct {
	demand
	inGroup, onNewNodes int64
	// onOtherGroups went on new nodes of other groups.
	onOtherGroups int64
	// unplaced pods do not fit even on a new node, and limit says why.
	unplaced int64
	limit    placement.Limit
}

func newPacking(m members, seen Observation) *packing {
	started := *seen.Cluster
	started.Nodes = m.nodes
	return &packing{
		members: m, cluster: seen.Cluster, simulation: placement.NewSimulation(&started),
		templates: templatesOf(m.at(m.busy, m.idle, m.unavailable)), otherTemplates: templatesOf(m.ofOtherGroups(seen.Groups)),
		inUse: slices.Clone(m.busy), spare: slices.Clone(m.idle), refused: make([]request, len(m.nodes)+nodeBudget),
	}
}

// needed counts every present node once a new one is wanted, as ECS does. An
// idle node that the pods cannot use would otherwise hide the need for a new one.
func (p *packing) needed() int64 {
	if more := p.added + wholeNodes(p.estimated); more > 0 {
		return p.present() + more
	}
	return int64(len(p.inUse))
}

func (p *packing) overBudget() bool {
	return p.placed >= podBudget || p.added+p.addedOutside >= nodeBudget || p.checks >= checkBudget
}

// otherGroupAdmits reports whether a new node of another group could run a pod.
func (p *packing) otherGroupAdmits(shape *placement.Shape) bool {
	otherTemplate, _ := firstPassing(p.otherTemplates, p.simulation.Fit(shape).Admits)
	return otherTemplate != nil
}

// packAll gives pods with affinity a second try, as the pods that they must join may have been placed after them.
func (p *packing) packAll(demands []demand) []outcome {
	outcomes := make([]outcome, len(demands))
	for i, d := range demands {
		outcomes[i] = outcome{demand: d, unplaced: d.pods}
		p.pack(&outcomes[i])
	}
	for i := range outcomes {
		if outcomes[i].limit == placement.PodAffinity {
			p.pack(&outcomes[i])
		}
	}
	return outcomes
}

// pack prefers the nodes in use, then the group's idle ones, then any outside
// it, and only then a new one. Were the outside to come before idle nodes, two
// groups could each count on the other's and both advise removing their own.
func (p *packing) pack(o *outcome) {
	o.limit = ""
	t := &packer{packing: p, outcome: o, fit: p.simulation.Fit(o.shape), firstOpened: len(p.nodes) + int(p.added+p.addedOutside)}
	t.asks = request{o.shape.Requests().Of(corev1.ResourceCPU), o.shape.Requests().Of(corev1.ResourceMemory)}
	if !p.overBudget() {
		t.open, t.openSpare, t.openOutside = slices.Clone(p.inUse), slices.Clone(p.spare), slices.Clone(p.outside)
	}
	for o.unplaced > 0 && o.limit == "" {
		switch {
		case p.overBudget():
			t.estimate()
		case t.sweep(&t.open, true), t.takeSpare(), t.sweep(&t.openOutside, false):
		case !p.overBudget():
			t.addNode()
		}
	}
}
