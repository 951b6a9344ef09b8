package decision

import (
	"fmt"
	"math"
	"slices"
)

// propose takes the largest of the metrics' proposals as the first step. A
// metric that cannot be relied on proposes the current count, so that the
// others can raise it and nothing can lower it.
func (d *decider) propose() {
	d.Proposed = d.Current
	d.Proposals = make([]Proposal, len(d.policy.Metrics))
	d.rejectNonFiniteValues()
	d.Awaiting = slices.ContainsFunc(d.seen.Samples, Sample.awaited)

	if reason, message := d.whyMetricsAreUnusable(); reason != "" {
		for i := range d.Proposals {
			d.Proposals[i] = Proposal{Replicas: d.Current, Reason: reason}
		}
		step := d.step(reason, d.Current, message)
		d.Unusable = &step
		// Nobody asks a recommender whose advice could not be used.
		d.Awaiting = d.Awaiting && d.policy.Metrics[0].Source != Recommender
		return
	}
	if d.Current == 0 { // Tidemark's own zero, which only wake can end
		for i, sample := range d.seen.Samples {
			d.Proposals[i] = Proposal{Reason: ScaleToZero, Usage: sample.Value, HasUsage: sample.HasValue}
		}
		return
	}

	winner := 0
	for i, metric := range d.policy.Metrics {
		proposal := d.proposalOf(metric, d.seen.Samples[i])
		d.Proposals[i] = proposal
		d.Above = d.Above || proposal.Position == Above
		d.Below = d.Below || proposal.Position == Below
		best := d.Proposals[winner]
		if proposal.Replicas > best.Replicas || (proposal.Replicas == best.Replicas && best.reliable() && !proposal.reliable()) {
			winner = i
		}
	}
	d.Proposed = d.Proposals[winner].Replicas
	d.step(d.Proposals[winner].Reason, d.Proposed, d.describeProposal(winner))
}

func (d *decider) rejectNonFiniteValues() {
	for i, sample := range d.seen.Samples {
		if math.IsNaN(sample.Value) || math.IsInf(sample.Value, 0) {
			d.seen.Samples = slices.Clone(d.seen.Samples) // they are the caller's
			d.seen.Samples[i] = Sample{Failure: "its value is not a finite number"}
		}
	}
}

func (d *decider) whyMetricsAreUnusable() (Reason, string) {
	pods := d.seen.Pods
	switch {
	case d.Current == 0 && d.history.ScaledToZero:
		return "", ""
	case d.Current == 0:
		return ScalingDisabled, "the target was set to 0 replicas, which switches autoscaling off; scale it to 1 or more to resume"
	case len(d.policy.Metrics) == 0:
		return NoMetrics, "the spec has neither metrics nor a recommender, so only minReplicas and maxReplicas apply"
	case d.Ready <= 0:
		return TooFewReadyPods, fmt.Sprintf("none of the target's %d pods is ready, so metrics are not used", pods.Counted)
	case 100*int64(d.Ready) < int64(d.policy.MinAvailablePercent)*int64(pods.Counted):
		return TooFewReadyPods, fmt.Sprintf("%d of %d pods are ready, under the minAvailableReplicaPercentage of %d, so metrics are not used",
			d.Ready, pods.Counted, d.policy.MinAvailablePercent)
	}
	return "", ""
}

// reliable reports whether the proposal rests on data that may remove replicas.
func (p Proposal) reliable() bool {
	return p.Position != Unknown && p.Reason != MetricFailed && p.Reason != SampleBeforeScale
}

func (d *decider) proposalOf(metric Metric, sample Sample) Proposal {
	var proposal Proposal
	switch {
	case sample.awaited():
		return Proposal{Replicas: d.Current, Reason: MetricAwaited}
	case !sample.HasValue:
		return Proposal{Replicas: d.Current, Reason: MetricFailed}
	case metric.Source == Recommender:
		proposal = d.fromAdvice(sample)
	case d.predicting():
		proposal = d.fromOutlook(sample)
	default:
		proposal = d.fromWatermarks(metric, sample)
	}

	// A per-replica figure, or advice, from before the last scale has been
	// answered already. A total still says how many replicas are needed.
	perReplica := !d.policy.Average || metric.Source == Recommender
	if perReplica && proposal.Position != Unknown && sample.Time.Before(d.history.LastScale) {
		proposal.Replicas, proposal.Reason = d.Current, SampleBeforeScale
	}
	if sample.Failure != "" && proposal.Replicas <= d.Current {
		proposal.Replicas, proposal.Reason = d.Current, MetricFailed
	}
	return proposal
}

