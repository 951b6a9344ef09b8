package decision

import (
	"fmt"
	"slices"
)

// propose takes the largest of the metrics' proposals as the first step. A
// metric that cannot be relied on proposes the current count, so that the
// others can raise it and nothing can lower it.
func (d *decider) propose() {
	d.Proposed = d.Current
	d.Proposals = make([]Proposal, len(d.policy.Metrics))
	d.checkSamples()
	d.Awaiting = slices.ContainsFunc(d.seen.Samples, Sample.awaited)

	if reason, message := d.whyMetricsAreUnusable(); reason != "" {
		d.refuseMetrics(reason, message)
		return
	}
	if d.Current == 0 { // Tidemark's own zero, which only wake can end
		for i, sample := range d.seen.Samples {
			d.Proposals[i] = Proposal{Reason: ScaleToZero, Usage: sample.Value, HasUsage: sample.HasValue}
		}
		return
	}

	winner := 0
	for i := range d.policy.Metrics {
		proposal := d.proposalOf(i)
		d.Proposals[i] = proposal
		d.Above = d.Above || proposal.Position == Above
		d.Below = d.Below || proposal.Position == Below
		best := d.Proposals[winner]
		if proposal.Replicas > best.Replicas || (proposal.Replicas == best.Replicas && best.reliable() && !proposal.reliable()) {
			winner = i
		}
	}
	// Pods that all fail their probes may be doing so for overload, so metrics can still add.
	if d.Ready <= 0 && d.Proposals[winner].Replicas <= d.Current {
		cause := "none asks for more"
		if above := slices.IndexFunc(d.Proposals, func(p Proposal) bool { return p.Position == Above }); above >= 0 && !d.policy.Average {
			cause = d.describeProposal(above)
		}
		d.refuseMetrics(TooFewReadyPods, fmt.Sprintf("none of the target's %d pods is ready, so metrics can only add replicas, and %s", d.seen.Pods.Counted, cause))
		return
	}
	d.Proposed = d.Proposals[winner].Replicas
	d.step(d.Proposals[winner].Reason, d.Proposed, d.describeProposal(winner))
	d.proposeOutlook()
}

func (d *decider) refuseMetrics(reason Reason, message string) {
	for i := range d.Proposals {
		d.Proposals[i] = Proposal{Replicas: d.Current, Reason: reason}
	}
	step := d.step(reason, d.Current, message)
	d.Unusable, d.Above, d.Below = &step, false, false
	// Nobody asks a recommender whose advice could not be used.
	d.Awaiting = d.Awaiting && d.policy.Metrics[0].Source != Recommender
}

func (d *decider) checkSamples() {
	for i, sample := range d.seen.Samples {
		if checked := sample.Checked(d.policy.Metrics[i].Source); checked.Failure != sample.Failure {
			d.seen.Samples = slices.Clone(d.seen.Samples) // they are the caller's
			d.seen.Samples[i] = checked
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
	case d.Ready <= 0 && d.policy.MinAvailablePercent > 0:
		return TooFewReadyPods, fmt.Sprintf("none of the target's %d pods is ready, and minAvailableReplicaPercentage is %d, so metrics are not used",
			pods.Counted, d.policy.MinAvailablePercent)
	case 100*int64(d.Ready) < int64(d.policy.MinAvailablePercent)*int64(pods.Counted):
		return TooFewReadyPods, fmt.Sprintf("%d of %d pods are ready, under the minAvailableReplicaPercentage of %d, so metrics are not used",
			d.Ready, pods.Counted, d.policy.MinAvailablePercent)
	}
	return "", ""
}

// reliable reports whether the proposal rests on data that may remove replicas.
func (p Proposal) reliable() bool {
	return p.Position != Unknown && p.Reason != MetricFailed && p.Reason != SampleBeforeScale && p.Reason != ValueUnsettled
}

func (d *decider) proposalOf(index int) Proposal {
	metric, sample := d.policy.Metrics[index], d.seen.Samples[index]
	var proposal Proposal
	switch {
	case sample.awaited():
		return Proposal{Replicas: d.Current, Reason: MetricAwaited}
	case !sample.HasValue:
		return Proposal{Replicas: d.Current, Reason: MetricFailed}
	case metric.Source == Recommender:
		proposal = d.fromAdvice(sample)
	case d.Prediction.Replaces(index):
		proposal = d.fromOutlook(sample)
	default:
		// Replay and metrics.k8s.io have no buckets, and carry nothing forward.
		if hidden := d.hiddenByRemovals(index, sample); hidden > 0 && !sample.Settled.IsZero() {
			sample.Peak = sample.peak() + hidden/float64(max(d.Ready, 1))
		}
		proposal = d.fromWatermarks(metric, sample)
	}

	// A per-replica figure, or advice, from before the last scale has been
	// answered already. A total still says how many replicas are needed.
	perReplica := !d.policy.Average || metric.Source == Recommender
	if perReplica && proposal.Position != Unknown && sample.Time.Before(d.history.LastScale) {
		proposal.Replicas, proposal.Reason = d.Current, SampleBeforeScale
		if newer := sample.Newer; !newer.Time.Before(d.history.LastScale) {
			if hint := d.fromWatermarks(metric, Sample{Value: newer.Value, Time: newer.Time, Carried: newer.Carried, Width: sample.Width}); hint.Position == Above {
				proposal = hint
			}
		}
	}
	switch {
	case sample.Failure != "" && proposal.Replicas <= d.Current:
		proposal.Replicas, proposal.Reason = d.Current, MetricFailed
	case sample.Doubt != "" && proposal.Replicas < d.Current:
		proposal.Replicas, proposal.Reason = d.Current, ValueUnsettled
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
