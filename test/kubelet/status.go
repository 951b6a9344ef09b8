package kubelet

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// advance sets the status that a bound pod should have now, and returns how
// much longer it stays Pending. A pod that a test has ended is left as it is.
func advance(pod *corev1.Pod, startupDelay time.Duration, now time.Time) time.Duration {
	status := &pod.Status
	if status.Phase == corev1.PodFailed || status.Phase == corev1.PodSucceeded {
		return 0
	}
	if status.StartTime == nil {
		status.StartTime = &metav1.Time{Time: now.Truncate(time.Second)}
	}
	untilStarted := max(0, status.StartTime.Add(startupDelay).Sub(now))
	if untilStarted == 0 {
		status.Phase = corev1.PodRunning
	}

	ready := corev1.ConditionFalse
	if status.Phase == corev1.PodRunning && pod.Annotations[UnreadyAnnotation] != "true" {
		ready = corev1.ConditionTrue
	}
	for _, kind := range []corev1.PodConditionType{corev1.ContainersReady, corev1.PodReady} {
		setCondition(status, corev1.PodCondition{Type: kind, Status: ready, LastTransitionTime: metav1.NewTime(now)})
	}
	return untilStarted
}

func setCondition(status *corev1.PodStatus, condition corev1.PodCondition) {
	i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == condition.Type })
	switch {
	case i < 0:
		status.Conditions = append(status.Conditions, condition)
	case status.Conditions[i].Status != condition.Status:
		status.Conditions[i] = condition
	}
}
