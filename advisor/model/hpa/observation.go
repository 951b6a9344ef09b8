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

	proposals []record // of replica counts, oldest first
	scales    []record // of changes in them
}

type record struct {
	time     time.Time
	replicas int32
}

// longestPeriod is the API's limit on a policy's periodSeconds.
const longestPeriod = 30 * time.Minute

// Scaled returns the history after a recommendation was applied.
func (h History) Scaled(from, to int32, now time.Time) History {
	if from != to {
		h.LastScale, h.ScaledToZero = now, to == 0
		h.scales = appendRecord(h.scales, record{now, to - from}, longestPeriod)
	}
	return h
}

// appendRecord drops what is older than keep. It copies, since the caller may still use the old history.
func appendRecord(records []record, latest record, keep time.Duration) []record {
	for len(records) > 0 && latest.time.Sub(records[0].time) > keep {
		records = records[1:]
	}
	return slices.Concat(records, []record{latest})
}

// replicasBefore is the count at the start of a period that ends now.
func (h History) replicasBefore(period time.Duration, current int32, now time.Time) int32 {
	for _, scale := range slices.Backward(h.scales) {
		if now.Sub(scale.time) >= period {
			break
		}
		current -= scale.replicas
	}
	return current
}
