package report

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/spec"
)

var positions = [...]recommendationv1alpha1.Position{
	decision.Unknown: recommendationv1alpha1.PositionUnknown,
	decision.Below:   recommendationv1alpha1.PositionBelow,
	decision.Within:  recommendationv1alpha1.PositionWithin,
	decision.Above:   recommendationv1alpha1.PositionAbove,
}

// Recommendation renders the report for the advisor API. The caller owns the result.
func (r *Report) Recommendation() recommendationv1alpha1.Recommendation {
	decided := &r.Decision
	out := recommendationv1alpha1.Recommendation{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: r.Meta.Namespace, Name: r.Meta.Name, Labels: maps.Clone(r.Meta.Labels), CreationTimestamp: r.Meta.CreationTimestamp,
			UID: r.Meta.UID + "-recommendation",
			// Without an owner, tools that track objects by label would take this for one of theirs, and prune it.
			OwnerReferences: []metav1.OwnerReference{{
				APIVersion: wpav1alpha1.GroupVersion.String(), Kind: wpav1alpha1.Kind, Name: r.Meta.Name, UID: r.Meta.UID,
			}},
		},
		Autoscaler: recommendationv1alpha1.AutoscalerReference{Kind: wpav1alpha1.Kind, Name: r.Meta.Name},
		Target:     recommendationv1alpha1.TargetReference(r.Target),
		Replicas: recommendationv1alpha1.Replicas{
			Current: decided.Current, Ready: decided.Ready, Proposed: decided.Proposed, Recommended: decided.Recommended,
		},
		Metrics: r.recommendationMetrics(), Steps: r.recommendationSteps(), Findings: slices.Clone(r.Findings),
		Constraints: r.constraints(), Forecast: r.forecast(),
	}
	if r.Fault.Reason == FailedSpecCheck {
		out.Findings = append(out.Findings, findings.InvalidSpec.Errorf("%s", r.Fault.Message))
	}

	remark := func(cause Cause) {
		if cause.Reason != "" {
			out.Steps = append(out.Steps, recommendationv1alpha1.Step{
				Reason: string(cause.Reason), From: decided.Recommended, To: decided.Recommended, Message: cause.Message,
			})
		}
	}
	remark(r.Fault)
	moves := decided.Recommended != decided.Current
	if r.ScaleError != "" {
		remark(Cause{FailedScale, r.ScaleError})
	}
	// A dry run is expected, so it is worth a step only where it makes a difference.
	if moves || r.Unapplied.Reason != DryRun {
		remark(r.Unapplied)
	}
	return out
}

func (r *Report) recommendationSteps() (steps []recommendationv1alpha1.Step) {
	for _, step := range r.Decision.Steps {
		steps = append(steps, recommendationv1alpha1.Step{Reason: string(step.Reason), From: step.From, To: step.To, Message: step.Message})
	}
	return steps
}

func (r *Report) recommendationMetrics() (metrics []recommendationv1alpha1.Metric) {
	for i := range r.Decision.Proposals {
		metrics = append(metrics, r.recommendationMetric(i))
	}
	return metrics
}

func (r *Report) recommendationMetric(index int) recommendationv1alpha1.Metric {
	proposal, sample := r.Decision.Proposals[index], r.Samples[index]
	band := spec.Band(spec.Watermarks(r.Spec, index))
	metric := recommendationv1alpha1.Metric{
		Name: r.Policy.Metrics[index].Name, Query: r.Origins[index].Query,
		LowWatermark: band.LowWatermark, HighWatermark: band.HighWatermark,
		Position: positions[proposal.Position], Proposed: proposal.Replicas,
		Error: sample.Failure, ErrorReason: r.Origins[index].FailureReason,
	}
	if r.predicting() { // nothing is compared with them
		metric.LowWatermark, metric.HighWatermark = nil, nil
	}
	if value, known := r.value(index); known {
		metric.Value, metric.Timestamp = new(quantity(value)), new(stamp(sample.Time))
	}
	return metric
}
