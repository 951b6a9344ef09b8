package report

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

// Event is a Kubernetes event about a WPA.
type Event struct {
	Type, Reason, Message string
}

// ScalingEvent tells of a scale, with every step that led to it.
func (r *Report) ScalingEvent() Event {
	verb := "Scaled"
	if r.Spec.DryRun {
		verb = "Dry run: would scale"
	}
	var causes []string
	for _, step := range decision.Fold(r.recommendationSteps()) {
		causes = append(causes, step.Message)
	}
	return Event{corev1.EventTypeNormal, "Scaling", fmt.Sprintf("%s %s %s from %d to %d: %s",
		verb, r.Target.Kind, r.Target.Name, r.Decision.Current, r.Decision.Recommended, strings.Join(causes, "; "))}
}

// Warnings tells of each trouble that one status has and the one before had not.
func Warnings(before, after *wpav1alpha1.Status) []Event {
	var events []Event
	for _, condition := range after.Conditions {
		trouble := strings.HasPrefix(condition.Reason, "Failed") ||
			(condition.Status == corev1.ConditionTrue && (condition.Type == scalingBlocked || condition.Type == specWarning))
		repeated := len(events) > 0 && events[len(events)-1].Reason == condition.Reason
		if trouble && !repeated && find(before, condition.Type).Reason != condition.Reason {
			events = append(events, Event{corev1.EventTypeWarning, condition.Reason, condition.Message})
		}
	}
	return events
}
