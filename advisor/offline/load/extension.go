package load

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/spec"
	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
)

// compileControls keeps the ScalingPolicy, and notes what a replay cannot honour for any autoscaler.
func (s *Subject) compileControls(extension *unstructured.Unstructured) (controls decision.Controls, err error) {
	written, err := spec.DecodePolicy(extension)
	if err == nil {
		controls, err = spec.CompileControls(&written)
	}
	if err != nil {
		return controls, fmt.Errorf("its ScalingPolicy must be corrected first: %w", err)
	}
	s.extension = extension
	s.noteIf(controls.PauseUp || controls.PauseDown, "its ScalingPolicy's pause holds for the whole replay")
	if controls.Predictive != nil {
		s.Goal = &controls.Predictive.Goal
	}
	return controls, nil
}

func (s *Subject) noteIf(applies bool, text string) {
	if applies {
		s.Notes = append(s.Notes, text)
	}
}

const tryApply = "give -f a copy with mode: Apply to try the forecast"

// extendWPA adds a ScalingPolicy's controls.
func (s *Subject) extendWPA(policy *decision.Policy, extension *unstructured.Unstructured) (err error) {
	if policy.Controls, err = s.compileControls(extension); err != nil {
		return err
	}
	s.noteIf(policy.CapToRoom, "placement is not replayed, so every replica finds a node")
	s.noteIf(policy.ProtectsBusyPods, "scaleInProtection is not replayed, so no pod counts as busy")
	if predictive := policy.Predictive; predictive != nil {
		replaces := policy.DemandMetric() >= 0
		s.noteIf(!replaces, "a forecast is replayed only for an External or CPU metric under algorithm: average, so the watermarks decide")
		s.noteIf(replaces && !predictive.Apply, "predictive is in mode Advise, so the watermarks decide; "+tryApply)
	}
	return nil
}

// policyLast moves the metrics that read a ScalingPolicy to the end, so that the others
// have the indexes of Subject.Metrics. The order means nothing to an HPA's controller.
func policyLast[M any](metrics []M, name func(M) string) {
	rank := func(m M) int {
		if metricname.IsPolicy(name(m)) {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(metrics, func(a, b M) int { return rank(a) - rank(b) })
}

// extendHPA has a compiled HPA follow its ScalingPolicy, which may be nil, if it reads that.
func (s *Subject) extendHPA(extension *unstructured.Unstructured) error {
	stock := s.Tunable.(replay.HPA)
	read := stock.Policy.Metrics[len(s.Metrics):]
	for i, metric := range read {
		if name, _ := metricname.Policy(metric.Name); i > 0 || extension == nil || name != extension.GetName() {
			return fmt.Errorf("it reads %.280q, but no ScalingPolicy of that name extends it; add the policy's file with -f, or remove the metric", metric.Name)
		}
	}
	if extension == nil {
		return nil
	}
	controls, err := s.compileControls(extension)
	if err != nil {
		return err
	}
	found := findings.ExtendedHPA{HPA: &stock.Policy, Labels: s.Object.GetLabels(), Policy: extension.GetName(), Controls: &controls}.Findings()
	if len(read) > 0 && !read[0].CountsReplicas() {
		return errors.New(found[0].Message)
	}
	for _, finding := range found {
		s.Notes = append(s.Notes, finding.Message)
	}
	if len(read) == 0 {
		return nil
	}

	stock.Controls, s.Predicts = &controls, controls.Predictive != nil && controls.Predictive.Apply
	s.Tunable, s.forecast = stock, stock.DemandMetric()
	if s.forecast == len(s.Metrics) && (s.Predicts || len(s.Metrics) == 0) {
		s.Metrics = append(s.Metrics, Metric{Name: string(corev1.ResourceCPU), Resource: corev1.ResourceCPU})
	}
	s.noteIf(controls.Predictive != nil && !s.Predicts, "predictive is in mode Advise, so the HPA's own metrics decide; "+tryApply)
	if s.Predicts {
		s.Summary = fmt.Sprintf("HPA, predictive with a %.6g%% budget, %d to %d replicas", 100*controls.Predictive.Budget, stock.Policy.Min, stock.Policy.Max)
	}
	return nil
}

// Predictive is an HPA that is changed to follow a forecast.
type Predictive struct {
	// Subject has been fed, if the HPA had been.
	Subject
	// Policy is the whole ScalingPolicy, and Patch a JSON merge patch for the HPA.
	Policy, Patch Object
}

// WithForecast gives an HPA other settings, and a spec.predictive in the ScalingPolicy that it has, or else in a new one.
func (s Subject) WithForecast(settings replay.Settings, predictive Object) (p Predictive, err error) {
	name, written := s.Object.GetName(), Object{"autoscalerRef": Object{"kind": hpa.Kind, "name": s.Object.GetName()}}
	if s.extension != nil {
		if written, _, err = unstructured.NestedMap(s.extension.Object, "spec"); err != nil {
			return p, err
		}
		name = s.extension.GetName()
	}
	written["predictive"] = predictive
	p.Policy = Object{
		"apiVersion": policyv1alpha1.GroupVersion.String(), "kind": PolicyKind, "metadata": Object{"namespace": s.Object.GetNamespace(), "name": name}, "spec": written,
	}
	if p.Patch, err = s.Patch(settings); err != nil {
		return p, err
	}

	stock := s.With(settings).(replay.HPA)
	if stock.Controls == nil {
		patched := p.Patch["spec"].(Object)
		metrics, retargeted := patched["metrics"].([]any)
		if !retargeted {
			if _, metrics, err = s.writtenMetrics(); err != nil {
				return p, err
			}
		}
		metric := hpa.MetricFor(name)
		stock.Policy.Metrics, patched["metrics"] = append(stock.Policy.Metrics, metric), append(metrics, Object{
			"type": string(metric.Type), "external": Object{"metric": Object{"name": metric.Name}, "target": Object{"type": string(metric.TargetType), "averageValue": "1"}},
		})
	}
	p.Subject = s
	p.Tunable, p.Metrics, p.Notes = stock, slices.Clone(s.Metrics), nil
	return p, p.extendHPA(&unstructured.Unstructured{Object: p.Policy})
}
