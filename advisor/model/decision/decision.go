package decision

import (
	"time"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
)

// Decision is a replica count with the whole of its reasoning.
type Decision struct {
	Current, Ready, Proposed, Recommended int32
	// Steps lead from Current to Recommended. There is always at least one, and
	// the last is the deciding one.
	Steps []Step
	// Proposals has one entry for each of the policy's metrics.
	Proposals []Proposal

	// Prediction is nil unless the policy is predictive.
	Prediction *Prediction

	// Min and Max are the bounds in force, after Schedules moved them.
	Min, Max  int32
	Schedules []string

	// Unusable says why no metric was used, whatever its value.
	Unusable *Step
	// Awaiting is true while a metric's first value is on its way.
	Awaiting bool
	// Above and Below are each true if true of any metric.
	Above, Below bool
	// Limit is the step limit or bound that changed the proposal.
	Limit *Step
	// Holds are all that are in force, whether or not they changed the count.
	Holds []Hold

	// UpOpens and DownOpens are when the forbidden windows end; zero once they have.
	UpOpens, DownOpens time.Time
	// Recheck is when the same inputs could next give another decision; zero for never.
	Recheck time.Time
}

// Deciding returns the last step.
func (d Decision) Deciding() Step { return d.Steps[len(d.Steps)-1] }

// Step is one rule that was applied.
type Step struct {
	Reason   Reason
	From, To int32
	Message  string
}

// Proposal is what one metric asks for.
type Proposal struct {
	Replicas int32
	Reason   Reason
	Position Position
	// Usage is the figure compared with the watermarks, where HasUsage.
	Usage    float64
	HasUsage bool

	// pods is how many Usage was multiplied by, where that is not the ready ones.
	pods int32
}

// Position is where a metric lies against its band.
type Position int

// The positions.
const (
	Unknown Position = iota
	Below
	Within
	Above
)

// Reason names a step. Reasons are public: they appear in recommendations,
// conditions and events.
type Reason string

// Reasons for a proposal.
const (
	AboveHighWatermark Reason = "AboveHighWatermark"
	BelowLowWatermark  Reason = "BelowLowWatermark"
	WithinWatermarks   Reason = "WithinWatermarks"
	Converging         Reason = "Converging"
	Forecast           Reason = "Forecast"
	RecommenderAdvice  Reason = "RecommenderAdvice"
	ZeroDistrusted     Reason = "ZeroDistrusted"
	SampleBeforeScale  Reason = "SampleBeforeScale"
	ValueUnsettled     Reason = "ValueUnsettled"
	PodsAtSample       Reason = "PodsAtSample"
	MetricFailed       Reason = recommendationv1alpha1.ReasonMetricFailed
	MetricAwaited      Reason = "MetricAwaited"
	NoMetrics          Reason = "NoMetrics"
	TooFewReadyPods    Reason = "TooFewReadyPods"
	ScalingDisabled    Reason = "ScalingDisabled"
)

// Reasons for changing a proposal.
const (
	ScaleUpLimit      Reason = "ScaleUpLimit"
	ScaleDownLimit    Reason = "ScaleDownLimit"
	TooManyReplicas   Reason = "TooManyReplicas"
	TooFewReplicas    Reason = "TooFewReplicas"
	BackoffUpscale    Reason = recommendationv1alpha1.ReasonBackoffUpscale
	BackoffDownscale  Reason = recommendationv1alpha1.ReasonBackoffDownscale
	UpscaleDelay      Reason = "UpscaleDelay"
	DownscaleDelay    Reason = "DownscaleDelay"
	Schedule          Reason = "Schedule"
	Fallback          Reason = "Fallback"
	ScaleToZero       Reason = "ScaleToZero"
	WakeFromZero      Reason = "WakeFromZero"
	PlacementCap      Reason = "PlacementCap"
	ScaleInProtection Reason = "ScaleInProtection"
)

// Reasons for a hold.
const (
	Paused                  Reason = "Paused"
	Frozen                  Reason = "Frozen"
	SharedTarget            Reason = "SharedTarget"
	DatadogMonitorNotOK     Reason = "DatadogMonitorNotOK"
	FailedGetDatadogMonitor Reason = "FailedGetDatadogMonitor"
)
