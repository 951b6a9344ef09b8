package decision

import (
	"math"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
)

// Observation is what can be seen of a target and its metrics at one moment.
type Observation struct {
	Replicas       int32 // in the target's spec
	StatusReplicas int32
	Pods           Pods
	Samples        []Sample // one for each of the policy's metrics
	Holds          []Hold
	Protection     *Protection // nil without scale-in protection
	// Outlook is the forecast, and Basis what was measured for it. Each is nil while there is none.
	Outlook *forecast.Outlook
	Basis   *forecast.Basis
	// Room is nil where it is unknown, or has not been worked out.
	Room *Room
	// Terse lets steps go without their messages, which are most of a decision's
	// cost. A search makes millions of decisions, and reads none.
	Terse bool
}

// Room is the replicas in all that today's nodes can hold, and what limits them.
type Room struct {
	Replicas int32
	Message  string
}

// Pods summarises the target's pods; see CountPods.
type Pods struct {
	Counted, Ready int32
	// Running includes those that are not ready, but none that is being deleted.
	Running int32
	// Starting is how many of the ready ones only pass for ready, and carry no load.
	Starting int32
	// ReadySince is when the others became ready. Those left out always were.
	ReadySince []time.Time
	// Changes is when the count moves by the clock alone, if it does.
	Changes time.Time
}

// Sample is what is known of one metric. With neither a value nor a failure it
// is awaited; with both, the value is the last good one.
type Sample struct {
	HasValue bool
	// Value is the best estimate of the present. Time and Width describe its bucket.
	Value float64
	Time  time.Time
	Width time.Duration
	// Carried is how long before Time the value may have been reported.
	Carried time.Duration
	Failure string

	// Newer is set where a later bucket reads lower, but may be partial.
	Newer Bucket
	// Peak is set where Value may still rise. It is the highest value since
	// Settled, and replicas are removed only as far as it allows.
	Peak    float64
	Settled time.Time
	// Doubt says why the sample may remove no replica at all, after the metric's name.
	Doubt string

	// SummedPods is the number of pods behind the value, where its source tells, and
	// UnsampledPods that of the ready ones which are missing from it.
	SummedPods, UnsampledPods int32
	// Advice is a recommender's reply.
	Advice Advice
}

// Bucket is a value, with its times as in a Sample.
type Bucket struct {
	Value   float64
	Time    time.Time
	Carried time.Duration
}

// Checked turns a value that cannot be a load into a failure.
func (s Sample) Checked(source Source) Sample {
	switch {
	case math.IsNaN(s.Value) || math.IsInf(s.Value, 0):
		return Sample{Failure: "its value is not a finite number"}
	case s.Value < 0 && source != Recommender: // whose value is only shown
		return Sample{Failure: NegativeValue}
	}
	return s
}

// NegativeValue is the failure of a metric below zero. It leaves out the value, so that statuses stay still.
const NegativeValue = "its value is negative, which says nothing of the load; if that means none, wrap the query in clamp_min(…, 0)"

// oldest is the earliest moment that any part of the sample may be from.
func (s Sample) oldest() time.Time { return Earlier(s.Time.Add(-s.Carried), s.Settled) }

func (s Sample) peak() float64 { return max(s.Value, s.Peak) }

func (s Sample) fresh() bool   { return s.HasValue && s.Failure == "" }
func (s Sample) awaited() bool { return !s.HasValue && s.Failure == "" }

// Advice is a replica count, and the range that a recommender would accept.
type Advice struct {
	Replicas, Lower, Upper int32
	// Observed is true when the sample's value is one that the recommender reported.
	Observed bool
}

// Hold stops scaling from outside the policy, even to meet the bounds.
type Hold struct {
	Reason   Reason
	Message  string
	DownOnly bool
	Until    time.Time // zero when it does not end by itself
	upOnly   bool
}

// Protection is the fewest replicas that keep every busy pod.
type Protection struct {
	Floor   int32
	Message string
}

// History is what one decision hands to the next. A zero time means never, or
// not at present.
type History struct {
	LastScale    time.Time
	AboveSince   time.Time
	BelowSince   time.Time
	FailingSince time.Time
	IdleSince    time.Time
	// ScaledToZero tells Tidemark's own zero from a person's.
	ScaledToZero bool

	ready readyLog
	// replicas is the count at the last decision, and removals are its recent falls.
	replicas int32
	removals []removal
	// fellShort is set after a scale up on a bucket during which pods were still coming.
	fellShort bool
}

// Scaled returns the history after a recommendation was applied.
func (h History) Scaled(to int32, now time.Time) History {
	h.LastScale, h.ScaledToZero = now, to == 0
	return h
}
