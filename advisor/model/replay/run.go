package replay

import (
	"time"

	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

// Autoscaler is a WPA or an HPA.
type Autoscaler interface {
	// Bounds are the fewest and the most replicas that it may ever choose.
	Bounds() (fewest, most int32)
	// PerReplica reports whether its metric is demand over the serving replicas, and not their total.
	PerReplica() bool
	// start returns a controller with no memory.
	start(w *workload) controller
}

// controller makes the decision for the replay's current minute.
type controller func() Minute

// Minute is what an autoscaler did in one minute.
type Minute struct {
	// Replicas are paid for, and Serving have finished starting.
	Replicas, Serving int32
	// HeldBy names the rule that left fewer replicas than the metric asked
	// for, or the failure that kept it from asking.
	HeldBy string
	// Forecast is true where a forecast made the proposal.
	Forecast bool
}

// Run replays total demand, and returns an entry for each of its minutes. The
// workload starts with the replicas that its first value needs, all serving.
func Run(autoscaler Autoscaler, demand timeseries.Series, rules Rules) []Minute {
	fewest, most := autoscaler.Bounds()
	first, _ := demand.At(0)
	w := &workload{
		demand: demand, startup: rules.startup(), lag: rules.lag(),
		initial: min(max(rules.Need(first), fewest, 1), most),
		past:    make([]Minute, 0, len(demand.Values)),
	}
	decide := autoscaler.start(w)
	for range demand.Values {
		minute := decide()
		minute.Serving = w.keptSince(w.minute() - w.startup)
		if w.startup == 0 || minute.Replicas < minute.Serving {
			minute.Serving = minute.Replicas
		}
		w.past = append(w.past, minute)
	}
	return w.past
}

// workload is the simulated workload at the start of a minute, before that minute's decision.
type workload struct {
	demand       timeseries.Series
	startup, lag int
	initial      int32
	past         []Minute
}

func (w *workload) minute() int    { return len(w.past) }
func (w *workload) now() time.Time { return w.demand.Time(w.minute()) }
func (w *workload) current() int32 { return w.replicasAt(w.minute() - 1) }
func (w *workload) ready() int32   { return w.keptSince(w.minute() - w.startup) }

func (w *workload) replicasAt(minute int) int32 {
	if minute < 0 {
		return w.initial
	}
	return w.past[minute].Replicas
}

// keptSince counts the replicas that were asked for by a minute and are still
// there. A scale down removes the youngest, as a ReplicaSet does.
func (w *workload) keptSince(minute int) int32 {
	kept := w.current()
	for earlier := w.minute() - 2; earlier >= max(minute, -1); earlier-- {
		kept = min(kept, w.replicasAt(earlier))
	}
	return kept
}

// reading is the newest value that a decision can see.
type reading struct {
	minute  int
	demand  float64
	serving int32
}

// perReplica is the value of a metric that averages over the serving replicas.
func (r reading) perReplica() float64 { return r.demand / float64(max(r.serving, 1)) }

// overdue is how many minutes late a value may be before it expires: the
// default maxAge of two minutes, less the usual lag of one.
const overdue = 1

const gapFailure = "the history has a gap"

// read is the only way from a decision to the demand.
func (w *workload) read() (reading, bool) {
	newest := w.minute() - w.lag
	for minute := newest; minute >= newest-overdue; minute-- {
		if demand, known := w.demand.At(minute); known {
			return reading{minute, demand, w.past[minute].Serving}, true
		}
	}
	return reading{}, false
}
