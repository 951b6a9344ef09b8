package decision

import (
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
)

// Reasons that only AtLeast gives.
const (
	NothingWanted   Reason = "NothingWanted"
	ForecastAwaited Reason = "ForecastAwaited"
)

// AtLeast is Decide for an autoscaler that keeps its own rules, and can only be asked for
// a count: its steps lead from 0 to that. No watermark is used. Samples other than
// that of the policy's DemandMetric matter only if they fail.
func AtLeast(policy Policy, seen Observation, past History, now time.Time) (Decision, History) {
	d := decider{policy: policy, seen: seen, history: past, now: now}
	d.Current, d.Ready, d.Proposals = seen.Replicas, seen.Pods.Ready, make([]Proposal, len(policy.Metrics))
	d.checkSamples()
	d.Awaiting = slices.ContainsFunc(d.seen.Samples, Sample.awaited)
	d.readSchedules()
	d.Max = policy.Max // no schedule can move it
	d.readOutlook()
	// The autoscaler's own metrics decide beside the forecast, so dropping one that asks for too little could only overload more.
	if p := d.Prediction; p != nil && p.State == forecast.MissingBudget {
		if d.outlookHasExpired() {
			p.State = Outdated
		} else {
			p.InForce = policy.Predictive.Apply
		}
	}
	if failing := d.failingMetric() >= 0; failing || !d.Awaiting {
		d.history.FailingSince = d.since(d.history.FailingSince, failing)
	}

	// Each rule overrides those before it.
	d.askForOutlook()
	if d.minSchedule != "" && d.Min > d.Recommended {
		d.step(Schedule, d.Min, d.describeMin())
	}
	d.fallBack()
	d.Proposed = d.Recommended
	d.hold()
	if len(d.Steps) == 0 {
		d.step(NothingWanted, 0, "no forecast, schedule, fallback or pause asks for replicas now")
	}
	return d.Decision, d.history
}

// askForOutlook keeps the last forecast's replicas while demand is unknown, and the rest to the autoscaler's own metrics.
func (d *decider) askForOutlook() {
	if d.Prediction == nil || !d.policy.Predictive.Apply {
		return
	}
	switch index := d.Prediction.Metric; {
	case d.Prediction.State == Outdated:
		d.step(ForecastAwaited, min(d.seen.Outlook.Replicas, d.Current), "the forecast has had no value since "+clock(d.seen.Outlook.Through)+", so its replicas stay")
	case d.Prediction.InForce:
		d.Proposals[index] = d.proposalOf(index)
		d.step(d.Proposals[index].Reason, d.Proposals[index].Replicas, d.describeProposal(index))
	}
}
