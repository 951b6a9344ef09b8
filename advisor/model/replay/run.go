package replay

import (
	"cmp"
	"math"
	"time"

	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

// Autoscaler is a WPA or an HPA.
type Autoscaler interface {
	// Bounds are the fewest and the most replicas that it may ever choose.
	Bounds() (fewest, most int32)
	// start returns a controller with no memory.
	start(w *workload) controller
}

// Inputs say what each of an autoscaler's metrics reads. With the zero value, all read the demand.
type Inputs struct {
	Metrics []Input
	// Lead is the index of the metric that stands for the demand. A search moves only its thresholds.
	Lead int
}

// Input is the past of one metric.
type Input struct {
	// Total is the sum over all replicas, and starts with the demand. Without values, it is the demand.
	Total timeseries.Series
	// Unit is how much of Total makes one of the metric, such as a hundredth of the request for a utilization. 0 stands for 1.
	Unit float64
}

func (in Inputs) of(metric int, demand timeseries.Series) (input Input) {
	if metric < len(in.Metrics) {
		input = in.Metrics[metric]
	}
	if input.Unit = cmp.Or(input.Unit, 1); input.Total.Values == nil {
		input.Total = demand
	}
	return input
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
	return runInto(make([]Minute, 0, len(demand.Values)), autoscaler, demand, rules)
}

func runInto(buffer []Minute, autoscaler Autoscaler, demand timeseries.Series, rules Rules) []Minute {
	fewest, most := autoscaler.Bounds()
	first, _ := demand.At(0)
	w := &workload{
		rules: rules, demand: demand, startup: rules.startup(), lag: rules.lag(), settling: minutes(rules.Settling),
		initial: min(max(rules.Need(first), fewest, 1), most),
		past:    buffer[:0],
	}
	decide := autoscaler.start(w)
	for range demand.Values {
		minute := decide()
		if minute.Serving = minute.Replicas; w.startup > 0 {
			minute.Serving = min(minute.Replicas, w.ready())
		}
		w.past = append(w.past, minute)
	}
	return w.past
}

// Ran returns the run that really took place, for series that start together. A count lasts through a gap.
func Ran(replicas, ready timeseries.Series) []Minute {
	run := make([]Minute, len(replicas.Values))
	count, _ := replicas.Trimmed().At(0)
	for t := range run {
		if value, known := replicas.At(t); known {
			count = value
		}
		serving, known := ready.At(t)
		if !known {
			serving = count
		}
		run[t] = Minute{Replicas: int32(math.Round(count)), Serving: int32(math.Round(serving))}
	}
	return run
}

// workload is the simulated workload at the start of a minute, before that minute's decision.
type workload struct {
	rules                  Rules
	demand                 timeseries.Series
	startup, lag, settling int
	initial                int32
	past                   []Minute
}

func (w *workload) minute() int    { return len(w.past) }
func (w *workload) now() time.Time { return w.demand.Time(w.minute()) }
func (w *workload) current() int32 { return w.replicasAt(w.minute() - 1) }

func (w *workload) ready() int32 {
	asked := w.minute() - w.startup
	kept := w.keptSince(asked)
	if w.rules.AtOnce > 0 && w.startup > 0 && asked >= 0 {
		return min(kept, w.past[asked].Serving+w.rules.AtOnce)
	}
	return kept
}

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

// readInput is the only way from a decision to the demand. It gives the total in the metric's own unit.
func (w *workload) readInput(input *Input) (reading, bool) {
	newest := w.minute() - w.lag
	for minute := newest; minute >= newest-overdue; minute-- {
		if total, known := input.Total.At(minute); known {
			return reading{minute, total / input.Unit, w.past[minute].Serving}, true
		}
	}
	return reading{}, false
}

// peak is the highest reading since the newest that has settled.
func (w *workload) peak(input *Input, newest reading) reading {
	for minute := newest.minute - w.settling; minute < newest.minute; minute++ {
		total, _ := input.Total.At(minute)
		newest.demand = max(newest.demand, total/input.Unit)
	}
	return newest
}
