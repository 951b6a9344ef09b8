package hpa

import (
	"cmp"
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

// describeProposal puts one metric's proposal into words.
func (d *decider) describeProposal(index int) string {
	metric, sample, proposal := d.policy.Metrics[index], d.seen.Samples[index], d.Proposals[index]
	if proposal.Reason == decision.MetricFailed {
		return "no scale down while " + metric.Label() + " fails: " + cmp.Or(sample.Failure, "no ready pod has a value")
	}
	value, target := metric.Suffix.Format(proposal.Usage), metric.Suffix.Exact(float64(metric.Target)/1000)
	switch metric.TargetType {
	case autoscalingv2.UtilizationMetricType:
		value, target = value+"% of requests", target+"%"
	case autoscalingv2.AverageValueMetricType:
		value += " per pod"
	default:
	}
	reading := metric.Label() + " is " + value
	if sample.Replicas != 0 && sample.Replicas != d.Current {
		reading = fmt.Sprintf("%s was %s at %d replicas", metric.Label(), value, sample.Replicas)
	}

	switch proposal.Position {
	case decision.Above:
		reading += ", above the target of " + target
	case decision.Below:
		reading += ", below the target of " + target
	default:
		reading += ", within the tolerance around the target of " + target
	}
	switch {
	case proposal.Reason == AsReported:
		return reading + fmt.Sprintf("; the controller asked for %d, probably because some pods have no usable value", proposal.Replicas)
	case proposal.Reason != UnsampledPods:
		return reading
	case proposal.Position == decision.Above:
		return reading + fmt.Sprintf("; pods that are starting or have no sample (%d) count as idle", sample.Unready+sample.Missing)
	}
	return reading + fmt.Sprintf("; pods that have no sample (%d) count as busy", sample.Missing)
}
