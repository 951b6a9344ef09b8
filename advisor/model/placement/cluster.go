package placement

import (
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Cluster is a snapshot. It is shared, so nothing in it may be changed.
type Cluster struct {
	// Nodes are sorted by name.
	Nodes []*Node
	// Pending are the pods that wait for a node, in no order.
	Pending    []PendingPod
	Namespaces map[string]labels.Set
	// Quotas and LimitRanges are by namespace.
	Quotas      map[string][]*Quota
	LimitRanges map[string][]*LimitRange
	// Partial is true where the pods of some namespaces are not seen.
	Partial bool
}

// PendingPod is a pod that is neither bound nor being deleted.
type PendingPod struct {
	Name  string
	Shape *Shape
}

// Group is the pods of one shape on one node. Finished pods use no resources, and are in no Group.
type Group struct {
	Shape       *Shape
	Count       int32
	Terminating bool
}

// Node is a node with its pods.
type Node struct {
	Name                      string
	Labels                    labels.Set
	Created                   time.Time
	Ready, Cordoned, Deleting bool
	Allocatable               Resources
	// Pods are in no order. Set them with Holding.
	Pods []Group

	// taints are those that keep pods out.
	taints    []corev1.Taint
	requested Resources
	ports     []hostPort
}

// NewNode returns a node with no pods.
func NewNode(from *corev1.Node) *Node {
	node := &Node{
		Name: from.Name, Labels: from.Labels, Created: from.CreationTimestamp.Time,
		Cordoned: from.Spec.Unschedulable, Deleting: from.DeletionTimestamp != nil, Allocatable: resourcesOf(from.Status.Allocatable),
	}
	// The scheduler goes by the taints that the node controller is about to add for these states.
	keepOut := func(key string) {
		node.taints = append(node.taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
	}
	if node.Cordoned {
		keepOut(corev1.TaintNodeUnschedulable)
	}
	ready := corev1.ConditionFalse
	for _, condition := range from.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			ready = condition.Status
		}
	}
	switch ready {
	case corev1.ConditionTrue:
		node.Ready = true
	case corev1.ConditionFalse:
		keepOut(corev1.TaintNodeNotReady)
	case corev1.ConditionUnknown:
		keepOut(corev1.TaintNodeUnreachable)
	}
	for _, taint := range from.Spec.Taints {
		if taint.Effect != corev1.TaintEffectPreferNoSchedule {
			node.taints = append(node.taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect})
		}
	}
	return node
}

// Same reports whether two versions of a node differ in nothing but their pods.
func (n *Node) Same(other *Node) bool {
	return n.Created.Equal(other.Created) && n.Deleting == other.Deleting && n.Ready == other.Ready && n.Cordoned == other.Cordoned &&
		slices.Equal(n.taints, other.taints) && slices.Equal(n.Allocatable, other.Allocatable) && maps.Equal(n.Labels, other.Labels)
}

// Holding returns a copy of the node with these pods on it, and no others.
func (n *Node) Holding(pods []Group) *Node {
	node := *n
	node.Pods, node.requested, node.ports = pods, make(Resources, 0, 4), nil
	for _, group := range pods {
		node.requested, node.ports = node.requested.add(group.Shape.requests, group.Count), append(node.ports, group.Shape.ports...)
	}
	return &node
}

// Fresh returns a new node like this one, as it would be once ready: with its
// own name and the same daemon pods, and without temporary taints.
func (n *Node) Fresh(name string) *Node {
	node := Node{Name: name, Labels: labels.Merge(n.Labels, labels.Set{corev1.LabelHostname: name}), Ready: true, Allocatable: n.Allocatable}
	node.taints = slices.DeleteFunc(slices.Clone(n.taints), func(taint corev1.Taint) bool {
		return slices.ContainsFunc(temporaryTaints, func(prefix string) bool { return strings.HasPrefix(taint.Key, prefix) })
	})
	return node.Holding(slices.DeleteFunc(slices.Clone(n.Pods), func(group Group) bool { return !group.Shape.Daemon() || group.Terminating }))
}

var temporaryTaints = []string{
	"node.kubernetes.io/", "node.cloudprovider.kubernetes.io/",
	"ToBeDeletedByClusterAutoscaler", "startup-taint.cluster-autoscaler.kubernetes.io/", "status-taint.cluster-autoscaler.kubernetes.io/",
	"karpenter.sh/disrupt", "karpenter.sh/unregistered",
}
