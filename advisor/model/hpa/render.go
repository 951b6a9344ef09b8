package hpa

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

// ControllerFailing changes no count: it repeats a failure of the real
// controller that the decision itself did not meet.
const ControllerFailing decision.Reason = recommendationv1alpha1.ReasonControllerFailing

// Recommend decides, sets out's replicas, metrics and constraints, and adds to its steps.
func (l *Live) Recommend(out *recommendationv1alpha1.Recommendation, now time.Time) Decision {
	seen := l.observe()
	decided, _ := Decide(l.Policy, seen, l.Status.History(), now)
	out.Replicas = recommendationv1alpha1.Replicas{
		Current: decided.Current, Ready: l.Target.Pods.Serving, Proposed: decided.Proposed, Recommended: decided.Recommended,
	}
	out.Metrics = make([]recommendationv1alpha1.Metric, len(decided.Proposals))
	for i, proposal := range decided.Proposals {
		out.Metrics[i] = l.renderMetric(i, proposal, seen.Samples[i])
	}
	out.Constraints = l.constraints(decided)

	for _, step := range decided.Steps {
		if step.Reason == MayBeHeld && l.Status.stabilized {
			step.Message += fmt.Sprintf("; its status says that stabilization now holds it at %d", l.Status.Desired)
		}
		out.Steps = append(out.Steps, step.Render())
	}
	if failure := l.Status.Failure; failure.Reason != "" && decided.Steps[0].Reason != decision.MetricFailed {
		decision.Remark(out, ControllerFailing, failure.String())
	}
	return decided
}

func (l *Live) renderMetric(index int, proposal decision.Proposal, sample Sample) recommendationv1alpha1.Metric {
	metric := l.Policy.Metrics[index]
	quantity := func(milli float64) *resource.Quantity {
		format := resource.DecimalSI
		if metric.Name == string(corev1.ResourceMemory) && metric.TargetType == autoscalingv2.AverageValueMetricType {
			format = resource.BinarySI
		}
		return resource.NewMilliQuantity(int64(max(min(math.Round(milli), maxMilli), -maxMilli)), format)
	}
	target := float64(metric.Target)
	out := recommendationv1alpha1.Metric{
		Name: metric.Label(), Type: string(metric.Type), TargetType: string(metric.TargetType), Target: quantity(target),
		LowWatermark: quantity(target * max(1-l.Policy.Down.Tolerance, 0)), HighWatermark: quantity(target * (1 + l.Policy.Up.Tolerance)),
		Position: proposal.Position.Render(), Proposed: proposal.Replicas, Error: sample.Failure, Suffix: string(metric.Suffix),
	}
	if proposal.HasUsage {
		out.Value = quantity(1000 * proposal.Usage)
	}
	if reading := l.Readings[index]; reading != nil {
		out.Query, out.Error, out.ErrorReason = reading.Query, cmp.Or(reading.Failure, out.Error), reading.FailureReason
		if proposal.HasUsage {
			out.Timestamp = stamp(reading.Time)
		}
	}
	return out
}

func (l *Live) constraints(decided Decision) *recommendationv1alpha1.Constraints {
	direction := func(name string, rules Rules, limit int32, moves bool) recommendationv1alpha1.Direction {
		out := recommendationv1alpha1.Direction{Limit: limit, DelaySeconds: int32(rules.Window / time.Second)}
		switch first := decided.Steps[0]; {
		case first.Reason == decision.ScalingDisabled:
			out.Limit, out.HeldBy = 0, first.Message
		case rules.Select == autoscalingv2.DisabledPolicySelect && !moves: // the bounds hold even so
			out.HeldBy = "behavior." + name + ".selectPolicy is Disabled"
		}
		return out
	}
	out := &recommendationv1alpha1.Constraints{
		MinReplicas: l.Policy.Min, MaxReplicas: l.Policy.Max, LastScaleTime: stamp(l.Status.LastScale),
		ScaleUp:   direction("scaleUp", l.Policy.Up, decided.Highest, decided.Recommended > decided.Current),
		ScaleDown: direction("scaleDown", l.Policy.Down, decided.Lowest, decided.Recommended < decided.Current),
	}
	failed := slices.IndexFunc(decided.Proposals, func(p decision.Proposal) bool { return p.Reason == decision.MetricFailed })
	if failed >= 0 && decided.Recommended >= decided.Current {
		out.ScaleDown.HeldBy = cmp.Or(out.ScaleDown.HeldBy, l.Policy.Metrics[failed].Label()+" fails")
	}
	return out
}

// stamp keeps the seconds that JSON would, and is nil for never.
func stamp(moment time.Time) *metav1.Time {
	if moment.IsZero() {
		return nil
	}
	return new(metav1.NewTime(moment).Rfc3339Copy())
}
