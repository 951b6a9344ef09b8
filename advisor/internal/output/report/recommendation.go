package report

import (
	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/spec"
)

// Recommendation renders the report for the advisor API. The caller owns the result.
func (r *Report) Recommendation() recommendationv1alpha1.Recommendation {
	decided := &r.Decision
	out := decision.NewRecommendation(r.Meta.Name, wpav1alpha1.GroupVersion.WithKind(wpav1alpha1.Kind), r.Meta, recommendationv1alpha1.TargetReference(r.Target))
	out.Replicas = recommendationv1alpha1.Replicas{Current: decided.Current, Ready: decided.Ready, Proposed: decided.Proposed, Recommended: decided.Recommended}
	out.Metrics, out.Steps, out.Findings = r.recommendationMetrics(), r.recommendationSteps(), findings.Render(r.Findings...)
	out.Constraints, out.Forecast = r.constraints(), r.Forecast.Render(r.Policy.Predictive, decided.Prediction, "the watermarks")
	if r.Fault.Reason == recommendationv1alpha1.ReasonFailedSpecCheck {
		out.Findings = append(out.Findings, findings.InvalidSpec.Errorf("", "%s", r.Fault.Message).Finding)
	}

	remark := func(cause Cause) {
		if cause.Reason != "" {
			decision.Remark(&out, cause.Reason, cause.Message)
		}
	}
	remark(r.Fault)
	moves := decided.Recommended != decided.Current
	if r.ScaleError != "" {
		remark(Cause{recommendationv1alpha1.ReasonFailedScale, r.ScaleError})
	}
	// A dry run is expected, so it is worth a step only where it makes a difference.
	if moves || r.Unapplied.Reason != recommendationv1alpha1.ReasonDryRun {
		remark(r.Unapplied)
	}
	return out
}

func (r *Report) recommendationSteps() (steps []recommendationv1alpha1.Step) {
	for _, step := range r.Decision.Steps {
		steps = append(steps, step.Render())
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
		LowWatermark: band.LowWatermark, HighWatermark: band.HighWatermark, Suffix: string(r.Policy.Metrics[index].Suffix),
		Position: proposal.Position.Render(), Proposed: proposal.Replicas,
		Error: sample.Failure, ErrorReason: r.Origins[index].FailureReason,
	}
	if r.Decision.Prediction.Replaces(index) { // nothing is compared with them
		metric.LowWatermark, metric.HighWatermark = nil, nil
	}
	if value, known := r.value(index); known {
		metric.Value, metric.Timestamp = new(quantity(value)), new(stamp(sample.Time))
	}
	return metric
}
