package load

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

// Object is part of a manifest, as JSON has it.
type Object = map[string]any

// Field is a setting as a manifest has it.
type Field struct {
	Name string
	// Value is a string or an int64. Quantities are strings, as a CRD takes no decimal numbers.
	Value any
	// parent is the path from the spec or, where ofMetric, from the lead metric.
	parent   string
	ofMetric bool
}

// String is the value, or a dash for none.
func (f Field) String() string { return cmp.Or(fmt.Sprint(f.Value), "-") }

// Fields lists some settings. The bounds come first.
func (s *Subject) Fields(settings replay.Settings) []Field {
	number := func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
	seconds := func(d time.Duration) int64 { return int64(d / time.Second) }
	bounds := []Field{{Name: "minReplicas", Value: int64(settings.Min)}, {Name: "maxReplicas", Value: int64(settings.Max)}}
	if s.Object.GetKind() == wpav1alpha1.Kind {
		source := "external"
		if !s.Lead().External {
			source = "resource"
		}
		return append(bounds,
			Field{"lowWatermark", s.Lead().Suffix.Exact(settings.Low), source, true}, Field{"highWatermark", s.Lead().Suffix.Exact(settings.High), source, true},
			Field{Name: "tolerance", Value: number(settings.Tolerance)}, Field{Name: "convergeTowardsWatermark", Value: settings.ConvergeTowards()},
			Field{Name: "scaleUpLimitFactor", Value: number(settings.Up.LimitPercent)},
			Field{Name: "upscaleForbiddenWindowSeconds", Value: seconds(settings.Up.Window)}, Field{Name: "upscaleDelayAboveWatermarkSeconds", Value: seconds(settings.Up.Delay)},
			Field{Name: "scaleDownLimitFactor", Value: number(settings.Down.LimitPercent)},
			Field{Name: "downscaleForbiddenWindowSeconds", Value: seconds(settings.Down.Window)}, Field{Name: "downscaleDelayBelowWatermarkSeconds", Value: seconds(settings.Down.Delay)})
	}

	window := Field{Name: "stabilizationWindowSeconds", Value: seconds(settings.Down.Window), parent: "behavior.scaleDown"}
	if s.triggers != nil {
		bounds[0].Name, bounds[1].Name, window.parent = "minReplicaCount", "maxReplicaCount", "advanced.horizontalPodAutoscalerConfig."+window.parent
		return append(bounds, Field{s.triggers[s.lead].targetKey(), number(settings.High), "metadata", true}, window)
	}
	metric, amount := s.Tunable.(replay.HPA).Policy.Metrics[s.lead], figure.Rounded(settings.High, 'f', 3)
	target := Field{lowerFirst(metric.TargetType), amount.String(), lowerFirst(metric.Type) + ".target", true}
	if s.Lead().Utilization {
		target.Name, target.Value = "averageUtilization", int64(settings.High)
	}
	return append(bounds, target, window)
}

func lowerFirst[S ~string](name S) string {
	return strings.ToLower(string(name[:1])) + string(name[1:])
}

// Patch is a JSON merge patch to some settings, with a bound or a window only if it changes.
// Such a patch replaces a list whole, so it repeats every metric. An HPA's is for autoscaling/v2.
func (s *Subject) Patch(settings replay.Settings) (Object, error) {
	list, metrics, err := s.writtenMetrics()
	if err != nil {
		return nil, err
	}
	spec, before := Object{}, s.Fields(s.Settings())
	for i, field := range s.Fields(settings) {
		if field.Value == before[i].Value && (i < 2 || s.Object.GetKind() != wpav1alpha1.Kind) {
			continue
		}
		owner := spec
		if field.ofMetric {
			owner, spec[list] = metrics[s.lead].(Object), metrics // it has been compiled, so it is an object
		}
		if err := unstructured.SetNestedField(owner, field.Value, strings.Split(strings.TrimPrefix(field.parent+"."+field.Name, "."), ".")...); err != nil {
			return nil, err
		}
	}
	return Object{"spec": spec}, nil
}

// writtenMetrics returns the name of the spec's list, and a copy of it.
func (s *Subject) writtenMetrics() (list string, metrics []any, err error) {
	object := s.Object.Object
	switch list = "metrics"; s.Object.GetKind() {
	case ScaledObjectKind:
		list = "triggers"
	case wpav1alpha1.Kind:
	default:
		decoded, err := HPA(s.Object)
		if err != nil {
			return list, nil, err
		}
		if len(decoded.Spec.Metrics) == 0 {
			decoded.Spec.Metrics = cpuMetrics()
		}
		policyLast(decoded.Spec.Metrics, func(m autoscalingv2.MetricSpec) string {
			return ptr.Deref(m.External, autoscalingv2.ExternalMetricSource{}).Metric.Name
		})
		if object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(decoded); err != nil {
			return list, nil, err
		}
	}
	metrics, _, err = unstructured.NestedSlice(object, "spec", list)
	return list, metrics, err
}

// cpuMetrics are those of an HPA that states none.
func cpuMetrics() []autoscalingv2.MetricSpec {
	return []autoscalingv2.MetricSpec{{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{
		Name: corev1.ResourceCPU, Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: new(int32(80))},
	}}}
}

// NewHPA returns an HPA on the CPU of a workload, named as that is.
func NewHPA(namespace string, target autoscalingv2.CrossVersionObjectReference, settings replay.Settings) (Subject, error) {
	spec := autoscalingv2.HorizontalPodAutoscalerSpec{ScaleTargetRef: target, MinReplicas: &settings.Min, MaxReplicas: settings.Max, Metrics: cpuMetrics()}
	spec.Metrics[0].Resource.Target.AverageUtilization = new(int32(settings.High))
	if settings.Down.Window != hpa.DefaultDownWindow {
		spec.Behavior = &autoscalingv2.HorizontalPodAutoscalerBehavior{
			ScaleDown: &autoscalingv2.HPAScalingRules{StabilizationWindowSeconds: new(int32(settings.Down.Window / time.Second))},
		}
	}
	written, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&spec)
	if err != nil {
		return Subject{}, err
	}
	return Autoscaler(&unstructured.Unstructured{Object: Object{
		"apiVersion": autoscalingv2.SchemeGroupVersion.String(), "kind": hpa.Kind, "metadata": Object{"namespace": namespace, "name": target.Name}, "spec": written,
	}}, nil)
}
