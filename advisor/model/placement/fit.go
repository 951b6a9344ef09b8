package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulinghelper "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"
)

// Fit checks one shape against the nodes of a simulation, and follows its changes.
type Fit struct {
	simulation *Simulation
	shape      *Shape
	neighbours neighbours
	skews      []*skew
	relations  []relation // by shape number
	// indifferent marks the shapes, by number, whose anti-affinity is known not to select this one.
	indifferent []bool

	// How many entries of the simulation's lists this Fit has read.
	nodes, bindings, repelling int
	// probe is reused, to save allocating a Node for each match.
	probe corev1.Node
}

// Fit returns the checker for a shape. Its first check reads every pod if the
// shape has affinity or spread, and later ones only what was added since.
func (s *Simulation) Fit(shape *Shape) *Fit {
	f := &Fit{simulation: s, shape: shape, neighbours: newNeighbours(shape, s.namespaces)}
	for i := range shape.spread {
		f.skews = append(f.skews, newSkew(&shape.spread[i], shape))
	}
	return f
}

// Check returns what keeps one more pod off a node, or "" if it fits.
func (f *Fit) Check(node int) Limit {
	f.catchUp()
	if room, limit := f.room(node); room == 0 {
		return limit
	}
	if limit := f.neighbours.check(f.simulation.nodes[node].Labels); limit != "" {
		return limit
	}
	if !f.spreadAllows(node) {
		return TopologySpread
	}
	return ""
}

// Suits is Check for a node that held only its daemon pods, leaving aside the
// rules about other pods. The node need not be in the simulation.
func (f *Fit) Suits(node *Node) Limit {
	emptied := simulatedNode{Node: node}
	for _, group := range node.Pods {
		if group.Shape.Daemon() && !group.Terminating {
			emptied.take(group.Shape, group.Count)
		}
	}
	if room, limit := f.roomOn(&emptied); room == 0 {
		return limit
	}
	return ""
}

func (f *Fit) room(node int) (int64, Limit) { return f.roomOn(&f.simulation.nodes[node]) }

// roomOn returns how many pods a node could take by itself, and what keeps out one more.
func (f *Fit) roomOn(node *simulatedNode) (int64, Limit) {
	if !f.selects(node.Node) {
		return 0, NodeAffinity
	}
	if taint, found := f.untolerated(node.Node); found {
		return 0, taintLimit(taint)
	}
	room, scarcest := f.shape.requests.copies(node.Allocatable, node.requested)
	if room == 0 || len(f.shape.ports) == 0 {
		return room, shortOf(scarcest)
	}
	for _, port := range f.shape.ports {
		if slices.ContainsFunc(node.ports, port.clashes) {
			return 0, HostPort
		}
	}
	return 1, HostPort
}

func (f *Fit) selects(node *Node) bool {
	f.probe.Name, f.probe.Labels = node.Name, node.Labels
	matches, _ := f.shape.nodes.Match(&f.probe) // the scheduler too takes a malformed term for no match
	return matches
}

func (f *Fit) untolerated(node *Node) (corev1.Taint, bool) {
	// Only a cluster that compares numbers admits a toleration that does.
	const comparisons = true
	return schedulinghelper.FindMatchingUntoleratedTaint(klog.Logger{}, node.taints, f.shape.tolerations, nil, comparisons)
}

func (f *Fit) spreadAllows(node int) bool {
	for _, skew := range f.skews {
		if !skew.allows(node) {
			return false
		}
	}
	return true
}

func (f *Fit) catchUp() {
	s := f.simulation
	for ; len(f.skews) > 0 && f.nodes < len(s.nodes); f.nodes++ {
		f.addToSkews(s.nodes[f.nodes].Node)
	}
	if f.repelling < len(s.repelling) {
		f.readRepelling()
	}
	if len(f.skews)+len(f.shape.affinity)+len(f.shape.antiAffinity) > 0 && f.bindings < len(s.bindings) {
		f.readBindings()
	}
}

func (f *Fit) readRepelling() {
	s := f.simulation
	f.indifferent = append(f.indifferent, make([]bool, len(s.shapes)-len(f.indifferent))...)
	for _, added := range s.repelling[f.repelling:] {
		if !f.indifferent[added.shape] {
			f.indifferent[added.shape] = !f.neighbours.applyTheirTerms(s.shapes[added.shape], s.nodes[added.node].Labels)
		}
	}
	f.repelling = len(s.repelling)
}

// relation says whether the Fit's affinity, anti-affinity and spread constraints select another shape.
type relation struct{ affine, antiAffine, counted bool }

func (f *Fit) readBindings() {
	s := f.simulation
	for _, other := range s.shapes[len(f.relations):] {
		f.relations = append(f.relations, relation{
			affine: f.neighbours.hasAffinityTo(other), antiAffine: f.neighbours.hasAntiAffinityTo(other),
			counted: other.Namespace == f.shape.Namespace && slices.ContainsFunc(f.skews, func(s *skew) bool { return s.counts(other) }),
		})
	}
	lastAffine := int32(outside) // a node's pods are adjacent in the list
	for _, added := range s.bindings[f.bindings:] {
		related, other := f.relations[added.shape], s.shapes[added.shape]
		if related.antiAffine || (related.affine && added.node != lastAffine) {
			f.neighbours.applyOwnTerms(other, s.nodes[added.node].Labels)
		}
		if related.affine {
			lastAffine = added.node
		}
		if !related.counted || added.terminating {
			continue
		}
		for _, skew := range f.skews {
			if skew.counts(other) {
				skew.add(int(added.node), added.count)
			}
		}
	}
	f.bindings = len(s.bindings)
}

// addToSkews leaves a node out of every constraint if it lacks the key of any.
func (f *Fit) addToSkews(node *Node) {
	labelled := !slices.ContainsFunc(f.skews, func(s *skew) bool { return !node.Labels.Has(s.key) })
	selected := labelled && f.selects(node)
	_, tainted := f.untolerated(node)
	for _, skew := range f.skews {
		skew.addNode(node.Labels[skew.key], labelled && (selected || !skew.honoursAffinity) && (!tainted || !skew.honoursTaints))
	}
}
