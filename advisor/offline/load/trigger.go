package load

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/internal/fields"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
)

// defaultAge is how many seconds of points KEDA asks Datadog for.
const defaultAge = "90"

// trigger is an item of a ScaledObject's spec.triggers.
type trigger struct {
	Type       string                         `json:"type"`
	MetricType autoscalingv2.MetricTargetType `json:"metricType"`
	Metadata   map[string]string              `json:"metadata"`
}

func (t trigger) isKnown() bool { return t.Type == "cpu" || t.Type == "memory" || t.Type == "datadog" }

// targetKey is where a trigger's metadata has its target.
func (t trigger) targetKey() string {
	switch {
	case t.Type != "datadog":
		return "value"
	case t.Metadata["targetValue"] != "":
		return "targetValue"
	}
	return "queryValue"
}

func (t trigger) targetType() (autoscalingv2.MetricTargetType, error) {
	switch older := t.Metadata["type"]; {
	case t.Type != "datadog":
		return cmp.Or(t.MetricType, autoscalingv2.MetricTargetType(older)), nil
	case older != "" && t.MetricType != "":
		return "", errors.New("has both metricType and metadata.type, which KEDA refuses; remove metadata.type")
	case strings.EqualFold(older, "global"):
		return "", errors.New("has the metadata.type global, which means Value before KEDA 2.18 and AverageValue since; replace it with the metricType that you mean")
	case t.MetricType != "" && t.MetricType != autoscalingv2.ValueMetricType && t.MetricType != autoscalingv2.AverageValueMetricType:
		return "", fmt.Errorf("has the metricType %.40q, which no trigger on Datadog can have; write AverageValue or Value", t.MetricType)
	}
	return cmp.Or(t.MetricType, autoscalingv2.AverageValueMetricType), nil
}

// datadogMetric has no name where the trigger has a query of its own.
func (t trigger) datadogMetric(namespace string) types.NamespacedName {
	return types.NamespacedName{Namespace: cmp.Or(t.Metadata["datadogMetricNamespace"], namespace), Name: t.Metadata["datadogMetricName"]}
}

// Triggers lists a ScaledObject's triggers on CPU, memory and Datadog. It fails where a value has the wrong type.
func Triggers(scaledObject *unstructured.Unstructured) (all []findings.Trigger, _ error) {
	written, err := decodeScaledObject(scaledObject)
	if err != nil {
		return nil, err
	}
	for i, t := range written.Triggers {
		if !t.isKnown() {
			continue
		}
		read := findings.Trigger{
			Field: fields.Path("spec.triggers").Index(i), Metric: hpa.Metric{Type: autoscalingv2.ResourceMetricSourceType, Name: t.Type, Of: t.Metadata["containerName"]},
		}
		read.Metric.TargetType, read.TypeProblem = t.targetType()
		// A formula takes the place of all targets but those of CPU and memory.
		if amount, valid := figure.ParseQuantity(t.Metadata[t.targetKey()]); valid && (t.Type != "datadog" || written.Advanced.ScalingModifiers.Formula == "") {
			read.Metric.Target = int64(min(1000*amount.AsApproximateFloat64(), 1e18))
		}
		if t.Type == "datadog" {
			age, _ := strconv.ParseInt(cmp.Or(t.Metadata["age"], defaultAge), 10, 32)
			offset, _ := strconv.ParseInt(t.Metadata["timeWindowOffset"], 10, 32)
			read.Metric.Type, read.Reach = autoscalingv2.ExternalMetricSourceType, time.Duration(age+offset)*time.Second
			read.DatadogMetric, read.Query, read.JoinsSeries = t.datadogMetric(scaledObject.GetNamespace()), t.Metadata["query"], t.Metadata["queryAggregator"] != ""
		}
		all = append(all, read)
	}
	return all, nil
}

func (t trigger) metric(namespace string) (metric autoscalingv2.MetricSpec, err error) {
	if !t.isKnown() {
		return metric, fmt.Errorf("has the type %.40q, and only cpu, memory and datadog have a history in Datadog", t.Type)
	}
	amount, valid := figure.ParseQuantity(t.Metadata[t.targetKey()])
	if !valid {
		return metric, fmt.Errorf("needs a number in metadata.%s", t.targetKey())
	}
	targetType, err := t.targetType()
	if err != nil {
		return metric, err
	}
	var target autoscalingv2.MetricTarget
	switch targetType {
	case "Utilization":
		target.AverageUtilization = new(int32(min(amount.Value(), 1e6)))
	case "Value":
		target.Value = &amount
	default:
		target.AverageValue = &amount
	}
	if t.Type != "datadog" {
		return autoscalingv2.MetricSpec{Type: autoscalingv2.ContainerResourceMetricSourceType, ContainerResource: &autoscalingv2.ContainerResourceMetricSource{
			Name: corev1.ResourceName(t.Type), Container: t.Metadata["containerName"], Target: target,
		}}, nil
	}
	name := t.Metadata["query"]
	if object := t.datadogMetric(namespace); object.Name != "" {
		name = metricname.ReferencePrefix + object.Namespace + ":" + object.Name
	}
	if metricname.IsPolicy(name) {
		return metric, errors.New("has a ScalingPolicy's metric for its query, which Datadog cannot answer; read that with a metrics-api trigger")
	}
	return autoscalingv2.MetricSpec{Type: autoscalingv2.ExternalMetricSourceType, External: &autoscalingv2.ExternalMetricSource{
		Metric: autoscalingv2.MetricIdentifier{Name: name}, Target: target,
	}}, nil
}
