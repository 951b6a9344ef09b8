package workload

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/decision"
	"github.com/tidemark-autoscaler/tidemark/internal/watch"
)

// Pod is what is kept of a pod.
type Pod struct {
	metav1.ObjectMeta // identity and labels
	podFacts
}

type podFacts struct {
	State   decision.PodState
	Started time.Time
	owner   owner
	// deletionCost is the annotation as written; empty without one.
	deletionCost string
}

func trimPod(pod *corev1.Pod) *Pod {
	kept := &Pod{ObjectMeta: watch.Identity(pod), podFacts: podFacts{
		State: decision.PodState{Phase: pod.Status.Phase, Terminating: pod.DeletionTimestamp != nil},
		owner: ownerOf(&pod.ObjectMeta), deletionCost: pod.Annotations[corev1.PodDeletionCost],
	}}
	kept.Labels = pod.Labels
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
