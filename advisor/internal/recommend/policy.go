package recommend

import (
	"cmp"
	"fmt"
	"slices"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/controller/scalingpolicy"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

func refusePolicy(reason provider.Reason, name, format string, arguments ...any) *provider.Failure {
	return &provider.Failure{Reason: reason, Message: fmt.Sprintf("ScalingPolicy %.253q ", name) + fmt.Sprintf(format, arguments...)}
}

// extendedBy returns the HPA for which a policy is in force. A name cannot lead to another namespace.
func (r *Recommender) extendedBy(namespace, name string) (*autoscalers.HPA, *provider.Failure) {
	view := r.Inputs.Autoscalers
	policy, exists := view.Policies.Get(namespace, name)
	if !exists {
		return nil, refusePolicy(provider.ReasonPolicyNotFound, name, "is not found in namespace %s; create it, or remove the metric, as the HPA cannot scale down meanwhile", namespace)
	}
	stock, exists := view.HPAs.Get(namespace, policy.Autoscaler.Name)
	switch inForce := view.PolicyFor(policy.Autoscaler).Name; {
	case policy.Autoscaler.Kind != autoscaler.KindHPA:
		return nil, refusePolicy(provider.ReasonInvalidMetric, name, "extends a WPA; set its spec.autoscalerRef.kind to %s", hpa.Kind)
	case !exists:
		return nil, refusePolicy(provider.ReasonPolicyNotFound, name, "extends %s, which is not found; correct its spec.autoscalerRef", policy.Autoscaler)
	case inForce != name:
		return nil, refusePolicy(provider.ReasonInvalidMetric, name, "is ignored, as the older %q extends the same HPA; merge the two", inForce)
	}
	return stock, nil
}

// servePolicy answers for scalingpolicy@NAME. A refusal keeps an HPA from scaling down, but not from growing on its other metrics.
func (r *Recommender) servePolicy(namespace, name string) (provider.Sample, error) {
	value, failure := r.policyValue(namespace, name)
	if failure != nil {
		return provider.Sample{}, failure
	}
	return provider.Sample{Value: float64(value), Timestamp: r.Clock.Now()}, nil
}

func (r *Recommender) readPolicy(namespace, name string) *hpa.Reading {
	value, failure := r.policyValue(namespace, name)
	if failure != nil {
		return &hpa.Reading{Failure: failure.Message, FailureReason: string(failure.Reason)}
	}
	return &hpa.Reading{HasValue: true, Value: float64(value)}
}

func (r *Recommender) policyValue(namespace, name string) (int32, *provider.Failure) {
	stock, failure := r.extendedBy(namespace, name)
	if failure != nil {
		return 0, failure
	}
	switch request := r.Policies.Request(stock); {
	case request == nil:
		return 0, refusePolicy(provider.ReasonInvalidMetric, name, "extends an HPA that Tidemark cannot read; see `kubectl wpa explain hpa:%s`", stock.Name)
	case stock.Policy.PolicyMetric(name) >= 0 && !stock.Policy.Follows(name): // a Value target would multiply the count in every pass
		return 0, refusePolicy(provider.ReasonInvalidMetric, name, `gives a replica count; set the metric's target to {type: AverageValue, averageValue: "1"}`)
	case request.Refusal != "":
		return 0, refusePolicy(provider.ReasonUnsettled, name, "is not served: %s", request.Refusal)
	default:
		return request.Value, nil
	}
}

func describeRequest(request *scalingpolicy.Request, out *recommendationv1alpha1.Recommendation) {
	predictive := request.Policy.Controls.Predictive
	out.Policy = &recommendationv1alpha1.PolicyRequest{Name: request.Policy.Name, Replicas: request.Recommended}
	for _, step := range request.Steps {
		out.Policy.Steps = append(out.Policy.Steps, step.Render())
	}
	if out.Forecast = request.Forecast.Render(predictive, request.Prediction, "the HPA's own metrics"); out.Constraints != nil {
		out.Constraints.Schedules = request.Schedules
		if c := out.Constraints; request.Followed() {
			c.MinReplicas = max(c.MinReplicas, min(request.Min, c.MaxReplicas))
			c.ScaleDown.Limit = max(c.ScaleDown.Limit, min(c.MinReplicas, out.Replicas.Current))
			c.ScaleDown.HeldBy = cmp.Or(c.ScaleDown.HeldBy, request.DownHold())
		}
	}
	found := slices.Concat(findings.BrokenControls(request.Policy.Problem), request.Findings())
	if request.Forecast != nil {
		found = append(found, findings.Overload(request.Forecast.Overload, predictive)...)
	}
	out.Findings = append(out.Findings, findings.Render(found...)...)
}
