package report

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

// Recall reads the history back from a stored status, Tidemark's or that of
// Datadog's controller. Idleness is not stored: nobody saw the metrics meanwhile.
func Recall(status *wpav1alpha1.Status, now time.Time) decision.History {
	// Stored times are cut to the second. Taking its end never shortens a window,
	// and stopping at now keeps another machine's clock from stretching one.
	restore := func(stored time.Time) time.Time {
		if stored.IsZero() {
			return stored
		}
		return decision.Earlier(stored.Add(time.Second-time.Nanosecond), now)
	}
	trueSince := func(kind wpav1alpha1.ConditionType) time.Time {
		if !isTrue(status, kind) {
			return time.Time{}
		}
		return restore(find(status, kind).LastTransitionTime.Time)
	}
	history := decision.History{
		AboveSince: trueSince(aboveHighWatermark), BelowSince: trueSince(belowLowWatermark),
		FailingSince: trueSince(metricFailing), ScaledToZero: isTrue(status, scaledToZero),
	}
	if status.LastScaleTime != nil {
		history.LastScale = restore(status.LastScaleTime.Time)
	}
	return history
}

// Baseline returns the last replica count that Tidemark recorded in a status. A target found
// at another count was scaled after that status was written.
func Baseline(status *wpav1alpha1.Status) (replicas int32, ok bool) {
	// Datadog's controller never sets observedGeneration.
	return status.DesiredReplicas, status.ObservedGeneration != nil && !isTrue(status, dryRun)
}

func find(status *wpav1alpha1.Status, kind wpav1alpha1.ConditionType) wpav1alpha1.Condition {
	for _, condition := range status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return wpav1alpha1.Condition{}
}

func isTrue(status *wpav1alpha1.Status, kind wpav1alpha1.ConditionType) bool {
	return find(status, kind).Status == corev1.ConditionTrue
}
