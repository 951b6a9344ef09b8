package placement

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
)

// Simulation is a cluster to which nodes and pods can be added. Nodes go by
// their index: those of the snapshot, then those added. It is for one goroutine.
type Simulation struct {
	namespaces map[string]labels.Set
	nodes      []simulatedNode
	// shapes are numbered, so that a rule is matched once for each, and not for each pod.
	shapes  []*Shape
	numbers map[*Shape]int32
	// bindings is append-only, so a Fit needs to read only what is new. repelling has the bindings of pods with anti-affinity.
	bindings, repelling []binding
}

type simulatedNode struct {
	*Node
	requested Resources
	ports     []hostPort
}

// binding is a number of pods of one shape that are bound to one node.
type binding struct {
	shape, node, count int32
	terminating        bool
}

// NewSimulation starts from a snapshot, which it leaves unchanged. Pending pods are not placed.
func NewSimulation(cluster *Cluster) *Simulation {
	groups := 0
	for _, node := range cluster.Nodes {
		groups += len(node.Pods)
	}
	s := &Simulation{namespaces: cluster.Namespaces, nodes: make([]simulatedNode, 0, len(cluster.Nodes)), bindings: make([]binding, 0, groups)}
	s.numbers = make(map[*Shape]int32, groups/8)
	for _, node := range cluster.Nodes {
		s.AddNode(node)
	}
	return s
}

// AddNode adds a node with its pods, and returns its index.
func (s *Simulation) AddNode(node *Node) int {
	index := len(s.nodes)
	s.nodes = append(s.nodes, simulatedNode{node, slices.Clone(node.requested), slices.Clip(node.ports)})
	for _, group := range node.Pods {
		s.record(group, index)
	}
	return index
}

// Place puts one pod on a node, whether or not it fits.
func (s *Simulation) Place(shape *Shape, node int) {
	s.nodes[node].take(shape, 1)
	s.record(Group{Shape: shape, Count: 1}, node)
}

func (s *Simulation) record(group Group, node int) {
	number, known := s.numbers[group.Shape]
	if !known {
		number = int32(len(s.shapes))
		s.shapes, s.numbers[group.Shape] = append(s.shapes, group.Shape), number
	}
	added := binding{number, int32(node), group.Count, group.Terminating}
	s.bindings = append(s.bindings, added)
	if len(group.Shape.antiAffinity) > 0 {
		s.repelling = append(s.repelling, added)
	}
}

func (n *simulatedNode) take(shape *Shape, count int32) {
	n.requested, n.ports = n.requested.add(shape.requests, count), append(n.ports, shape.ports...)
}
