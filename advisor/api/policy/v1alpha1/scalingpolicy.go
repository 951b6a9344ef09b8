package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ScalingPolicy adds controls to one WatermarkPodAutoscaler (WPA) or HorizontalPodAutoscaler
// (HPA). An HPA follows it by reading the External metric scalingpolicy@NAME.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Autoscaler",type=string,JSONPath=`.status.autoscaler`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Active schedules",type=string,JSONPath=`.status.activeSchedules`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ScalingPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The controls. Every one is optional.
	Spec ScalingPolicySpec `json:"spec,omitempty"`
	// Whether the policy is in force.
	Status ScalingPolicyStatus `json:"status,omitzero,omitempty"`
}

// ScalingPolicyList is a list of ScalingPolicies.
// +kubebuilder:object:root=true
type ScalingPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ScalingPolicy `json:"items"`
}

// ScalingPolicySpec holds the controls.
type ScalingPolicySpec struct {
	// The autoscaler to extend. Defaults to the WPA with the policy's name.
	AutoscalerRef *AutoscalerReference `json:"autoscalerRef,omitempty"`
	// Stops scaling in one direction or both, even to meet the bounds.
	Pause *Pause `json:"pause,omitempty"`
	// A floor on replicas while a metric fails.
	Fallback *Fallback `json:"fallback,omitempty"`
	// Periods with other bounds. Where several overlap, the highest minimum and
	// the highest maximum hold.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	Schedules []Schedule `json:"schedules,omitempty"`
	// Removes every replica while all metrics are zero.
	ScaleToZero *ScaleToZero `json:"scaleToZero,omitempty"`
	// Chooses replicas from a forecast of demand, to meet an overload budget.
	Predictive *Predictive `json:"predictive,omitempty"`
	// What to do when the replicas asked for would not fit on today's nodes.
	Placement *Placement `json:"placement,omitempty"`
	// Removes idle pods first, and never a busy one.
	ScaleInProtection *ScaleInProtection `json:"scaleInProtection,omitempty"`
}

// AutoscalerReference names an autoscaler in the same namespace.
type AutoscalerReference struct {
	// The autoscaler's kind. Defaults to WatermarkPodAutoscaler.
	// +kubebuilder:validation:Enum=WatermarkPodAutoscaler;HorizontalPodAutoscaler
	Kind string `json:"kind,omitempty"`
	// The autoscaler's name. Defaults to the policy's.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name,omitempty"`
}

// Pause stops scaling.
type Pause struct {
	// Add no replicas.
	ScaleUp bool `json:"scaleUp,omitempty"`
	// Remove no replicas.
	ScaleDown bool `json:"scaleDown,omitempty"`
}

// Fallback is a floor on replicas while a metric fails.
type Fallback struct {
	// How long a metric must have failed, such as 5m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,6}([.][0-9]+)?[hms])+$') && duration(self) >= duration('0s') && duration(self) <= duration('168h')",message="must be a duration from 0s to 168h, such as 5m"
	After metav1.Duration `json:"after"`
	// The floor. It never exceeds the maximum in force.
	// +kubebuilder:validation:Minimum=1
	Replicas int32 `json:"replicas"`
}

