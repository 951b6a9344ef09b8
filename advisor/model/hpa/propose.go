package hpa

import (
	"math"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

func (d *decider) readMetrics() {
	if d.Proposals == nil {
		d.Proposals = make([]decision.Proposal, len(d.policy.Metrics))
	}
	for i := range d.policy.Metrics {
		metric, sample := &d.policy.Metrics[i], &d.seen.Samples[i]
		switch {
		case sample.Failure != "" || math.IsNaN(sample.Value) || (metric.PerPod() && orElse(sample.Pods, d.seen.Ready) == 0):
			d.Proposals[i] = decision.Proposal{Replicas: d.Current, Reason: decision.MetricFailed}
		case metric.PerPod():
			d.Proposals[i] = d.fromAverage(metric, sample)
		case metric.TargetType == autoscalingv2.ValueMetricType:
			d.Proposals[i] = d.fromValue(metric, sample)
		default:
			d.Proposals[i] = d.fromTotal(metric, sample)
		}
	}
}

// propose takes the largest proposal as the first step. It reports false where
// a failing metric ends the pass: the others may add replicas, but remove none.
func (d *decider) propose() bool {
	winner, failed := -1, -1
	for i, proposal := range d.Proposals {
		if proposal.Reason == decision.MetricFailed {
			failed = i
		} else if winner < 0 || proposal.Replicas > d.Proposals[winner].Replicas {
			winner = i
		}
	}
	usable := winner >= 0 && (failed < 0 || d.Proposals[winner].Replicas >= d.Current)
	if !usable {
		winner = failed
	}
	d.Proposed = d.Proposals[winner].Replicas
	d.step(d.Proposals[winner].Reason, d.Proposed, func() string { return d.describeProposal(winner) })
	return usable
}

// fromValue is for a figure that should fall as ready pods are added.
func (d *decider) fromValue(metric *Metric, sample *Sample) decision.Proposal {
	milli := milliOf(sample.Value)
	ratio := milli / float64(metric.Target)
	proposal := d.place(ratio, milli)
	switch {
	case d.Current == 0:
		proposal.Replicas = roundUp(ratio)
	case proposal.Position == decision.Within:
		proposal.Replicas = orElse(sample.Replicas, d.Current)
	default:
		proposal.Replicas = roundUp(ratio * float64(orElse(sample.Pods, d.seen.Ready)))
	}
	return proposal
}

// fromTotal shares a figure among all the pods that exist, ready or not. Within
// the tolerance it asks for as many, which during a rollout includes the surge.
func (d *decider) fromTotal(metric *Metric, sample *Sample) decision.Proposal {
	milli, pods := milliOf(sample.Value), d.seen.StatusReplicas
	ratio := milli / (float64(metric.Target) * float64(pods))
	proposal := d.place(ratio, math.Ceil(milli/float64(max(pods, 1))))
	if proposal.Replicas = pods; proposal.Position != decision.Within {
		proposal.Replicas = roundUp(milli / float64(metric.Target))
	}
	return proposal
}

func (d *decider) fromAverage(metric *Metric, sample *Sample) decision.Proposal {
	// A utilization is a whole percentage, and any other average whole thousandths.
	unit, average, target := 1.0, milliOf(sample.Value), float64(metric.Target)
	if metric.TargetType == autoscalingv2.UtilizationMetricType {
		unit, average, target = 1000, float64(int64(average)/1000), float64(metric.Target/1000)
	}
	pods, current := float64(orElse(sample.Pods, d.seen.Ready)), orElse(sample.Replicas, d.Current)
	ratio := average / target
	proposal := d.place(ratio, average*unit)
	proposal.Replicas = current

	// Pods without a usable sample are assumed to speak against the move.
	assumed, usage := float64(sample.Missing), 0.0
	switch {
	case ratio > 1:
		assumed += float64(sample.Unready)
	case metric.TargetType == autoscalingv2.UtilizationMetricType:
		usage = max(100, target)
	default:
		usage = target
	}
	switch {
	case proposal.Position == decision.Within:
	case assumed == 0:
		proposal.Replicas = roundUp(ratio * pods)
	default:
		proposal.Reason = UnsampledPods
		cautious := math.Floor((average*pods+usage*assumed)/(pods+assumed)) / target
		replicas := roundUp(cautious * (pods + assumed))
		if d.place(cautious, 0).Position == proposal.Position && (replicas > current) == (ratio > 1) {
			proposal.Replicas = replicas
		}
	}
	if known := min(max(proposal.Replicas, sample.AtLeast), orElse(sample.AtMost, math.MaxInt32)); known != proposal.Replicas {
		proposal.Replicas, proposal.Reason = known, AsReported
	}
	return proposal
}

// place sets all of a proposal but its replicas. ratio is the figure over its target.
func (d *decider) place(ratio, milli float64) decision.Proposal {
	proposal := decision.Proposal{Usage: milli / 1000, HasUsage: true}
	switch {
	case ratio > 1+d.policy.Up.Tolerance:
		proposal.Position, proposal.Reason = decision.Above, AboveTarget
	case ratio >= 1-d.policy.Down.Tolerance:
		proposal.Position, proposal.Reason = decision.Within, WithinTolerance
	default:
		proposal.Position, proposal.Reason = decision.Below, BelowTarget
	}
	return proposal
}

// roundUp branches, since min and max of floats take a tenth of a replay's time.
func roundUp(replicas float64) int32 {
	switch {
	case replicas >= math.MaxInt32:
		return math.MaxInt32
	case replicas > 0:
		return int32(math.Ceil(replicas))
	}
	return 0
}

// orElse is cmp.Or without its slice, which shows in a replay's time.
func orElse(count, fallback int32) int32 {
	if count != 0 {
		return count
	}
	return fallback
}
