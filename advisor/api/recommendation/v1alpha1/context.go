package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Constraints bound an autoscaler's next move.
type Constraints struct {
	// The minimum in force.
	MinReplicas int32 `json:"minReplicas"`
	// The maximum in force.
	MaxReplicas int32 `json:"maxReplicas"`
	// The schedules that are in force.
	// +optional
	// +listType=atomic
	Schedules []string `json:"schedules,omitempty"`
	// When the autoscaler last scaled.
	// +optional
	LastScaleTime *metav1.Time `json:"lastScaleTime,omitempty"`
	// What bounds a scale up.
	ScaleUp Direction `json:"scaleUp"`
	// What bounds a scale down.
	ScaleDown Direction `json:"scaleDown"`
}

// NextSchedule is the coming period of a schedule.
type NextSchedule struct {
	// The schedule's name.
	Name string `json:"name"`
	// When the period starts.
	From metav1.Time `json:"from"`
	// When it ends.
	Until metav1.Time `json:"until"`
	// The minimum in force at its start.
	MinReplicas int32 `json:"minReplicas"`
	// The maximum in force at its start.
	MaxReplicas int32 `json:"maxReplicas"`
}

// Direction is what bounds a move one way.
type Direction struct {
	// The farthest count that one step may reach, within the bounds.
	Limit int32 `json:"limit"`
	// When the window that forbids this move ends. Absent once it has.
	// +optional
	NotBefore *metav1.Time `json:"notBefore,omitempty"`
	// How long the metrics must ask for this move before it is made: a WPA's
	// delay, or an HPA's stabilization window.
	// +optional
	DelaySeconds int32 `json:"delaySeconds,omitempty"`
	// Since when they have asked for it, where that is known.
	// +optional
	AskedSince *metav1.Time `json:"askedSince,omitempty"`
	// What stops this move altogether, such as a pause or a freeze.
	// +optional
	HeldBy string `json:"heldBy,omitempty"`
}

// Forecast is what predictive scaling expects, and whether it decides.
type Forecast struct {
	// Apply or Advise, as in the ScalingPolicy.
	Mode string `json:"mode"`
	// True while the forecast makes the proposal, and false while the autoscaler's own thresholds do.
	InForce bool `json:"inForce"`
	// The forecast's state, in CamelCase: Ready, Learning, MissingBudget, Outdated, CapacityDoubted or Unsupported.
	Reason string `json:"reason"`
	// That state in words.
	Message string `json:"message"`
	// The total demand to provide for. Absent until there is a forecast.
	// +optional
	Demand *resource.Quantity `json:"demand,omitempty"`
	// The replica count that the forecast asks for.
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`
	// How far ahead it looks: start-up plus the metric's lag.
	// +optional
	HorizonSeconds int32 `json:"horizonSeconds,omitempty"`
	// What is forecast: the name of a metric, or cpu, which counts in cores.
	// +optional
	Metric string `json:"metric,omitempty"`
	// The demand that one replica carries. Absent until it is known.
	// +optional
	Capacity *resource.Quantity `json:"capacity,omitempty"`
	// Where that comes from: Stated, Request, CPUFit, MostCarried or Target.
	// +optional
	CapacityFrom string `json:"capacityFrom,omitempty"`
	// How long a new replica takes until it serves.
	// +optional
	StartupSeconds int32 `json:"startupSeconds,omitempty"`
	// Where that comes from: Stated, Pods or Default.
	// +optional
	StartupFrom string `json:"startupFrom,omitempty"`
	// The share of recent minutes in which demand exceeded the pods that were really
	// ready, in percent. Absent until a minute has been watched.
	// +optional
	OverloadedPercent *resource.Quantity `json:"overloadedPercent,omitempty"`
	// How many minutes that share is of. They weigh less as they age, over about three days.
	// +optional
	WatchedMinutes int32 `json:"watchedMinutes,omitempty"`
	// The cause of most of that overload, in CamelCase: TooLittleHeadroom, PodsNotReady,
	// or the reason of the step that held replicas back.
	// +optional
	OverloadCause string `json:"overloadCause,omitempty"`
	// The share of recent minutes, history included, that following the forecast leaves overloaded, in percent.
	// +optional
	ExpectedOverloadedPercent *resource.Quantity `json:"expectedOverloadedPercent,omitempty"`
}

// PolicyRequest is what a ScalingPolicy asks of an HPA.
type PolicyRequest struct {
	// The ScalingPolicy's name.
	Name string `json:"name"`
	// The count that it wants at least, or 0.
	Replicas int32 `json:"replicas"`
	// The way from 0 to the value that scalingpolicy@NAME has.
	// +listType=atomic
	Steps []Step `json:"steps"`
}

// Placement is the room for a target's pods on today's nodes.
type Placement struct {
	// The replicas in all that today's nodes can hold, those already placed
	// included. Absent where it cannot be worked out.
	// +optional
	Schedulable *int32 `json:"schedulable,omitempty"`
	// What keeps out one more, in CamelCase, such as PodAntiAffinity.
	// +optional
	LimitedBy string `json:"limitedBy,omitempty"`
	// The same in words.
	// +optional
	Message string `json:"message,omitempty"`
	// What bears on these pods, but was left out of the count.
	// +optional
	// +listType=atomic
	NotModelled []string `json:"notModelled,omitempty"`
}

// Scale is one past change of the replica count, with what it was decided on.
type Scale struct {
	// When it was made.
	Time metav1.Time `json:"time"`
	// The replica count before.
	From int32 `json:"from"`
	// The replica count after.
	To int32 `json:"to"`
	// The pods that were ready, or 0 where that is not known.
	Ready int32 `json:"ready"`
	// True for one that spec.dryRun kept from the target.
	// +optional
	DryRun bool `json:"dryRun,omitempty"`
	// The field manager that wrote the count, where that is known.
	// +optional
	Manager string `json:"manager,omitempty"`
	// True for one that this autoscaler did not make. It has no metrics or steps.
	// +optional
	ByOther bool `json:"byOther,omitempty"`
	// True for one that Tidemark did not see happen. It was made between the scale
	// before it and its time, perhaps in several steps.
	// +optional
	NoticedLate bool `json:"noticedLate,omitempty"`
	// The metrics as they were. The time less a metric's timestamp is the age of its data.
	// +optional
	// +listType=atomic
	Metrics []Metric `json:"metrics,omitempty"`
	// The steps of the decision.
	// +optional
	// +listType=atomic
	Steps []Step `json:"steps,omitempty"`
}
