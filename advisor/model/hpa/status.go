package hpa

import (
	"fmt"
	"math"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

// Status is what an HPA's status shows of its controller's latest pass.
type Status struct {
	// Written is false until the controller has read the target once.
	Written bool
	// Measured is the count that the pass began with, and Desired the one that it chose.
	Measured, Desired int32
	LastScale         time.Time
	// Failure is the controller's reason for not scaling, with its message.
	Failure Condition

	// SlowedBy is the rule of its behavior that holds a scale up back, if one does.
	SlowedBy decision.Reason

	rescaled, scaledToZero bool
	// stabilized says that a window came between the metrics and Desired; direct, that nothing did.
	stabilized, direct bool
	// figures has one for each of the policy's metrics, in the terms of its target; NaN for none.
	figures []float64
}

// Condition is a reason with its words. The zero value is none.
type Condition struct{ Reason, Message string }

// String cuts them short, as a Recommendation may repeat them for every metric.
func (c Condition) String() string {
	return fmt.Sprintf("the HPA's controller reports %.100s: %.1000s", c.Reason, c.Message)
}

// ReadStatus keeps little, since every HPA of a cluster is held in memory.
func ReadStatus(policy Policy, written *autoscalingv2.HorizontalPodAutoscalerStatus) Status {
	condition := func(kind autoscalingv2.HorizontalPodAutoscalerConditionType) (found autoscalingv2.HorizontalPodAutoscalerCondition) {
		for _, condition := range written.Conditions {
			if condition.Type == kind {
				found = condition
			}
		}
		return found
	}
	able, active := condition(autoscalingv2.AbleToScale), condition(autoscalingv2.ScalingActive)
	status := Status{
		Written:  written.CurrentReplicas > 0 || active.Status != "",
		Measured: written.CurrentReplicas, Desired: written.DesiredReplicas,
		rescaled: able.Reason == "SucceededRescale",
		// Before Kubernetes had a condition for it, any zero was the HPA's own under minReplicas 0.
		scaledToZero: condition(autoscalingv2.ScaledToZero).Status == corev1.ConditionTrue || (policy.Min == 0 && active.Reason != "ScalingDisabled"),
		stabilized:   able.Reason == "ScaleDownStabilized" || able.Reason == "ScaleUpStabilized",
		direct: able.Reason == "ReadyForNewScale" && active.Status == corev1.ConditionTrue &&
			condition(autoscalingv2.ScalingLimited).Status == corev1.ConditionFalse,
		figures: make([]float64, len(policy.Metrics)),
	}
	if limited := condition(autoscalingv2.ScalingLimited); limited.Reason == string(decision.ScaleUpLimit) {
		status.SlowedBy = decision.ScaleUpLimit
	} else if able.Reason == string(ScaleUpStabilized) {
		status.SlowedBy = ScaleUpStabilized
	}
	if written.LastScaleTime != nil {
		status.LastScale = written.LastScaleTime.Time
	}
	switch {
	case able.Status == corev1.ConditionFalse:
		status.Failure = Condition{able.Reason, able.Message}
	case active.Status == corev1.ConditionFalse && active.Reason != "ScalingDisabled":
		status.Failure = Condition{active.Reason, active.Message}
	}
	for i, metric := range policy.Metrics {
		status.figures[i] = math.NaN()
		// The controller keeps the spec's order, which alone tells some metrics apart.
		for _, shown := range slices.Concat(written.CurrentMetrics[min(i, len(written.CurrentMetrics)):], written.CurrentMetrics) {
			if current, matches := metric.currentIn(shown); matches {
				status.figures[i] = metric.figureOf(current)
				break
			}
		}
	}
	return status
}

// Replicas is the target's count, as far as the status tells.
func (s Status) Replicas() int32 {
	if s.rescaled {
		return s.Desired
	}
	return s.Measured
}

// History is the little that the status shows of the controller's memory.
func (s Status) History() History {
	return History{Unknown: true, LastScale: s.LastScale, ScaledToZero: s.scaledToZero}
}

func (m Metric) currentIn(shown autoscalingv2.MetricStatus) (current autoscalingv2.MetricValueStatus, matches bool) {
	is := func(identifier autoscalingv2.MetricIdentifier) bool {
		return identifier.Name == m.Name && equality.Semantic.DeepEqual(identifier.Selector, m.Selector)
	}
	switch {
	case shown.Type != m.Type:
	case shown.External != nil:
		return shown.External.Current, is(shown.External.Metric)
	case shown.Object != nil:
		return shown.Object.Current, is(shown.Object.Metric)
	case shown.Pods != nil:
		return shown.Pods.Current, is(shown.Pods.Metric)
	case shown.Resource != nil:
		return shown.Resource.Current, string(shown.Resource.Name) == m.Name
	case shown.ContainerResource != nil:
		return shown.ContainerResource.Current, string(shown.ContainerResource.Name) == m.Name && shown.ContainerResource.Container == m.Of
	}
	return current, false
}

func (m Metric) figureOf(current autoscalingv2.MetricValueStatus) float64 {
	switch {
	case m.TargetType == autoscalingv2.UtilizationMetricType && current.AverageUtilization != nil:
		return float64(*current.AverageUtilization)
	case m.TargetType == autoscalingv2.ValueMetricType && current.Value != nil:
		return float64(Milli(*current.Value)) / 1000
	case m.TargetType == autoscalingv2.AverageValueMetricType && current.AverageValue != nil:
		return float64(Milli(*current.AverageValue)) / 1000
	}
	return math.NaN()
}

// totalBehind undoes a division that was rounded up. Of the totals that give
// this average it takes the roundest: 100 over 3 shows as 33.334, and 100.002
// would ask for a replica too many.
func totalBehind(average, replicas float64) float64 {
	most := average * replicas
	for unit := 1000.0; unit > 1; unit /= 10 {
		if total := math.Floor(most/unit) * unit; total > most-replicas {
			return total
		}
	}
	return most
}
