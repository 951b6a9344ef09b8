package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Recommendation is what an autoscaler would do now, and why. It is computed
// on request, and has the labels of its autoscaler. It is named after a WPA, or
// hpa:NAME after an HPA.
// +kubebuilder:object:root=true
type Recommendation struct {
	metav1.TypeMeta `json:",inline"`
	// Standard object metadata, taken from the autoscaler.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The autoscaler that this recommendation is for.
	Autoscaler AutoscalerReference `json:"autoscaler"`
	// The workload that the autoscaler scales.
	Target TargetReference `json:"target"`
	// The replica count before and after the decision.
	Replicas Replicas `json:"replicas"`
	// Each metric's value, and the replica count that it asks for.
	// +optional
	// +listType=atomic
	Metrics []Metric `json:"metrics,omitempty"`
	// The way from the current count to the recommended one: first what the
	// metrics ask for, then each rule that applied. The last step is the deciding one.
	// +optional
	// +listType=atomic
	Steps []Step `json:"steps,omitempty"`
	// Problems with the autoscaler's settings, each with its remedy.
	// +optional
	// +listType=atomic
	Findings []Finding `json:"findings,omitempty"`
	// What bounds the next move, whatever the metrics ask for.
	// +optional
	Constraints *Constraints `json:"constraints,omitempty"`
	// What its ScalingPolicy asks of an HPA.
	// +optional
	Policy *PolicyRequest `json:"policy,omitempty"`
	// The forecast, for an autoscaler whose ScalingPolicy has spec.predictive.
	// +optional
	Forecast *Forecast `json:"forecast,omitempty"`
	// How many replicas today's nodes can hold. A list leaves it out.
	// +optional
	Placement *Placement `json:"placement,omitempty"`
	// The schedule of its ScalingPolicy that starts next. A list leaves it out.
	// +optional
	NextSchedule *NextSchedule `json:"nextSchedule,omitempty"`
	// The target's past scales, whoever made them, newest first. Lists and watches leave them out.
	// +optional
	// +listType=atomic
	History []Scale `json:"history,omitempty"`
}

// RecommendationList is a list of recommendations.
// +kubebuilder:object:root=true
type RecommendationList struct {
	metav1.TypeMeta `json:",inline"`
	// Standard list metadata.
	// +optional
	metav1.ListMeta `json:"metadata,omitempty"`
	// The recommendations, by namespace and name.
	Items []Recommendation `json:"items"`
}

// AutoscalerReference names an autoscaler in the recommendation's namespace.
type AutoscalerReference struct {
	// The autoscaler's kind, such as WatermarkPodAutoscaler.
	Kind string `json:"kind"`
	// The autoscaler's name.
	Name string `json:"name"`
}

// TargetReference names a workload in the recommendation's namespace.
type TargetReference struct {
	// The workload's API group and version, as resolved where the autoscaler gives none.
	// +optional
	APIVersion string `json:"apiVersion,omitempty"`
	// The workload's kind, such as Deployment.
	Kind string `json:"kind"`
	// The workload's name.
	Name string `json:"name"`
}

// Replicas are the counts that a decision starts from and arrives at.
type Replicas struct {
	// The count in the target's spec.
	Current int32 `json:"current"`
	// The target's pods that are ready.
	Ready int32 `json:"ready"`
	// The count that the metrics ask for, before limits and waits.
	Proposed int32 `json:"proposed"`
	// The count after limits and waits: what the target should have now.
	Recommended int32 `json:"recommended"`
}

// Position is where a value lies against its watermarks.
// +enum
type Position string

const (
	// PositionAbove is over the high watermark plus the tolerance.
	PositionAbove Position = "Above"
	// PositionWithin is between the watermarks, tolerance included.
	PositionWithin Position = "Within"
	// PositionBelow is under the low watermark less the tolerance.
	PositionBelow Position = "Below"
	// PositionUnknown is for a metric with no value that can be used.
	PositionUnknown Position = "Unknown"
)

// Metric is one metric's part in a decision.
type Metric struct {
	// The metric's name in the autoscaler.
	Name string `json:"name"`
	// The Datadog query behind the name, with its variables unexpanded.
	// +optional
	Query string `json:"query,omitempty"`
	// The figure compared with the watermarks: the metric's value, divided by
	// the ready pods under the average algorithm. Absent when there is none.
	// +optional
	Value *resource.Quantity `json:"value,omitempty"`
	// When the value was measured.
	// +optional
	Timestamp *metav1.Time `json:"timestamp,omitempty"`
	// Under this, the metric asks for fewer replicas.
	// +optional
	LowWatermark *resource.Quantity `json:"lowWatermark,omitempty"`
	// Over this, the metric asks for more replicas.
	// +optional
	HighWatermark *resource.Quantity `json:"highWatermark,omitempty"`
	// For an HPA, the metric's type: External, Resource, ContainerResource, Pods or Object.
	// +optional
	Type string `json:"type,omitempty"`
	// For an HPA, the figure that it steers the value to. The watermarks are
	// then the edges of its tolerance.
	// +optional
	Target *resource.Quantity `json:"target,omitempty"`
	// What the target and the value measure: Value, AverageValue, or Utilization in percent.
	// +optional
	TargetType string `json:"targetType,omitempty"`
	// The suffix that the autoscaler's spec writes this metric's watermarks or target with,
	// such as m, M or Mi. It is for display, and changes no value.
	// +optional
	Suffix string `json:"suffix,omitempty"`
	// Where the value lies against the watermarks. While a forecast is in force
	// they are left out, and this says whether it asks for more replicas or fewer.
	Position Position `json:"position"`
	// The replica count that this metric asks for.
	Proposed int32 `json:"proposed"`
	// Why the metric's latest refresh failed, and what to change.
	// +optional
	Error string `json:"error,omitempty"`
	// For a Datadog metric, the kind of that failure in CamelCase, such as BadKeys or NoQuota.
	// +optional
	ErrorReason string `json:"errorReason,omitempty"`
}

// Step is one rule that was applied in a decision.
type Step struct {
	// The rule, in CamelCase, such as ScaleUpLimit.
	Reason string `json:"reason"`
	// The replica count before the rule.
	From int32 `json:"from"`
	// The replica count after it.
	To int32 `json:"to"`
	// The rule's effect, in words.
	Message string `json:"message"`
}

// Severity says how much a finding matters.
// +enum
type Severity string

const (
	// SeverityError is for a setting that stops the autoscaler from working.
	SeverityError Severity = "Error"
	// SeverityWarning is for a setting that probably does not do what was meant.
	SeverityWarning Severity = "Warning"
)

// Finding is a problem with an autoscaler's settings.
type Finding struct {
	// The kind of problem, in CamelCase, such as MisspeltValue.
	Code string `json:"code"`
	// How much it matters.
	Severity Severity `json:"severity"`
	// The problem, and what to change.
	Message string `json:"message"`
}
