package workload

import (
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/nodes"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
)

// Pod is what is kept of a pod. There may be 100,000, so all that siblings have in common is shared.
type Pod struct {
	// Object is blank. A watch needs the interface, but reads only the three
	// methods below, and an ObjectMeta is larger than all the rest together.
	metav1.Object
	Name   string
	Labels labels.Set
	podFacts
	podSize

	version string
	node    unique.Handle[string]
}

// podFacts are what decisions depend on.
type podFacts struct {
	State   decision.PodState
	Started time.Time
	shape   *placement.Shape
	owner   unique.Handle[owner]
	// deletionCost is the annotation as written; empty without one.
	deletionCost unique.Handle[string]
}

var blank = &metav1.ObjectMeta{}

// GetName implements metav1.Object.
func (p *Pod) GetName() string { return p.Name }

// GetNamespace implements metav1.Object.
func (p *Pod) GetNamespace() string { return p.shape.Namespace }

// GetResourceVersion implements metav1.Object.
func (p *Pod) GetResourceVersion() string { return p.version }

func trimPod(pod *corev1.Pod, shapes *placement.Shapes) *Pod {
	shape := shapes.OfPod(pod)
	kept := &Pod{Object: blank, Name: pod.Name, Labels: shape.Labels, version: pod.ResourceVersion, node: unique.Make(pod.Spec.NodeName), podFacts: podFacts{
		State: decision.PodState{Phase: unique.Make(pod.Status.Phase).Value(), Terminating: pod.DeletionTimestamp != nil},
		shape: shape, owner: unique.Make(ownerOf(&pod.ObjectMeta)), deletionCost: unique.Make(pod.Annotations[corev1.PodDeletionCost]),
	}}
	kept.podSize = sizeOf(pod)
	if pod.Status.StartTime != nil {
		kept.Started = pod.Status.StartTime.Time
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			kept.State.Ready, kept.State.ReadyChanged = condition.Status == corev1.ConditionTrue, condition.LastTransitionTime.Time
		}
	}
	return kept
}

// forPlacement returns the pod's node and shape. p may be nil.
func (p *Pod) forPlacement() nodes.Pod {
	if p == nil || p.State.Finished() {
		return nodes.Pod{}
	}
	return nodes.Pod{Name: p.Name, Shape: p.shape, Node: p.node.Value(), Terminating: p.State.Terminating}
}