// Schedule moves the bounds for a period: a recurring one (start and duration)
// or a single one (from and until).
// +kubebuilder:validation:XValidation:rule="has(self.start) ? has(self.duration) && !has(self.from) && !has(self.until) : has(self.from) && has(self.until) && !has(self.duration)",message="give either start and duration, or from and until"
// +kubebuilder:validation:XValidation:rule="has(self.start) || !has(self.timeZone)",message="timeZone goes with start; from and until carry their own offset"
// +kubebuilder:validation:XValidation:rule="!has(self.from) || !has(self.until) || self.from < self.until",message="until must be later than from"
// +kubebuilder:validation:XValidation:rule="has(self.minReplicas) || has(self.maxReplicas)",message="give minReplicas, maxReplicas or both"
// +kubebuilder:validation:XValidation:rule="!has(self.minReplicas) || !has(self.maxReplicas) || self.minReplicas <= self.maxReplicas",message="minReplicas must not exceed maxReplicas"
type Schedule struct {
	// Identifies the schedule in status and recommendations.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
	// When each period starts, as five cron fields, such as "0 8 * * 1-5". A time
	// that the clocks skip starts as they change; one that they repeat starts once.
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:XValidation:rule="self.matches('^(?i)([*]|[0-5]?[0-9](-[0-5]?[0-9])?)(/[1-9][0-9]?)?(,([*]|[0-5]?[0-9](-[0-5]?[0-9])?)(/[1-9][0-9]?)?)* +([*]|([01]?[0-9]|2[0-3])(-([01]?[0-9]|2[0-3]))?)(/[1-9][0-9]?)?(,([*]|([01]?[0-9]|2[0-3])(-([01]?[0-9]|2[0-3]))?)(/[1-9][0-9]?)?)* +([*]|(0?[1-9]|[12][0-9]|3[01])(-(0?[1-9]|[12][0-9]|3[01]))?)(/[1-9][0-9]?)?(,([*]|(0?[1-9]|[12][0-9]|3[01])(-(0?[1-9]|[12][0-9]|3[01]))?)(/[1-9][0-9]?)?)* +([*]|(0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(-(0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))?)(/[1-9][0-9]?)?(,([*]|(0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(-(0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))?)(/[1-9][0-9]?)?)* +([*]|([0-6]|sun|mon|tue|wed|thu|fri|sat)(-([0-6]|sun|mon|tue|wed|thu|fri|sat))?)(/[1-9][0-9]?)?(,([*]|([0-6]|sun|mon|tue|wed|thu|fri|sat)(-([0-6]|sun|mon|tue|wed|thu|fri|sat))?)(/[1-9][0-9]?)?)*$')",message="must be five cron fields (minute 0-59, hour 0-23, day 1-31, month 1-12, weekday 0-6 from Sunday), such as '0 8 * * 1-5'"
	Start string `json:"start,omitempty"`
	// How long each period lasts in elapsed time, such as 10h.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,6}([.][0-9]+)?[hms])+$') && duration(self) >= duration('1s') && duration(self) <= duration('8784h')",message="must be a duration from 1s to 8784h, such as 10h"
	Duration *metav1.Duration `json:"duration,omitempty"`
	// The IANA time zone of start, such as Europe/Paris. Defaults to UTC.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule="self != 'Local' && self.matches('^[A-Za-z][A-Za-z0-9_+/-]*$') && timestamp('2020-01-01T00:00:00Z').getHours(self) >= 0",message="must be an IANA time zone, such as Europe/Paris"
	TimeZone string `json:"timeZone,omitempty"`
	// When the single period starts.
	From *metav1.Time `json:"from,omitempty"`
	// When it ends.
	Until *metav1.Time `json:"until,omitempty"`
	// The minimum during the period. It raises a lower maximum with it.
	// +kubebuilder:validation:Minimum=1
	MinReplicas *int32 `json:"minReplicas,omitempty"`
	// The maximum during the period. Replicas come down to it within the WPA's
	// limits and windows, and not while above the high watermark or without data.
	// +kubebuilder:validation:Minimum=1
	MaxReplicas *int32 `json:"maxReplicas,omitempty"`
}

// ScaleToZero removes every replica of an idle workload. The first value above
// zero, or a failing metric, brings it back. It needs External metrics only.
type ScaleToZero struct {
	// How long every metric must have been exactly zero, such as 15m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,6}([.][0-9]+)?[hms])+$') && duration(self) >= duration('1s') && duration(self) <= duration('168h')",message="must be a duration from 1s to 168h, such as 15m"
	After metav1.Duration `json:"after"`
}

// PlacementMode says what follows from the room on today's nodes.
// +kubebuilder:validation:Enum=Advise;Cap
type PlacementMode string

const (
	// PlacementAdvise only reports. Pending pods are what wakes a node autoscaler.
	PlacementAdvise PlacementMode = "Advise"
	// PlacementCap holds a scale up at what fits.
	PlacementCap PlacementMode = "Cap"
)

// Placement relates a scale up to the room on today's nodes.
type Placement struct {
	// Advise only reports what fits. Cap, for a cluster that cannot grow, holds a
	// scale up at what fits; it never removes a replica.
	// +kubebuilder:default=Advise
	Mode PlacementMode `json:"mode,omitempty"`
}

// ScaleInProtection keeps busy pods through a scale down. Tidemark needs the
// right to patch pods in this namespace.
type ScaleInProtection struct {
	// A Datadog query with one series for each pod, such as
	// "sum:jobs.running{service:web} by {pod_name}". A pod is idle only while its
	// value is zero or less; one that is missing from the reply is busy.
	// +kubebuilder:validation:MaxLength=4096
	// +kubebuilder:validation:XValidation:rule="self.matches('by[[:space:]]*[{][^,{}]+[}]')",message="must group by one tag that holds the pod's name, such as 'by {pod_name}'"
	Query string `json:"query"`
}

// ScalingPolicyStatus says whether the policy is in force.
type ScalingPolicyStatus struct {
	// The name of the autoscaler that the policy extends.
	Autoscaler string `json:"autoscaler,omitempty"`
	// The schedules that are in force now.
	// +listType=atomic
	ActiveSchedules []string `json:"activeSchedules,omitempty"`
	// Since when a metric of the HPA has failed, while the policy has a fallback.
	FailingSince *metav1.Time `json:"failingSince,omitempty"`
	// Ready is true while all of the policy is in force.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
