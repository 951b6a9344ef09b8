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
	reading := metric.Name + " is " + figure.Format(proposal.Usage)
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
		band := figure.Format(metric.Low) + " to " + figure.Format(metric.High)
		if proposal.Usage < metric.Low || proposal.Usage > metric.High {
			return reading + ", within the " + figure.Format(100*d.policy.Tolerance) + "% tolerance around " + band
		}
		return reading + ", within " + band
	case Forecast:
		return d.describeOutlook(metric, sample, proposal)
	case Converging:
		return reading + ", which leaves room to converge towards the watermark"
	case ZeroDistrusted:
		return metric.Name + " says exactly 0, which is taken for a fault; set tolerateZero if it can be true"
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
	words := ", below the low watermark of " + figure.Format(metric.Low)
	if proposal.Position == Above {
		words = ", above the high watermark of " + figure.Format(metric.High)
	}
	switch held := proposal.Replicas == d.Current; {
	case proposal.Position == Above && (proposal.pods > 0 || proposal.Reason == PodsAtSample):
		return words + fmt.Sprintf(", but only %d pods were ready when it was measured", proposal.pods)
	case proposal.pods > 0:
		return words + fmt.Sprintf(", but up to %d pods shared the load when it was measured", proposal.pods)
	case proposal.Position == Above && held:
		return words + fmt.Sprintf(", but only %d pods are ready, and the %d replicas will do once all are", d.Ready, d.Current)
	case proposal.Position == Below && sample.UnsampledPods > 0:
		return words + fmt.Sprintf(", and %d ready pods without a sample keep their replicas", sample.UnsampledPods)
	case proposal.Position == Below && sample.Peak > sample.Value:
		return words + "; its highest since its last settled bucket is " + figure.Format(d.perPod(sample.Peak))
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
		return metric.Name + " is " + figure.Format(sample.Value) + " in all, but may still rise; no scale down until its fall from " + figure.Format(sample.Peak) + " has settled"
	}
	if sample.Peak <= sample.Value {
		return reading + ", but may still count pods that were removed, as Datadog repeats their last value for " + carryForward.String()
	}
	return reading + ", but may still rise; no scale down until its fall from " + figure.Format(d.perPod(sample.Peak)) + " has settled"
}

func (d *decider) perPod(value float64) float64 {
	if d.policy.Average {
		return value / float64(max(d.Ready, 1))
	}
	return value
}
