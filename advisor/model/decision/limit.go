package decision

import (
	"fmt"

	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

// limit keeps one scale within the limit factors and the bounds.
func (d *decider) limit() {
	if d.Unusable != nil {
		return
	}
	lowest := d.lowestInOneStep()
	highest := add(d.Current, stepSize(d.policy.Up, d.Current))
	// Above a schedule's maximum, descendToScheduledMax does the coming down.
	top := d.Max
	if d.Current <= d.ceiling {
		top = max(d.Max, d.Current)
	}

	switch proposed := d.Recommended; {
	case proposed < lowest:
		d.limitScaleDown()
	case proposed < d.Min:
		d.limitTo(TooFewReplicas, d.Min, d.describeMin())
	case proposed > highest && highest < top:
		d.limitTo(ScaleUpLimit, highest, d.describeLimit("scaleUpLimitFactor", d.policy.Up))
	case proposed > top:
		d.limitTo(TooManyReplicas, top, d.describeMax())
	}
}

func (d *decider) limitScaleDown() {
	switch lowest := d.lowestInOneStep(); {
	case d.Ready < max(lowest, d.Min):
		d.limitTo(ScaleDownLimit, d.Current, fmt.Sprintf(
			"only %d pods are ready, fewer than the %d that a scale down would leave", d.Ready, max(lowest, d.Min)))
	case lowest < d.Min:
		d.limitTo(TooFewReplicas, d.Min, d.describeMin())
	default:
		d.limitTo(ScaleDownLimit, lowest, d.describeLimit("scaleDownLimitFactor", d.policy.Down))
	}
}

func (d *decider) limitTo(reason Reason, to int32, message string) {
	step := d.step(reason, to, message)
	d.Limit = &step
}

func (d *decider) lowestInOneStep() int32 { return d.Current - stepSize(d.policy.Down, d.Current) }

// stepSize is at least 1, or 20% would leave four replicas at four for ever.
func stepSize(pace Pace, current int32) int32 {
	if pace.LimitPercent == 0 {
		return 0
	}
	return max(1, quotient{pace.LimitPercent, current, 1, 100}.floor())
}

func (d *decider) describeLimit(field string, pace Pace) string {
	if d.seen.Terse {
		return ""
	}
	return describeLimit(field, pace)
}

func describeLimit(field string, pace Pace) string {
	if pace.LimitPercent == 0 {
		return field + " is 0, which forbids that direction"
	}
	return field + " allows " + figure.Format(pace.LimitPercent) + "% at a time"
}
