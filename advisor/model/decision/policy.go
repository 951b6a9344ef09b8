package decision

import (
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

// Policy is a valid WPA spec with its defaults applied, plus its ScalingPolicy.
type Policy struct {
	Min, Max int32
	Metrics  []Metric

	Average      bool    // divide each value by the ready pods
	Tolerance    float64 // fraction, 0 to 1
	TolerateZero bool
	Converge     Convergence
	Modulo       int32 // at least 1

	Up, Down Pace

	MinAvailablePercent int32
	// CPUReported is true for a target of a kind whose CPU Datadog knows by its name.
	CPUReported bool
	Controls
}

// Pace is how fast replicas may move in one direction.
type Pace struct {
	LimitPercent float64       // of the current count; 0 forbids the direction
	Window       time.Duration // since the last scale
	Delay        time.Duration // outside the band
}

// Metric is one input with its watermarks.
type Metric struct {
	Name      string
	Source    Source
	Low, High float64
	// Suffix is the one that the spec writes the watermarks with.
	Suffix figure.Suffix
}

// Source says where a metric comes from.
type Source int

// The sources.
const (
	External Source = iota
	Resource
	Recommender
)

// Convergence is the edge of the band that replicas drift towards.
type Convergence int

// The kinds of convergence.
const (
	NoConvergence Convergence = iota
	TowardsHigh
	TowardsLow
)

// Controls are a ScalingPolicy's. The zero value changes nothing.
type Controls struct {
	PauseUp, PauseDown bool
	// Broken pauses scaling down: whatever the policy meant to keep must not go meanwhile.
	Broken           bool
	FallbackAfter    time.Duration
	FallbackReplicas int32 // 0 for no fallback
	Schedules        []ScheduledBounds
	ZeroAfter        time.Duration // 0 for never
	Predictive       *Predictive   // nil without
	// CapToRoom holds a scale up at Observation.Room.
	CapToRoom bool
	// ProtectsBusyPods is true where there should be an Observation.Protection.
	ProtectsBusyPods bool
}

// OnlyAdvises reports whether the controls are a forecast in mode Advise, and nothing that sets a count.
func (c *Controls) OnlyAdvises() bool {
	return c.Predictive != nil && !c.Predictive.Apply && !c.PauseUp && !c.PauseDown && !c.Broken && c.FallbackReplicas == 0 && len(c.Schedules) == 0
}

// Predictive is a goal for the forecast, and whether the forecast may decide.
type Predictive struct {
	// Goal is as stated. Its Capacity is 0 if that is to be measured.
	forecast.Goal
	MeasuresStartup bool
	Apply           bool
}
