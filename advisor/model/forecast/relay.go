package forecast

import (
	"math"
	"time"
)

// Relay carries on the Outlook of a model that has been lost, as in a restart, until
// another has learned enough. It keeps that model's headroom above live demand.
type Relay struct {
	Outlook
	// Capacity is the one that Replicas were chosen for, or 0 for the goal's.
	Capacity float64
	// recent jumps to each new high of demand, and sinks over about as long as a sudden fall is held.
	recent float64
}

// Observe moves the outlook with one minute. Older ones than it has had are ignored.
func (r *Relay) Observe(minute time.Time, demand float64, goal Goal) {
	if !minute.After(r.Through) || !goal.isDemand(demand) {
		return
	}
	if r.Level == 0 { // the first release stored none
		r.Level = demand
	}
	if r.recent == 0 {
		r.recent = r.Level
	}
	r.Through, r.recent = minute, max(demand, r.recent+(demand-r.recent)/fallHold)

	replicas, step := float64(r.Replicas), math.Round((r.recent-r.Level)/goal.Capacity)
	if step < 0 && (-step < 0.1*replicas || demand < fallShare*r.recent) {
		step = 0
	}
	step = min(max(replicas+step, needFor(demand/goal.Capacity)), mostReplicas) - replicas
	r.Replicas += int32(step)
	r.Level, r.Demand = max(r.Level+step*goal.Capacity, 0), max(r.Demand+step*goal.Capacity, demand)
}

// Resize follows a change of what a replica carries.
func (r *Relay) Resize(capacity float64) {
	if r.Capacity > 0 {
		r.Replicas = int32(min(needFor(float64(r.Replicas)*r.Capacity/capacity), mostReplicas))
	}
	r.Capacity = capacity
}
