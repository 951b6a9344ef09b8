package hpa

import (
	"errors"
	"fmt"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/tidemark-autoscaler/tidemark/internal/fields"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

// Kind is the HPA's kind, in every version.
const Kind = "HorizontalPodAutoscaler"

// MaxMetrics is the most metrics, and the most policies in one direction, that are modelled.
const MaxMetrics = 64

// What the API server puts in place of what a spec leaves out.
var (
	defaultMetrics = []Metric{{
		Type: autoscalingv2.ResourceMetricSourceType, Name: string(corev1.ResourceCPU), TargetType: autoscalingv2.UtilizationMetricType, Target: 80_000,
	}}
	doubleOrFour = []autoscalingv2.HPAScalingPolicy{
		{Type: autoscalingv2.PodsScalingPolicy, Value: 4, PeriodSeconds: 15},
		{Type: autoscalingv2.PercentScalingPolicy, Value: 100, PeriodSeconds: 15},
	}
	allAtOnce = doubleOrFour[1:]
)

// Compile checks a spec and applies its defaults.
func Compile(spec *autoscalingv2.HorizontalPodAutoscalerSpec) (Policy, error) {
	policy := Policy{
		Min: ptr.Deref(spec.MinReplicas, 1), Max: spec.MaxReplicas, Metrics: defaultMetrics,
		Up:   Rules{Tolerance: DefaultTolerance, Select: autoscalingv2.MaxChangePolicySelect},
		Down: Rules{Tolerance: DefaultTolerance, Select: autoscalingv2.MaxChangePolicySelect, Window: DefaultDownWindow},
	}
	switch {
	case spec.ScaleTargetRef.Kind == "" || spec.ScaleTargetRef.Name == "":
		return policy, fields.Errorf("spec.scaleTargetRef", "needs both a kind and a name")
	case policy.Min < 0:
		return policy, fields.Errorf("spec.minReplicas", "is %d; set it to 1 or more", policy.Min)
	case policy.Max < max(policy.Min, 1):
		return policy, fields.Errorf("spec.maxReplicas", "is %d; set it to at least %d", policy.Max, max(policy.Min, 1))
	case len(spec.Metrics) > MaxMetrics:
		return policy, fields.Errorf("spec.metrics", "has %d entries; the limit is %d", len(spec.Metrics), MaxMetrics)
	case len(spec.Metrics) > 0:
		policy.Metrics = make([]Metric, len(spec.Metrics))
	}
	for i, source := range spec.Metrics {
		var err error
		if policy.Metrics[i], err = compileMetric(source); err != nil {
			return policy, fields.Errorf(fields.Metric(i), "%w", err)
		}
	}
	if policy.Min == 0 && !policy.canLeaveZero() {
		return policy, fields.Errorf("spec.minReplicas", "is 0, which needs an External or Object metric; add one, or set it to 1")
	}
	if behavior := spec.Behavior; behavior != nil {
		policy.AddBehavior()
		if err := policy.Up.override("spec.behavior.scaleUp", behavior.ScaleUp); err != nil {
			return policy, err
		}
		if err := policy.Down.override("spec.behavior.scaleDown", behavior.ScaleDown); err != nil {
			return policy, err
		}
	}
	return policy, nil
}

// AddBehavior applies the defaults that come with any spec.behavior, unless there is one already.
func (p *Policy) AddBehavior() {
	if !p.HasBehavior {
		p.HasBehavior, p.Up.Rates, p.Down.Rates = true, doubleOrFour, allAtOnce
	}
}

func (p *Policy) canLeaveZero() bool {
	return slices.ContainsFunc(p.Metrics, func(metric Metric) bool { return !metric.PerPod() })
}

func compileMetric(source autoscalingv2.MetricSpec) (Metric, error) {
	metric := Metric{Type: source.Type}
	var target autoscalingv2.MetricTarget
	switch external, object, pods, usage, container := source.External, source.Object, source.Pods, source.Resource, source.ContainerResource; {
	case source.Type == autoscalingv2.ExternalMetricSourceType && external != nil:
		metric.Name, metric.Selector, target = external.Metric.Name, external.Metric.Selector, external.Target
	case source.Type == autoscalingv2.ObjectMetricSourceType && object != nil:
		metric.Name, metric.Selector, target = object.Metric.Name, object.Metric.Selector, object.Target
		metric.Of = object.DescribedObject.Kind + "/" + object.DescribedObject.Name
		if target.Type == autoscalingv2.ValueMetricType && target.Value != nil { // only here does the controller heed the type
			target.AverageValue = nil
		}
	case source.Type == autoscalingv2.PodsMetricSourceType && pods != nil:
		metric.Name, metric.Selector, target = pods.Metric.Name, pods.Metric.Selector, pods.Target
	case source.Type == autoscalingv2.ResourceMetricSourceType && usage != nil:
		metric.Name, target = string(usage.Name), usage.Target
	case source.Type == autoscalingv2.ContainerResourceMetricSourceType && container != nil:
		metric.Name, metric.Of, target = string(container.Name), container.Container, container.Target
	default:
		return metric, fmt.Errorf("has type %.40q; write External, Resource, ContainerResource, Pods or Object, and fill the field of that name", source.Type)
	}
	if metric.Name == "" {
		return metric, errors.New("needs the name of its metric or resource")
	}
	return metric, metric.setTarget(target)
}

func (m *Metric) setTarget(target autoscalingv2.MetricTarget) error {
	isResource := m.Allows(autoscalingv2.UtilizationMetricType)
	switch {
	case target.AverageValue != nil:
		m.TargetType, m.Target = autoscalingv2.AverageValueMetricType, Milli(*target.AverageValue)
		m.Suffix = figure.SuffixOf(target.AverageValue)
	case target.Value != nil && !m.PerPod():
		m.TargetType, m.Target = autoscalingv2.ValueMetricType, Milli(*target.Value)
		m.Suffix = figure.SuffixOf(target.Value)
	case target.AverageUtilization != nil && isResource:
		m.TargetType, m.Target = autoscalingv2.UtilizationMetricType, 1000*int64(*target.AverageUtilization)
	}
	if target.Type != m.TargetType {
		m.WrittenType = target.Type
	}
	switch {
	case m.Target > 0:
		return nil
	case isResource:
		return errors.New("needs a target with an averageUtilization or averageValue above 0")
	case m.PerPod():
		return errors.New("needs a target with an averageValue above 0")
	}
	return errors.New("needs a target with a value or averageValue above 0")
}

func (r *Rules) override(path fields.Path, written *autoscalingv2.HPAScalingRules) error {
	if written == nil {
		return nil
	}
	if seconds := written.StabilizationWindowSeconds; seconds != nil {
		r.Window = time.Duration(*seconds) * time.Second
	}
	if written.Tolerance != nil {
		r.Tolerance = written.Tolerance.AsApproximateFloat64()
	}
	if len(written.Policies) > 0 {
		r.Rates = written.Policies
	}
	r.Select = ptr.Deref(written.SelectPolicy, r.Select)

	switch {
	case r.Window < 0 || r.Window > time.Hour:
		return fields.Errorf(path.Child("stabilizationWindowSeconds"), "is %.0f; write 0 to 3600", r.Window.Seconds())
	case !(r.Tolerance >= 0 && r.Tolerance < maxMilli):
		return fields.Errorf(path.Child("tolerance"), `is %v; write a fraction such as "0.05" for 5%%`, r.Tolerance)
	case r.Select != autoscalingv2.MaxChangePolicySelect && r.Select != autoscalingv2.MinChangePolicySelect && r.Select != autoscalingv2.DisabledPolicySelect:
		return fields.Errorf(path.Child("selectPolicy"), "is %.40q; write Max, Min or Disabled", r.Select)
	case len(r.Rates) > MaxMetrics:
		return fields.Errorf(path.Child("policies"), "has %d entries; the limit is %d", len(r.Rates), MaxMetrics)
	}
	for i, rate := range r.Rates {
		known := rate.Type == autoscalingv2.PodsScalingPolicy || rate.Type == autoscalingv2.PercentScalingPolicy
		if !known || rate.Value < 1 || rate.PeriodSeconds < 1 || rate.PeriodSeconds > 1800 {
			return fields.Errorf(path.Child("policies").Index(i), "needs the type Pods or Percent, a value above 0, and periodSeconds from 1 to 1800")
		}
	}
	return nil
}
