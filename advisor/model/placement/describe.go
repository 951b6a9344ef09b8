package placement

import (
	"fmt"
	"strings"
)

// predicate says what is the matter with a node, or with several.
type predicate struct{ one, several, rest string }

var predicates = map[Limit]predicate{
	NodeAffinity:     {"does", "do", "not match the pod's nodeSelector or node affinity"},
	NodeCordoned:     {"is", "are", "cordoned"},
	NodeNotReady:     {"is", "are", "not ready"},
	Taint:            {"has", "have", "a taint that the pod does not tolerate"},
	CPU:              {"lacks", "lack", "CPU"},
	Memory:           {"lacks", "lack", "memory"},
	EphemeralStorage: {"lacks", "lack", "ephemeral storage"},
	ExtendedResource: {"lacks", "lack", "an extended resource that the pod requests"},
	PodSlots:         {"has", "have", "reached the kubelet's limit on pods"},
	HostPort:         {"has", "have", "the pod's host port in use"},
	PodAffinity:      {"does", "do", "not meet the pod's affinity to other pods"},
	PodAntiAffinity:  {"is", "are", "ruled out by pod anti-affinity"},
	TopologySpread:   {"is", "are", "ruled out by a topology spread constraint"},
}

// OfOneNode completes "the node …" with the reason why a pod does not fit on it.
func (l Limit) OfOneNode() string { return predicates[l].one + " " + predicates[l].rest }

func (l Limit) ofNodes(count int) string {
	if count == 1 {
		return l.OfOneNode()
	}
	return predicates[l].several + " " + predicates[l].rest
}

// describeObstacles gives "all 11 nodes lack CPU", or "of 11 nodes, 8 lack CPU and 3 are cordoned".
func describeObstacles(limits []Limit, nodes map[Limit]int, total int) string {
	switch {
	case total == 1:
		return "the only node " + limits[0].OfOneNode()
	case len(limits) == 1:
		return fmt.Sprintf("all %d nodes %s", total, limits[0].ofNodes(total))
	}
	parts := make([]string, len(limits))
	for i, limit := range limits {
		parts[i] = fmt.Sprintf("%d %s", nodes[limit], limit.ofNodes(nodes[limit]))
	}
	last := len(parts) - 1
	return fmt.Sprintf("of %d nodes, %s and %s", total, strings.Join(parts[:last], ", "), parts[last])
}

func replicas(count int32) string {
	if count == 1 {
		return "1 replica"
	}
	return fmt.Sprintf("%d replicas", count)
}
