// Package hpa models Kubernetes' HorizontalPodAutoscaler controller. It has no
// client, clock or logger. Its arithmetic is the controller's, thousandths and
// float64 rounding included, because a better answer would be a wrong one.
package hpa

import (
	"fmt"
	"time"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

// Reasons of steps, besides those that a WPA has too.
const (
	AboveTarget     decision.Reason = "AboveTarget"
	BelowTarget     decision.Reason = "BelowTarget"
	WithinTolerance decision.Reason = "WithinTolerance"
	UnsampledPods   decision.Reason = "UnsampledPods"
	AsReported      decision.Reason = "AsReported"

	ScaleUpStabilized   decision.Reason = "ScaleUpStabilized"
	ScaleDownStabilized decision.Reason = "ScaleDownStabilized"
	// MayBeHeld changes no count: it says what an unknown History could do.
	MayBeHeld decision.Reason = recommendationv1alpha1.ReasonMayBeHeld
)

// Decision is a replica count with the whole of its reasoning.
type Decision struct {
	Current, Proposed, Recommended int32
	// Steps lead from Current to Recommended. There is always at least one.
	Steps []decision.Step
	// Reason is that of the last step.
	Reason decision.Reason
	// Proposals has one entry for each of the policy's metrics.
	Proposals []decision.Proposal
	// Lowest and Highest are as far as one scale may go now, within the bounds.
	Lowest, Highest int32
}

// Decide is one pass of the controller. It returns the history for the next; a
// caller that applies the decision then calls History.Scaled.
func Decide(policy Policy, seen Observation, past History, now time.Time) (Decision, History) {
	d := decider{policy: &policy, seen: &seen, history: past.clone(), now: now}
	d.decide()
	d.reach()
	return d.Decision, d.history
}

// decide overwrites the last decision, and updates the history in place.
func (d *decider) decide() {
	d.Current, d.Proposed, d.Recommended = d.seen.Replicas, d.seen.Replicas, d.seen.Replicas
	d.stabilized, d.clock = false, clockOf(d.now)
	// A controller that starts takes the current count for a proposal, so it never scales down at once.
	if h := &d.history; len(h.highs) == 0 && !h.Unknown {
		h.highs, h.lows = window{{d.clock, d.Current}}, window{{d.clock, -d.Current}}
	}
	d.readMetrics()

	switch {
	case d.Current == 0 && (!d.history.ScaledToZero || !d.policy.canLeaveZero()):
		d.step(decision.ScalingDisabled, 0, func() string {
			return "the target was set to 0 replicas, which switches autoscaling off; scale it to 1 or more to resume"
		})
	case d.Current > d.policy.Max:
		d.step(decision.TooManyReplicas, d.policy.Max, d.describeMax)
	case d.Current < d.policy.Min:
		d.step(decision.TooFewReplicas, d.policy.Min, d.describeMin)
	case d.propose():
		d.stabilize()
		d.limit()
		d.warnOfUnknownHistory()
	}
}

// decider holds the inputs and the result of one pass.
type decider struct {
	Decision
	policy  *Policy
	seen    *Observation
	history History
	now     time.Time
	clock   time.Duration // now, as records have it
	// terse leaves out the steps, whose messages are most of a decision's cost.
	terse bool
	// stabilized is true once the pass has put its proposal into the windows.
	stabilized bool
}

// step moves the recommendation, and records why.
func (d *decider) step(reason decision.Reason, to int32, message func() string) {
	if !d.terse {
		d.Steps = append(d.Steps, decision.Step{Reason: reason, From: d.Recommended, To: to, Message: message()})
	}
	d.Recommended, d.Reason = to, reason
}

func (d *decider) describeMin() string { return fmt.Sprint("minReplicas is ", d.policy.Min) }
func (d *decider) describeMax() string { return fmt.Sprint("maxReplicas is ", d.policy.Max) }
