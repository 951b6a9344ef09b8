package recommend

import (
	"slices"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/controller/wpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/metrics"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
)

// wpaFindings returns those of a valid WPA that its report does not have. They are
// worked out when a Recommendation is read, so a decision never pays for them.
func (r *Recommender) wpaFindings(object *autoscalers.WPA, explained wpa.Explanation) []findings.Finding {
	extension, policy := r.Inputs.Autoscalers.PolicyFor(object.Ref()), object.Policy
	policy.Controls = extension.Controls
	subject := findings.WPA{Target: object.Spec.ScaleTargetRef, Policy: &policy, Sources: r.sources(explained.Readings)}
	if !object.Spec.DryRun {
		subject.Rivals = r.Inputs.Autoscalers.Rivals(workload.Reference{Namespace: object.Namespace, CrossVersionObjectReference: explained.Target}, object.Ref())
	}
	if history := explained.History; explained.Fault.Reason == "" {
		subject.Live = &findings.Live{
			Decision: &explained.Decision, Samples: explained.Samples, History: history,
			Scales: func() []recommendationv1alpha1.Scale {
				return r.Scales.Since(object.UID, history.AboveSince)
			},
		}
	}
	found := slices.Concat(subject.Findings(), findings.PastSchedules(policy.Schedules, r.Clock.Now()),
		findings.BrokenControls(extension.Problem), findings.Controls(&policy, explained.Decision.Prediction))
	if explained.Forecast != nil {
		found = append(found, findings.Overload(explained.Forecast.Overload, explained.Policy.Predictive)...)
	}
	return found
}

// hpaFindings returns those of a valid HPA.
func (r *Recommender) hpaFindings(stock *autoscalers.HPA, readings []metrics.Reading, live *recommendationv1alpha1.Recommendation) []findings.Finding {
	subject := findings.HPA{
		Target: stock.Target.CrossVersionObjectReference, Policy: &stock.Policy, Sources: r.sources(readings), Rivals: r.Inputs.Autoscalers.Rivals(stock.Target, stock.Ref()),
		Live: live, Scales: func() []recommendationv1alpha1.Scale { return r.Scales.Since(stock.UID, stock.CreationTimestamp.Time) },
	}
	for i, metric := range stock.Policy.Metrics {
		if name, isPolicy := metricname.Policy(metric.Name); isPolicy {
			if reader, failure := r.extendedBy(stock.Namespace, name); failure != nil {
				subject.Sources[i].Problem = failure.Message
			} else if reader.Name != stock.Name {
				subject.Sources[i].Problem = "the ScalingPolicy is that of " + reader.Ref().String() + "; give this HPA one of its own"
			}
		}
	}
	return append(subject.Findings(), findings.PastSchedules(r.Inputs.Autoscalers.PolicyFor(stock.Ref()).Controls.Schedules, r.Clock.Now())...)
}

func waive(out *recommendationv1alpha1.Recommendation, waivers findings.Waivers) {
	out.Findings = slices.DeleteFunc(out.Findings, func(found recommendationv1alpha1.Finding) bool { return waivers.Cover(found.Code) })
}

func (r *Recommender) sources(readings []metrics.Reading) []findings.Source {
	sources, now := make([]findings.Source, len(readings)), r.Clock.Now()
	for i, reading := range readings {
		sources[i] = reading.Source(now)
	}
	return sources
}
