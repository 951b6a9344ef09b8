package load

import (
	"maps"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/tidemark-autoscaler/tidemark/internal/fields"
)

// The API server keeps what an old version has no field for in annotations with this prefix.
const annotationPrefix = "autoscaling.alpha.kubernetes.io/"

func decodeV1(hpa *autoscalingv2.HorizontalPodAutoscaler, spec fields.Field) error {
	var old autoscalingv1.HorizontalPodAutoscalerSpec
	if err := spec.Decode(&old); err != nil {
		return err
	}
	var metrics []autoscalingv1.MetricSpec
	if err := decodeAnnotation(&metrics, hpa.Annotations, "metrics"); err != nil {
		return err
	}
	if percent := old.TargetCPUUtilizationPercentage; percent != nil {
		metrics = append(metrics, autoscalingv1.MetricSpec{
			Type:     autoscalingv1.ResourceMetricSourceType,
			Resource: &autoscalingv1.ResourceMetricSource{Name: corev1.ResourceCPU, TargetAverageUtilization: percent},
		})
	}
	return upgrade(hpa, old, metrics)
}

// decodeV2beta1 borrows v1's types, whose annotation has the same shape.
func decodeV2beta1(hpa *autoscalingv2.HorizontalPodAutoscaler, spec fields.Field) error {
	var old struct {
		autoscalingv1.HorizontalPodAutoscalerSpec `json:",inline"`

		Metrics []autoscalingv1.MetricSpec `json:"metrics"`
	}
	if err := spec.Decode(&old); err != nil {
		return err
	}
	return upgrade(hpa, old.HorizontalPodAutoscalerSpec, old.Metrics)
}

func upgrade(hpa *autoscalingv2.HorizontalPodAutoscaler, old autoscalingv1.HorizontalPodAutoscalerSpec, metrics []autoscalingv1.MetricSpec) error {
	hpa.Spec = autoscalingv2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: autoscalingv2.CrossVersionObjectReference(old.ScaleTargetRef),
		MinReplicas:    old.MinReplicas, MaxReplicas: old.MaxReplicas,
	}
	for _, metric := range metrics {
		hpa.Spec.Metrics = append(hpa.Spec.Metrics, upgradeMetric(metric))
	}
	if err := decodeAnnotation(&hpa.Spec.Behavior, hpa.Annotations, "behavior"); err != nil {
		return err
	}
	maps.DeleteFunc(hpa.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, annotationPrefix) })
	return nil
}

// decodeAnnotation ignores the case of field names, since the API server writes behavior's with capitals.
func decodeAnnotation(into any, annotations map[string]string, name string) error {
	text, set := annotations[annotationPrefix+name]
	if !set {
		return nil
	}
	path := fields.Path("metadata.annotations[" + annotationPrefix + name + "]")
	var content any
	if err := kubejson.Unmarshal([]byte(text), &content); err != nil {
		return fields.Errorf(path, "is not JSON: %w; correct it, or write the HPA as autoscaling/v2", err)
	}
	return fields.Field{Path: path, Value: content, AnyCase: true}.Decode(into)
}

func upgradeMetric(old autoscalingv1.MetricSpec) autoscalingv2.MetricSpec {
	metric := autoscalingv2.MetricSpec{Type: autoscalingv2.MetricSourceType(old.Type)}
	if source := old.External; source != nil {
		metric.External = &autoscalingv2.ExternalMetricSource{
			Metric: autoscalingv2.MetricIdentifier{Name: source.MetricName, Selector: source.MetricSelector},
			Target: upgradeTarget(source.TargetValue, source.TargetAverageValue, nil),
		}
	}
	if source := old.Object; source != nil {
		metric.Object = &autoscalingv2.ObjectMetricSource{
			DescribedObject: autoscalingv2.CrossVersionObjectReference(source.Target),
			Metric:          autoscalingv2.MetricIdentifier{Name: source.MetricName, Selector: source.Selector},
			Target:          upgradeTarget(&source.TargetValue, source.AverageValue, nil),
		}
		if source.AverageValue != nil { // targetValue was required even then
			metric.Object.Target = upgradeTarget(nil, source.AverageValue, nil)
		}
	}
	if source := old.Pods; source != nil {
		metric.Pods = &autoscalingv2.PodsMetricSource{
			Metric: autoscalingv2.MetricIdentifier{Name: source.MetricName, Selector: source.Selector},
			Target: upgradeTarget(nil, &source.TargetAverageValue, nil),
		}
	}
	if source := old.Resource; source != nil {
		metric.Resource = &autoscalingv2.ResourceMetricSource{
			Name: source.Name, Target: upgradeTarget(nil, source.TargetAverageValue, source.TargetAverageUtilization),
		}
	}
	if source := old.ContainerResource; source != nil {
		metric.ContainerResource = &autoscalingv2.ContainerResourceMetricSource{
			Name: source.Name, Container: source.Container, Target: upgradeTarget(nil, source.TargetAverageValue, source.TargetAverageUtilization),
		}
	}
	return metric
}

func upgradeTarget(value, average *resource.Quantity, utilization *int32) autoscalingv2.MetricTarget {
	target := autoscalingv2.MetricTarget{Type: autoscalingv2.AverageValueMetricType, Value: value, AverageValue: average, AverageUtilization: utilization}
	switch {
	case utilization != nil:
		target.Type = autoscalingv2.UtilizationMetricType
	case value != nil:
		target.Type = autoscalingv2.ValueMetricType
	}
	return target
}
