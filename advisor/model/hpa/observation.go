package hpa

import (
	"slices"
	"time"
)

// Observation is what can be seen of a target and its metrics at one moment.
type Observation struct {
	Replicas       int32 // in the target's spec
	StatusReplicas int32
	Ready          int32    // pods that are Running and Ready
	Samples        []Sample // one for each of the policy's metrics
}

// Sample is what is known of one metric.
type Sample struct {
	// Value is an External or Object metric's own value, never divided by the
	// replicas. For the other types it is the average over Pods, in percent for Utilization.
	Value float64
	// Failure says why there is no value.
	Failure string

	// Replicas is the count at which the value was measured; 0 for today's.
	Replicas int32
	// Pods is the number of pods in an average; 0 for the ready ones. Unready
	// and Missing are those left out of it, as still starting or for lack of a sample.
	Pods, Unready, Missing int32
	// AtLeast and AtMost bound the count that the controller is known to have
	// made of this very value; 0 where it is not.
	AtLeast, AtMost int32
}

// History is the controller's memory, which one decision hands to the next. The
// zero value is that of a controller that has just started.
type History struct {
	// Unknown stands for the memory of a real controller, which it shows to
	// nobody. Steps then say where it may hold a change back.
	Unknown bool
	// LastScale is when the HPA last scaled; zero for never.
	LastScale time.Time
	// ScaledToZero tells the HPA's own zero from a person's.
	ScaledToZero bool

	// highs has the recent proposals, and lows has their negatives.
	highs, lows window
	scales      []record // of changes in the count, oldest first
}

type record struct {
	clock    time.Duration
	replicas int32
}

// clockOf counts from the epoch, since subtracting times is slow.
func clockOf(now time.Time) time.Duration { return time.Duration(now.UnixNano()) }

// longestPeriod is the API's limit on a policy's periodSeconds.
const longestPeriod = 30 * time.Minute

// clone leaves the caller its old history.
func (h History) clone() History {
	h.highs, h.lows, h.scales = slices.Clone(h.highs), slices.Clone(h.lows), slices.Clone(h.scales)
	return h
}

// Scaled returns the history after a recommendation was applied.
func (h History) Scaled(from, to int32, now time.Time) History {
	h = h.clone()
	h.scale(from, to, now)
	return h
}

func (h *History) scale(from, to int32, now time.Time) {
	if from != to {
		h.LastScale, h.ScaledToZero = now, to == 0
		h.scales = append(dropUntil(h.scales, clockOf(now)-longestPeriod), record{clockOf(now), to - from})
	}
}

// dropUntil removes the records up to a time, in place.
func dropUntil(records []record, clock time.Duration) []record {
	old := 0
	for old < len(records) && records[old].clock <= clock {
		old++
	}
	if old == 0 {
		return records
	}
	return records[:copy(records, records[old:])]
}

// replicasBefore is the count at the start of a period that ends now.
func (h *History) replicasBefore(period time.Duration, current int32, now time.Duration) int32 {
	for i := len(h.scales) - 1; i >= 0 && now-h.scales[i].clock < period; i-- {
		current -= h.scales[i].replicas
	}
	return current
}
