package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Status is the latest decision. Windows and delays are counted from its
// timestamps, so they outlive a restart.
type Status struct {
	// The generation of the spec that this status describes.
	ObservedGeneration *int64 `json:"observedGeneration,omitempty"`
	// When the replica count was last changed, or a dry run would have changed it.
	LastScaleTime *metav1.Time `json:"lastScaleTime,omitempty"`
	// How many times that has happened.
	ScalingEventsCount int32 `json:"scalingEventsCount,omitempty"`
	// The count in the target's spec when the decision was made.
	CurrentReplicas int32 `json:"currentReplicas"`
	// The count that was applied, or that a dry run would apply.
	DesiredReplicas int32 `json:"desiredReplicas"`
	// The figures that were compared with the watermarks. In a large cluster
	// they can lag; the Recommendation of the same name is always live.
	// +listType=atomic
	CurrentMetrics []MetricStatus `json:"currentMetrics,omitempty"`
	// Whether the autoscaler can scale, and what holds it back.
	// +listType=atomic
	Conditions []Condition `json:"conditions,omitempty"`
	// The type of the condition that changed last.
	LastConditionType string `json:"lastConditionType,omitempty"`
	// The status of that condition.
	LastConditionState string `json:"lastConditionState,omitempty"`
}

// ConditionType names an aspect of the autoscaler's state.
type ConditionType string

// Condition is one aspect of the autoscaler's state.
type Condition struct {
	// The aspect, such as AbleToScale.
	Type ConditionType `json:"type"`
	// True, False or Unknown.
	Status corev1.ConditionStatus `json:"status"`
	// When the status last changed.
	LastTransitionTime metav1.Time `json:"lastTransitionTime,omitempty"`
	// The cause, in CamelCase.
	Reason string `json:"reason,omitempty"`
	// The cause in words, with any remedy.
	Message string `json:"message,omitempty"`
}

// MetricStatus is one metric's figure, in the shape of autoscaling/v2beta1.
type MetricStatus struct {
	// External or Resource, naming the field that is set.
	Type MetricSourceType `json:"type"`
	// An External metric, or a recommender's observed value.
	External *ExternalMetricStatus `json:"external,omitempty"`
	// A Resource metric.
	Resource *ResourceMetricStatus `json:"resource,omitempty"`
	// Never set; part of the autoscaling/v2beta1 shape.
	ContainerResource *ContainerResourceMetricStatus `json:"containerResource,omitempty"`
	// Never set; part of the autoscaling/v2beta1 shape.
	Object *ObjectMetricStatus `json:"object,omitempty"`
	// Never set; part of the autoscaling/v2beta1 shape.
	Pods *PodsMetricStatus `json:"pods,omitempty"`
}

// ExternalMetricStatus is an External metric's figure.
type ExternalMetricStatus struct {
	// The metric's name in the spec.
	MetricName string `json:"metricName"`
	// The metric's selector in the spec.
	MetricSelector *metav1.LabelSelector `json:"metricSelector,omitempty"`
	// The value, divided by the ready pods under the average algorithm.
	CurrentValue resource.Quantity `json:"currentValue"`
	// Never set.
	CurrentAverageValue *resource.Quantity `json:"currentAverageValue,omitempty"`
}

// ResourceMetricStatus is a Resource metric's figure.
type ResourceMetricStatus struct {
	// cpu or memory.
	Name corev1.ResourceName `json:"name"`
	// The sum over the pods, divided by their number under the average algorithm.
	CurrentAverageValue resource.Quantity `json:"currentAverageValue"`
	// Never set.
	CurrentAverageUtilization *int32 `json:"currentAverageUtilization,omitempty"`
}

// ContainerResourceMetricStatus only completes the schema.
type ContainerResourceMetricStatus struct {
	Name                      corev1.ResourceName `json:"name"`
	Container                 string              `json:"container"`
	CurrentAverageValue       resource.Quantity   `json:"currentAverageValue"`
	CurrentAverageUtilization *int32              `json:"currentAverageUtilization,omitempty"`
}

// ObjectMetricStatus only completes the schema.
type ObjectMetricStatus struct {
	Target       CrossVersionObjectReference `json:"target"`
	MetricName   string                      `json:"metricName"`
	Selector     *metav1.LabelSelector       `json:"selector,omitempty"`
	CurrentValue resource.Quantity           `json:"currentValue"`
	AverageValue *resource.Quantity          `json:"averageValue,omitempty"`
}

// PodsMetricStatus only completes the schema.
type PodsMetricStatus struct {
	MetricName          string                `json:"metricName"`
	Selector            *metav1.LabelSelector `json:"selector,omitempty"`
	CurrentAverageValue resource.Quantity     `json:"currentAverageValue"`
}
