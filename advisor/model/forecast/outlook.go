// Package forecast chooses replicas from a quantile of coming demand. It has no
// client, clock or logger, so replay and the live loop cannot disagree.
package forecast

import (
	"math"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/measure"
)

// Goal is what the user states, or what has been measured in its place.
type Goal struct {
	// Capacity is the demand that one replica can carry.
	Capacity float64
	// Budget is the share of minutes that may be overloaded, as a fraction.
	Budget float64
	// Startup is how long a new replica takes until it serves.
	Startup time.Duration
	// DistrustZero makes a value of 0 a gap, as a metric that is broken may read so.
	DistrustZero bool
}

// Basis is what a forecast takes a replica to be, and how that is known. Replicas share it as JSON.
type Basis struct {
	// Capacity is 0 while it is unknown.
	Capacity     float64        `json:"capacity"`
	CapacityFrom measure.Source `json:"capacityFrom,omitempty"`
	Startup      time.Duration  `json:"startup"`
	StartupFrom  measure.Source `json:"startupFrom"`
	// CPURequest is one pod's, in cores, or 0. OfCPU is true where demand is in cores too.
	CPURequest float64 `json:"cpuRequest,omitempty"`
	OfCPU      bool    `json:"ofCPU,omitempty"`
}

// OwnTarget is the source of a capacity that nothing else gives: the autoscaler's target, or its high watermark.
const OwnTarget measure.Source = "Target"

// mostReplicas is the pods of the largest cluster that Kubernetes supports. A
// value that would need more is a fault of the metric, and is not learned from.
const mostReplicas = 150_000

func (g Goal) isDemand(value float64) bool {
	load := value / g.Capacity
	return load >= 0 && load <= mostReplicas && !math.IsInf(value, 0) && (value != 0 || !g.DistrustZero)
}

// State says whether an Outlook can be relied on.
type State string

// The states.
const (
	// Learning has too little history.
	Learning State = "Learning"
	Ready    State = "Ready"
	// MissingBudget has kept overloading more minutes than the budget allows.
	MissingBudget State = "MissingBudget"
)

// Outlook is all that a decision needs of a forecast. Replicas share it as JSON.
type Outlook struct {
	State State `json:"state"`
	// Through is the start of the newest minute that has been observed.
	Through time.Time `json:"through"`
	// Lag is how old that minute was taken to be when it is acted on.
	Lag time.Duration `json:"lag"`
	// Demand is the total to provide for, and Replicas the count to hold. That
	// count is kept through brief dips, so it can exceed Demand over Capacity.
	Demand   float64 `json:"demand"`
	Replicas int32   `json:"replicas"`
	// Level is the recent demand that they were chosen at.
	Level float64 `json:"level,omitempty"`
	// Utilization is the share of its replicas' capacity that demand has used over about a day.
	Utilization float64 `json:"utilization,omitempty"`
	// Overloaded is the share of recent minutes that count against the budget, as a fraction.
	Overloaded float64 `json:"overloaded"`
	// Learned is how much history has been observed, and Needed how much ends Learning.
	Learned time.Duration `json:"learned"`
	Needed  time.Duration `json:"needed"`
}
