package decision

import (
	"slices"
	"time"
)

// lastingOverload is how long, beyond two buckets, blips may explain a high figure.
const lastingOverload = time.Minute

// fromWatermarks grows by the estimate and the fewest pods that can have carried
// it, and shrinks by the peak and the most. Otherwise late data, or a rollout,
// would pass for a change in load.
func (d *decider) fromWatermarks(metric Metric, sample Sample) Proposal {
	load := d.loadOf(metric, sample)
	proposal := Proposal{Replicas: d.Current, Usage: sample.Value / float64(load.per), HasUsage: true}
	atLeast := func(watermark float64) quotient { return quotient{sample.Value, load.fewestPods, load.per, watermark} }
	atMost := func(value, watermark float64) quotient { return quotient{value, load.mostPods, load.per, watermark} }
	isBelow := func(value float64) bool { return compareUsage(value, load.per, metric.Low, -d.policy.Tolerance) < 0 }

	switch {
	case sample.Value == 0 && metric.Source == External && !d.policy.TolerateZero:
		proposal.Reason = ZeroDistrusted
	case compareUsage(sample.Value, load.per, metric.High, d.policy.Tolerance) > 0,
		d.history.fellShort && atLeast(metric.High).ceil() > d.Current && !d.policy.Average:
		proposal.Position, proposal.Reason = Above, AboveHighWatermark
		proposal.Replicas = max(d.Current, d.roundUp(atLeast(metric.High).ceil()))
		if !d.policy.Average && load.fewestPods < d.Ready {
			proposal.pods = load.fewestPods
		}
	case isBelow(sample.Value):
		proposal.Position, proposal.Reason = Below, BelowLowWatermark
		fewest := func(value float64) int32 {
			needed := add(atMost(value, metric.Low).floor(), sample.UnsampledPods) // missing is not zero
			return min(d.Current, d.roundUp(max(1, needed)))
		}
		if isBelow(sample.peak()) {
			proposal.Replicas = fewest(sample.peak())
		}
		if proposal.Replicas == d.Current && fewest(sample.Value) < d.Current {
			proposal.Reason = ValueUnsettled
		} else if !d.policy.Average && load.mostPods > d.Ready {
			proposal.pods = load.mostPods
		}
	default:
		proposal.Position, proposal.Reason = Within, WithinWatermarks
		if d.policy.Converge != NoConvergence {
			fewest := add(atMost(sample.peak(), metric.High).ceil(), sample.UnsampledPods)
			d.converge(&proposal, fewest, atLeast(metric.Low).floor())
		}
	}
	if proposal.Replicas == d.Current && (proposal.pods > 0 || load.fewestPods == 0 && proposal.Position == Above && !d.policy.Average) {
		proposal.Reason = PodsAtSample
	}
	return proposal
}

// load turns a sample into a total: at least its value × fewestPods / per, and
// at most its peak × mostPods / per.
type load struct{ fewestPods, mostPods, per int32 }

func (d *decider) loadOf(metric Metric, sample Sample) load {
	switch {
	case d.policy.Average && metric.Source == Resource:
		pods := max(sample.SummedPods, 1)
		return load{pods, pods, pods}
	case d.policy.Average:
		pods := max(d.Ready, 1)
		return load{pods, pods, pods}
	case metric.Source == Resource:
		return load{sample.SummedPods, sample.SummedPods, 1}
	}
	return load{d.carriersOf(metric, sample), max(d.Ready, d.history.ready.mostSince(sample.oldest())), 1}
}

// carriersOf counts pods that blipped only where the blips cannot be why the
// figure is high: it would be too high without them, or it stays so.
func (d *decider) carriersOf(metric Metric, sample Sample) int32 {
	if sample.SummedPods > 0 {
		return sample.SummedPods
	}
	pods := d.history.ready.carriersOf(sample)
	if pods.steady == pods.fewest {
		return pods.fewest
	}
	isAbove := func(pods, per int32) bool {
		return compareUsage(sample.Value*float64(pods), per, metric.High, d.policy.Tolerance) > 0
	}
	since := d.history.AboveSince
	lasts := !since.IsZero() && d.now.Sub(since) >= lastingOverload+2*sample.Width && pods.steady >= d.Current
	switch {
	case isAbove(pods.fewest, pods.steady):
		return pods.steady
	case lasts && isAbove(1, 1): // blips may be part of the figure, so just enough pods count for it to add a replica
		return min(max(int32(metric.High*float64(d.Current)/sample.Value)+1, pods.fewest), pods.steady)
	}
	return pods.fewest
}

// noteShortfall lets the next value finish a scale up that counted too few
// pods. The tolerance would otherwise leave the target a little overloaded.
func (d *decider) noteShortfall() {
	switch {
	case d.policy.Average || !d.Above:
		d.history.fellShort = false
	case d.Recommended > d.Current:
		d.history.fellShort = slices.ContainsFunc(d.seen.Samples, func(s Sample) bool {
			return s.HasValue && s.SummedPods == 0 && d.history.ready.carriersOf(s).grew
		})
	}
}