func (d *decider) fromWatermarks(metric Metric, sample Sample) Proposal {
	// How many pods carried the load when it was sampled is known only within a
	// range. Growth goes by the fewest and shrinking by the most, or a rollout
	// would pass for a change in load.
	fewestPods, mostPods, per := d.Ready, d.Ready, int32(1)
	if metric.Source == Resource {
		fewestPods, mostPods = sample.SummedPods, sample.SummedPods
	}
	switch {
	case d.policy.Average:
		per = max(mostPods, 1)
	case metric.Source == Resource:
		fewestPods = min(fewestPods, d.seen.Pods.readyAt(sample.Time))
	default:
		fewestPods, mostPods = min(fewestPods, d.seen.Pods.readyAt(sample.Time)), d.history.ready.since(sample.Time)
	}
	replicasAt := func(pods int32, watermark float64) quotient { return quotient{sample.Value, pods, per, watermark} }

	proposal := Proposal{Replicas: d.Current, Usage: sample.Value / float64(per), HasUsage: true}
	switch {
	case sample.Value == 0 && metric.Source == External && !d.policy.TolerateZero:
		proposal.Reason = ZeroDistrusted
	case compareUsage(sample.Value, per, metric.High, d.policy.Tolerance) > 0:
		proposal.Position, proposal.Reason = Above, AboveHighWatermark
		proposal.Replicas = max(d.Current, d.roundUp(replicasAt(fewestPods, metric.High).ceil()))
	case compareUsage(sample.Value, per, metric.Low, -d.policy.Tolerance) < 0:
		proposal.Position, proposal.Reason = Below, BelowLowWatermark
		needed := add(replicasAt(mostPods, metric.Low).floor(), sample.UnsampledPods) // missing is not zero
		proposal.Replicas = min(d.Current, d.roundUp(max(1, needed)))
	default:
		proposal.Position, proposal.Reason = Within, WithinWatermarks
		if d.policy.Converge != NoConvergence {
			fewest := add(replicasAt(mostPods, metric.High).ceil(), sample.UnsampledPods)
			d.converge(&proposal, fewest, replicasAt(fewestPods, metric.Low).floor())
		}
	}
	return proposal
}

func (d *decider) fromAdvice(sample Sample) Proposal {
	advice := sample.Advice
	if advice.Replicas <= 0 && !d.policy.TolerateZero {
		return Proposal{Replicas: d.Current, Reason: ZeroDistrusted}
	}
	proposal := Proposal{Replicas: d.roundUp(max(advice.Replicas, 0)), Reason: RecommenderAdvice, Position: Within}
	switch {
	case proposal.Replicas == d.Current:
		d.converge(&proposal, advice.Lower, advice.Upper)
	case d.Current < advice.Lower:
		proposal.Position, proposal.Replicas = Above, max(proposal.Replicas, d.Current)
	case d.Current > advice.Upper:
		proposal.Position = Below
	}
	return proposal
}

// converge moves one modulo towards an edge, if that stays inside the band.
func (d *decider) converge(proposal *Proposal, fewest, most int32) {
	clamp := func(replicas int32) int32 { return min(max(replicas, d.Min), d.Max) }
	fewer, more := max(d.Current-d.policy.Modulo, 1), add(d.Current, d.policy.Modulo)
	switch {
	case d.policy.Converge == TowardsHigh && fewer >= clamp(fewest) && fewer != d.Current:
		proposal.Replicas, proposal.Reason = fewer, Converging
	case d.policy.Converge == TowardsLow && more <= clamp(most):
		proposal.Replicas, proposal.Reason = more, Converging
	}
}

func (d *decider) roundUp(replicas int32) int32 {
	modulo := d.policy.Modulo
	return add(replicas, (modulo-replicas%modulo)%modulo)
}
