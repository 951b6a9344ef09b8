package load

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/internal/fields"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
)

// ScaledObjectKind is KEDA's autoscaler, which works through an HPA of its making.
const ScaledObjectKind = "ScaledObject"

type scaledObjectSpec struct {
	MinReplicaCount int32  `json:"minReplicaCount"`
	MaxReplicaCount *int32 `json:"maxReplicaCount"`
	Advanced        struct {
		HPA struct {
			Name     string                                         `json:"name"`
			Behavior *autoscalingv2.HorizontalPodAutoscalerBehavior `json:"behavior"`
		} `json:"horizontalPodAutoscalerConfig"`
		ScalingModifiers struct {
			Formula string `json:"formula"`
		} `json:"scalingModifiers"`
	} `json:"advanced"`
	Triggers []trigger `json:"triggers"`
}

type trigger struct {
	Type       string                         `json:"type"`
	MetricType autoscalingv2.MetricTargetType `json:"metricType"`
	Metadata   map[string]string              `json:"metadata"`
}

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

func (t trigger) targetType() autoscalingv2.MetricTargetType {
	older := t.Metadata["type"]
	switch {
	case t.MetricType != "" || t.Type != "datadog":
		return cmp.Or(t.MetricType, autoscalingv2.MetricTargetType(older))
	case strings.EqualFold(older, "global"):
		return autoscalingv2.ValueMetricType
	}
	return autoscalingv2.AverageValueMetricType
}

// datadogMetric has no name where the trigger has a query of its own.
func (t trigger) datadogMetric(namespace string) types.NamespacedName {
	return types.NamespacedName{Namespace: cmp.Or(t.Metadata["datadogMetricNamespace"], namespace), Name: t.Metadata["datadogMetricName"]}
}

// decodeLeniently gives an empty spec for a malformed one, which is KEDA's to refuse.
func decodeLeniently(scaledObject *unstructured.Unstructured) (written scaledObjectSpec) {
	if (fields.Field{Path: "spec", Value: scaledObject.Object["spec"]}).Decode(&written) != nil {
		return scaledObjectSpec{}
	}
	return written
}

// DatadogTrigger is a ScaledObject's trigger on a DatadogMetric, or else on a query.
type DatadogTrigger struct {
	Field         fields.Path
	DatadogMetric types.NamespacedName
	Query         string
	// JoinsSeries is true with a queryAggregator.
	JoinsSeries bool
	// TargetType is empty where a formula takes the place of the triggers' targets.
	TargetType autoscalingv2.MetricTargetType
}

// DatadogTriggers lists a ScaledObject's triggers of type datadog.
func DatadogTriggers(scaledObject *unstructured.Unstructured) (all []DatadogTrigger) {
	written := decodeLeniently(scaledObject)
	for i, t := range written.Triggers {
		if t.Type != "datadog" {
			continue
		}
		found := DatadogTrigger{
			Field: fields.Path("spec.triggers").Index(i), DatadogMetric: t.datadogMetric(scaledObject.GetNamespace()),
			Query: t.Metadata["query"], JoinsSeries: t.Metadata["queryAggregator"] != "",
		}
		if written.Advanced.ScalingModifiers.Formula == "" {
			found.TargetType = t.targetType()
		}
		all = append(all, found)
	}
	return all
}

// ResourceTriggers yields a ScaledObject's triggers on CPU or memory, as metrics without a target value.
func ResourceTriggers(scaledObject *unstructured.Unstructured) iter.Seq2[fields.Path, hpa.Metric] {
	return func(yield func(fields.Path, hpa.Metric) bool) {
		for i, t := range decodeLeniently(scaledObject).Triggers {
			metric := hpa.Metric{Type: autoscalingv2.ResourceMetricSourceType, Name: t.Type, Of: t.Metadata["containerName"], TargetType: t.targetType()}
			if (t.Type == "cpu" || t.Type == "memory") && !yield(fields.Path("spec.triggers").Index(i), metric) {
				return
			}
		}
	}
}

// compileScaledObject goes by the HPA that KEDA makes.
func (s *Subject) compileScaledObject() error {
	var written scaledObjectSpec
	if err := (fields.Field{Path: "spec", Value: s.Object.Object["spec"]}).Decode(&written); err != nil {
		return err
	}
	annotations := s.Object.GetAnnotations()
	paused := slices.ContainsFunc([]string{"paused", "paused-scale-in", "paused-scale-out"}, func(name string) bool {
		set, _ := strconv.ParseBool(annotations["autoscaling.keda.sh/"+name])
		return set
	})
	switch {
	case paused || annotations["autoscaling.keda.sh/paused-replicas"] != "":
		return errors.New("it is paused")
	case written.Advanced.ScalingModifiers.Formula != "":
		return errors.New("its scalingModifiers combine the triggers, and no formula is replayed")
	case len(written.Triggers) == 0:
		return errors.New("it has no trigger; add one")
	}
	spec := autoscalingv2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: TargetOf(s.Object), Behavior: written.Advanced.HPA.Behavior,
		MinReplicas: new(max(written.MinReplicaCount, 1)), MaxReplicas: ptr.Deref(written.MaxReplicaCount, 100),
	}
	for i, t := range written.Triggers {
		metric, err := t.metric(s.Object.GetNamespace())
		if err != nil {
			return fields.Errorf(fields.Path("spec.triggers").Index(i), "%w", err)
		}
		spec.Metrics = append(spec.Metrics, metric)
	}
	if err := s.compileHPASpec(&spec); err != nil {
		return err
	}
	for i, t := range written.Triggers {
		if s.Metrics[i].External && t.Metadata["datadogMetricName"] == "" {
			s.Metrics[i].Query = t.Metadata["query"]
		}
	}
	if written.MinReplicaCount == 0 {
		s.Notes = append(s.Notes, "scaling to zero is not replayed, so it keeps one replica")
	}
	s.HPAName, s.triggers = cmp.Or(written.Advanced.HPA.Name, "keda-hpa-"+s.Object.GetName()), written.Triggers
	return nil
}

func (t trigger) metric(namespace string) (metric autoscalingv2.MetricSpec, err error) {
	if t.Type != "cpu" && t.Type != "memory" && t.Type != "datadog" {
		return metric, fmt.Errorf("has the type %.40q, and only cpu, memory and datadog have a history in Datadog", t.Type)
	}
	amount, valid := figure.ParseQuantity(t.Metadata[t.targetKey()])
	if !valid {
		return metric, fmt.Errorf("needs a number in metadata.%s", t.targetKey())
	}
	var target autoscalingv2.MetricTarget
	switch t.targetType() {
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
