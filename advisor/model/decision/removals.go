package decision

import (
	"slices"
	"time"
)

// carryForward is how long Datadog repeats a gauge after its source has stopped.
const carryForward = 5 * time.Minute

// removal is a fall in the target's replicas. The pods that went stay in a mean
// over pods for carryForward, at the low value that made them go.
type removal struct {
	at   time.Time
	pods int32
	// values has that of each metric at the time.
	values []float64
}

// logRemoval copies the list, which copies of a History share.
func (d *decider) logRemoval(keep time.Time) {
	history := &d.history
	gone := history.replicas - d.Current
	if history.replicas = d.Current; gone <= 0 {
		return
	}
	latest := removal{at: d.now, pods: gone, values: make([]float64, len(d.seen.Samples))}
	for i, sample := range d.seen.Samples {
		latest.values[i] = sample.Value
	}
	kept := slices.DeleteFunc(slices.Clone(history.removals), func(r removal) bool { return r.at.Before(keep.Add(-carryForward)) })
	history.removals = append(kept, latest)
}

// hiddenByRemovals is how much load a metric's mean may hide, by counting pods that have gone.
func (d *decider) hiddenByRemovals(index int, sample Sample) (load float64) {
	for _, r := range d.history.removals {
		// Pods that went since the oldest bucket count in full already.
		if index < len(r.values) && !r.at.After(sample.oldest()) && sample.Time.Sub(r.at) < carryForward {
			load += float64(r.pods) * max(sample.peak()-r.values[index], 0)
		}
	}
	return load
}
