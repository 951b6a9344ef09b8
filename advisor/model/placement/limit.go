package placement

import (
	corev1 "k8s.io/api/core/v1"
)

// Limit is the reason why a pod does not fit. It is empty if the pod fits.
type Limit string

// The values of a Recommendation's limitedBy.
const (
	NodeAffinity     Limit = "NodeAffinity"
	NodeCordoned     Limit = "NodeCordoned"
	NodeNotReady     Limit = "NodeNotReady"
	Taint            Limit = "Taint"
	CPU              Limit = "CPU"
	Memory           Limit = "Memory"
	EphemeralStorage Limit = "EphemeralStorage"
	ExtendedResource Limit = "ExtendedResource"
	PodSlots         Limit = "PodSlots"
	HostPort         Limit = "HostPort"
	PodAffinity      Limit = "PodAffinity"
	PodAntiAffinity  Limit = "PodAntiAffinity"
	TopologySpread   Limit = "TopologySpread"

	ResourceQuota Limit = "ResourceQuota"
	NoNodes       Limit = "NoNodes"
)

// checked is the order in which a node's limits are found.
var checked = []Limit{
	NodeAffinity, NodeCordoned, NodeNotReady, Taint, CPU, Memory, EphemeralStorage, ExtendedResource, PodSlots,
	HostPort, PodAffinity, PodAntiAffinity, TopologySpread,
}

// remoteness ranks how far a node is from taking the pod: 0 if it is eligible, 1 if it is
// tainted, cordoned or not ready, and 2 if the pod's node affinity excludes it.
func (l Limit) remoteness() int {
	switch l {
	case NodeAffinity:
		return 2
	case NodeCordoned, NodeNotReady, Taint:
		return 1
	default:
		return 0
	}
}

var resourceLimits = map[corev1.ResourceName]Limit{
	corev1.ResourceCPU: CPU, corev1.ResourceMemory: Memory, corev1.ResourceEphemeralStorage: EphemeralStorage, corev1.ResourcePods: PodSlots,
}

func shortOf(name corev1.ResourceName) Limit {
	if limit, named := resourceLimits[name]; named {
		return limit
	}
	return ExtendedResource
}

func taintLimit(taint corev1.Taint) Limit {
	switch taint.Key {
	case corev1.TaintNodeUnschedulable:
		return NodeCordoned
	case corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable:
		return NodeNotReady
	}
	return Taint
}
