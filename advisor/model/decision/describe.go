package decision

import (
	"fmt"

	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

// describeProposal puts one metric's proposal into words.
func (d *decider) describeProposal(index int) string {
	if d.seen.Terse {
		return ""
	}
	metric, sample, proposal := d.policy.Metrics[index], d.seen.Samples[index], d.Proposals[index]
	reading := metric.Name + " is " + metric.Suffix.Format(proposal.Usage)
	if d.policy.Average {
		reading += " per pod"
	}
	if metric.Source == Recommender {
		reading = fmt.Sprintf("the recommender advises %d replicas, and accepts %d to %d",
			sample.Advice.Replicas, sample.Advice.Lower, sample.Advice.Upper)
	}

	switch proposal.Reason {
	case AboveHighWatermark, BelowLowWatermark, PodsAtSample:
		return reading + d.describeCrossing(metric, sample, proposal)
	case ValueUnsettled:
		return d.describeUnsettled(reading, metric, sample, d.Prediction.Replaces(index))
	case WithinWatermarks:
		band := metric.Suffix.Exact(metric.Low) + " to " + metric.Suffix.Exact(metric.High)
		if proposal.Usage < metric.Low || proposal.Usage > metric.High {
			return reading + ", within the " + figure.Format(100*d.policy.Tolerance) + "% tolerance around " + band
		}
		return reading + ", within " + band
	case Forecast:
		return d.describeOutlook(metric, sample, proposal)
	case Converging:
		return reading + ", which leaves room to converge towards the watermark"
	case ZeroDistrusted:
		return metric.Name + " is exactly 0, which is treated as a broken metric; set tolerateZero if 0 is a real value"
	case SampleBeforeScale:
		return reading + ", but that dates from before the last scale; waiting for a newer value"
	case MetricFailed:
		return "no scale down while " + metric.Name + " fails: " + sample.Failure
	case MetricAwaited:
		return "waiting for the first value of " + metric.Name
	default:
		return reading
	}
}

// describeCrossing names whatever makes the proposal smaller than the figure suggests.
func (d *decider) describeCrossing(metric Metric, sample Sample, proposal Proposal) string {
	words := ", below the low watermark of " + metric.Suffix.Exact(metric.Low)
	if proposal.Position == Above {
		words = ", above the high watermark of " + metric.Suffix.Exact(metric.High)
	}
	switch held := proposal.Replicas == d.Current; {
	case proposal.Position == Above && (proposal.pods > 0 || proposal.Reason == PodsAtSample):
		return words + fmt.Sprintf(", but only %d pods were ready when it was measured", proposal.pods)
	case proposal.pods > 0:
		return words + fmt.Sprintf(", but up to %d pods shared the load when it was measured", proposal.pods)
	case proposal.Position == Above && held:
		return words + fmt.Sprintf(", but only %d pods are ready, and the %d replicas will be enough once all are ready", d.Ready, d.Current)
	case proposal.Position == Below && sample.UnsampledPods > 0:
		return words + fmt.Sprintf(", and %d ready pods are kept because they have no value", sample.UnsampledPods)
	case proposal.Position == Below && sample.Peak > sample.Value:
		return words + "; late data may still raise it, so the count is for its recent peak of " + metric.Suffix.Format(d.perPod(sample.Peak))
	case held && d.Ready > d.Current:
		return words + fmt.Sprintf(", but only because %d pods are ready for %d replicas", d.Ready, d.Current)
	case held && d.policy.Modulo > 1:
		return words + fmt.Sprintf(", but replicaScalingAbsoluteModulo rounds the count up to a multiple of %d", d.policy.Modulo)
	}
	return words
}

func (d *decider) describeUnsettled(reading string, metric Metric, sample Sample, forecasts bool) string {
	if sample.Doubt != "" {
		return "no scale down while " + metric.Name + " " + sample.Doubt
	}
	if forecasts {
		return metric.Name + " is " + metric.Suffix.Format(sample.Value) + " in total, but late data may still raise it; no scale down until its fall from " + metric.Suffix.Format(sample.Peak) + " is confirmed"
	}
	if sample.Peak <= sample.Value {
		return reading + ", but may still count pods that were removed, as Datadog repeats their last value for " + carryForward.String()
	}
	return reading + ", but late data may still raise it; no scale down until its fall from " + metric.Suffix.Format(d.perPod(sample.Peak)) + " is confirmed"
}

func (d *decider) perPod(value float64) float64 {
	if d.policy.Average {
		return value / float64(max(d.Ready, 1))
	}
	return value
}
