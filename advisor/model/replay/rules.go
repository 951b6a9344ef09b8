// Package replay runs the real decision functions over a metric's history, and
// scores the result. It has no client, clock or logger.
package replay

import (
	"math"
	"time"
)

// Rules describe the workload that a replay stands in for. Time moves in
// minutes, and each duration counts as the whole minutes that cover it.
type Rules struct {
	// Capacity is the demand that one replica can carry.
	Capacity float64
	// Startup is how long a new replica is paid for before it serves.
	Startup time.Duration
	// AtOnce is the most replicas that can start within one Startup, or 0 for any number.
	AtOnce int32
	// Lag is the age of the newest minute that a decision sees. It is at least
	// a minute, as a minute's value is known only once it has ended.
	Lag time.Duration
	// Warmup is the start of the history, which is replayed but not scored.
	Warmup time.Duration
	// Settling is how much later than a rise a fall in an External metric counts.
	Settling time.Duration
}

// Rounded returns the rules as they are applied.
func (r Rules) Rounded() Rules {
	r.Startup = time.Duration(r.startup()) * time.Minute
	r.Lag = time.Duration(r.lag()) * time.Minute
	r.Warmup = time.Duration(r.warmup()) * time.Minute
	return r
}

func (r Rules) startup() int { return minutes(r.Startup) }
func (r Rules) lag() int     { return max(1, minutes(r.Lag)) }
func (r Rules) warmup() int  { return minutes(r.Warmup) }

// Weakened returns the rules for replicas that carry a share less.
func (r Rules) Weakened(headroom float64) Rules {
	r.Capacity *= 1 - headroom
	return r
}

func minutes(span time.Duration) int { return int(math.Ceil(span.Minutes())) }

// Need is the fewest replicas that carry a demand.
func (r Rules) Need(demand float64) int32 {
	// In float64, 2.1 / 0.3 is a little over 7.
	const roundingError = 1e-12
	return int32(min(math.Ceil(demand/r.Capacity*(1-roundingError)), math.MaxInt32))
}
