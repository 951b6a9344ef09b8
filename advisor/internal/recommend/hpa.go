package recommend

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/metrics"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
)

const targetFromStatus decision.Reason = "TargetFromStatus"

// ForHPA says what the HPA's own controller would do now. It reads only memory.
func (r *Recommender) ForHPA(stock *autoscalers.HPA) recommendationv1alpha1.Recommendation {
	out := decision.NewRecommendation(recommendationv1alpha1.HPAPrefix+stock.Name, autoscalingv2.SchemeGroupVersion.WithKind(hpa.Kind),
		&stock.ObjectMeta, recommendationv1alpha1.TargetReference(stock.Target.CrossVersionObjectReference))
	readings := r.Inputs.Metrics.ReadHPA(stock)
	if target, known := r.hpaTarget(stock, &out); known {
		live := hpa.Live{Policy: stock.Policy, Status: stock.Status, Target: target, Readings: r.served(stock, readings)}
		live.Recommend(&out, r.Clock.Now())
	}
	if stock.Invalid != nil {
		out.Findings = findings.Render(findings.InvalidSpec.From(stock.Invalid))
	} else {
		out.Findings = findings.Render(r.hpaFindings(stock, readings, &out)...)
	}
	if request := r.Policies.Request(stock); request != nil {
		describeRequest(request, &out)
	}
	waive(&out, stock.Waivers)
	return out
}

// hpaTarget adds a step where the target cannot be seen. No scale is polled for
// an HPA: that would take rights, and requests, for mere advice.
func (r *Recommender) hpaTarget(stock *autoscalers.HPA, out *recommendationv1alpha1.Recommendation) (target hpa.Target, known bool) {
	remark := func(reason decision.Reason, replicas int32, message string) {
		out.Replicas = recommendationv1alpha1.Replicas{Current: replicas, Proposed: replicas, Recommended: replicas}
		decision.Remark(out, reason, message)
	}
	found, target, err := r.Inputs.HPATarget(stock)

	switch status := &stock.Status; {
	case stock.Invalid != nil:
		remark(recommendationv1alpha1.ReasonFailedSpecCheck, found.Replicas, stock.Invalid.Error())
	case err == nil:
		return target, true
	case status.Failure.Reason == recommendationv1alpha1.ReasonFailedGetScale:
		remark(recommendationv1alpha1.ReasonFailedGetScale, 0, status.Failure.String())
	case r.Inputs.Watches(stock.Target):
		remark(recommendationv1alpha1.ReasonFailedGetScale, 0, err.Error())
	case !status.Written:
		remark(recommendationv1alpha1.ReasonTargetAwaited, 0, "Tidemark does not watch this target, and the HPA's status does not show it yet")
	default:
		remark(targetFromStatus, status.Replicas(), "Tidemark does not watch this target: its count is from the HPA's status, and every pod is assumed to be ready")
		return hpa.AllReady(status.Replicas()), true
	}
	return target, false
}

// served has nil for a metric that only the HPA's status shows.
func (r *Recommender) served(stock *autoscalers.HPA, readings []metrics.Reading) []*hpa.Reading {
	served := make([]*hpa.Reading, len(readings))
	for i, reading := range readings {
		if reading.Metric.Name != "" {
			served[i] = reading.Served(r.choiceFor(reading.Metric))
		} else if name, isPolicy := metricname.Policy(stock.Policy.Metrics[i].Name); isPolicy {
			served[i] = r.readPolicy(stock.Namespace, name)
		}
	}
	return served
}
