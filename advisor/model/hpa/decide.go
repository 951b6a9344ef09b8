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
	// Proposals has one entry for each of the policy's metrics.
	Proposals []decision.Proposal
	// Lowest and Highest are as far as one scale may go now, within the bounds.
	Lowest, Highest int32
}

// Decide is one pass of the controller. It returns the history for the next; a
// caller that applies the decision then calls History.Scaled.
func Decide(policy Policy, seen Observation, past History, now time.Time) (Decision, History) {
	d := decider{policy: &policy, seen: &seen, history: past, now: now}
	d.Current, d.Proposed, d.Recommended = seen.Replicas, seen.Replicas, seen.Replicas
	// A controller that starts takes the current count for a proposal, so it never scales down at once.
	if len(past.proposals) == 0 && !past.Unknown {
		d.history.proposals = []record{{now, d.Current}}
	}
	d.readMetrics()
	up, down := d.reach()

	switch {
	case d.Current == 0 && (!past.ScaledToZero || !policy.canLeaveZero()):
		d.step(decision.ScalingDisabled, 0, "the target was set to 0 replicas, which switches autoscaling off; scale it to 1 or more to resume")
	case d.Current > policy.Max:
		d.step(decision.TooManyReplicas, policy.Max, d.describeMax())
	case d.Current < policy.Min:
		d.step(decision.TooFewReplicas, policy.Min, d.describeMin())
	case d.propose():
		d.stabilize()
		d.limit(up, down)
		d.warnOfUnknownHistory()
	}
	return d.Decision, d.history
}

// decider holds the inputs and the result of one call of Decide.
type decider struct {
	Decision
	policy  *Policy
	seen    *Observation
	history History
	now     time.Time
}

// step moves the recommendation, and records why.
func (d *decider) step(reason decision.Reason, to int32, message string) {
	d.Steps = append(d.Steps, decision.Step{Reason: reason, From: d.Recommended, To: to, Message: message})
	d.Recommended = to
}

func (d *decider) describeMin() string { return fmt.Sprint("minReplicas is ", d.policy.Min) }
func (d *decider) describeMax() string { return fmt.Sprint("maxReplicas is ", d.policy.Max) }
