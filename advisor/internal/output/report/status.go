package report

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

// scaleShownFor is how long status goes on showing a scale. Its own write triggers
// the next decision, which would otherwise replace it within milliseconds.
const scaleShownFor = 15 * time.Second

// Status renders the WPA's status, given the one before it.
func (r *Report) Status(previous *wpav1alpha1.Status) wpav1alpha1.Status {
	status := wpav1alpha1.Status{
		ObservedGeneration: new(r.Meta.Generation),
		ScalingEventsCount: r.Totals.Scales,
		CurrentReplicas:    previous.CurrentReplicas,
		DesiredReplicas:    previous.DesiredReplicas,
		Conditions:         r.conditions(previous),
	}
	if !r.History.LastScale.IsZero() {
		status.LastScaleTime = new(stamp(r.History.LastScale))
	}
	if r.decided() {
		status.CurrentReplicas, status.DesiredReplicas = r.Decision.Current, r.desired(previous)
		status.CurrentMetrics = r.currentMetrics()
	}
	// Of conditions that changed together, the first matters most.
	latest := slices.MaxFunc(status.Conditions, func(a, b wpav1alpha1.Condition) int {
		return a.LastTransitionTime.Compare(b.LastTransitionTime.Time)
	})
	status.LastConditionType, status.LastConditionState = string(latest.Type), string(latest.Status)
	return status
}

func (r *Report) desired(previous *wpav1alpha1.Status) int32 {
	decided := &r.Decision
	switch {
	case r.Spec.DryRun && decided.Recommended == decided.Current && previous.CurrentReplicas == decided.Current && r.showsLastScale():
		return previous.DesiredReplicas
	case r.Spec.DryRun || r.Scaled:
		return decided.Recommended
	}
	return decided.Current
}

func (r *Report) showsLastScale() bool { return r.Now.Before(r.History.LastScale.Add(scaleShownFor)) }

// StatusChanges is when the status would next differ by the clock alone, or zero.
func (r *Report) StatusChanges() time.Time {
	if r.showsLastScale() {
		return decision.Earlier(r.Decision.Recheck, r.History.LastScale.Add(scaleShownFor))
	}
	return r.Decision.Recheck
}

func (r *Report) currentMetrics() []wpav1alpha1.MetricStatus {
	var statuses []wpav1alpha1.MetricStatus
	for i, metric := range r.Policy.Metrics {
		value, known := r.value(i)
		if !known {
			continue
		}
		status := wpav1alpha1.MetricStatus{Type: wpav1alpha1.ExternalMetricSourceType}
		switch metric.Source {
		case decision.Resource:
			status.Type = wpav1alpha1.ResourceMetricSourceType
			status.Resource = &wpav1alpha1.ResourceMetricStatus{Name: corev1.ResourceName(metric.Name), CurrentAverageValue: quantity(value)}
		case decision.External:
			status.External = &wpav1alpha1.ExternalMetricStatus{
				MetricName: metric.Name, MetricSelector: r.Spec.Metrics[i].External.MetricSelector, CurrentValue: quantity(value),
			}
		case decision.Recommender:
			status.External = &wpav1alpha1.ExternalMetricStatus{MetricName: metric.Name, CurrentValue: quantity(value)}
		}
		statuses = append(statuses, status)
	}
	return statuses
}

// stamp drops what the API server would: everything under a second.
func stamp(moment time.Time) metav1.Time { return metav1.NewTime(moment.Truncate(time.Second)) }

// SameState reports whether two statuses differ at most in values and wording.
func SameState(a, b *wpav1alpha1.Status) bool {
	return ptr.Equal(a.ObservedGeneration, b.ObservedGeneration) && a.LastScaleTime.Equal(b.LastScaleTime) &&
		a.ScalingEventsCount == b.ScalingEventsCount &&
		a.CurrentReplicas == b.CurrentReplicas && a.DesiredReplicas == b.DesiredReplicas &&
		slices.EqualFunc(a.Conditions, b.Conditions, func(x, y wpav1alpha1.Condition) bool {
			return x.Type == y.Type && x.Status == y.Status && x.Reason == y.Reason && x.LastTransitionTime.Equal(&y.LastTransitionTime)
		})
}

// SameWording reports whether the conditions' messages agree. They quote values,
// so this tells most statuses apart at a fraction of a whole comparison's cost.
func SameWording(a, b *wpav1alpha1.Status) bool {
	return slices.EqualFunc(a.Conditions, b.Conditions, func(x, y wpav1alpha1.Condition) bool { return x.Message == y.Message })
}
