package decision

import (
	"slices"
)

// Reach returns the fewest and the most replicas that one ordinary step could lead to.
func (d *Decision) Reach(policy *Policy) (lowest, highest int32) {
	lowest = max(d.Current-stepSize(policy.Down, d.Current), min(d.Min, d.Current))
	highest = min(add(d.Current, stepSize(policy.Up, d.Current)), max(d.Max, d.Current))
	if d.Current < d.Min {
		highest = max(highest, d.Min)
	}
	return min(lowest, d.Recommended), max(highest, d.Recommended)
}

// ZeroIsNext reports whether scaleToZero, and no ordinary step, would make the next scale down.
func (d *Decision) ZeroIsNext(policy *Policy, history History) bool {
	scheduled := slices.ContainsFunc(policy.Schedules, func(s ScheduledBounds) bool { return s.Min > 0 && slices.Contains(d.Schedules, s.Name) })
	if policy.ZeroAfter == 0 || !policy.CanWake() || scheduled || d.Current == 0 {
		return false
	}
	return d.Current <= d.Min || (!history.IdleSince.IsZero() && d.Proposed >= d.Current)
}

// UpHeldBy says what would stop a scale up whatever the load, or nothing.
func (d *Decision) UpHeldBy(policy *Policy) string {
	for _, hold := range d.Holds {
		if !hold.DownOnly {
			return hold.Message
		}
	}
	switch {
	case d.Recommended > d.Current:
		return ""
	case d.Unusable != nil && (d.Unusable.Reason != TooFewReadyPods || policy.MinAvailablePercent > 0):
		return d.Unusable.Message
	case policy.Up.LimitPercent == 0 && d.Current > 0: // waking heeds no limit
		return describeLimit("scaleUpLimitFactor", policy.Up)
	}
	return ""
}

// DownHold returns the message of a hold that stops a scale down, or nothing.
func (d *Decision) DownHold() string {
	for _, hold := range d.Holds {
		if !hold.upOnly {
			return hold.Message
		}
	}
	return ""
}

// DownHeldBy says what would stop a scale down whatever the load, or nothing.
func (d *Decision) DownHeldBy(policy *Policy, history History) string {
	switch hold := d.DownHold(); {
	case hold != "":
		return hold
	case d.Recommended < d.Current:
		return ""
	case d.Unusable != nil:
		return d.Unusable.Message
	case policy.Down.LimitPercent == 0:
		return describeLimit("scaleDownLimitFactor", policy.Down)
	}
	for i, proposal := range d.Proposals {
		switch name := policy.Metrics[i].Name; proposal.Reason {
		case MetricFailed:
			return name + " fails"
		case MetricAwaited:
			return name + " has no value yet"
		case SampleBeforeScale:
			return name + " has no value from after the last scale"
		case ValueUnsettled:
			return name + " may still be raised by late data"
		case ZeroDistrusted:
			if !d.ZeroIsNext(policy, history) {
				return name + " is exactly 0, which is treated as a broken metric"
			}
		case Forecast:
			if proposal.Position == Unknown {
				return "the forecast has had no value since " + clock(d.Prediction.Outlook.Through)
			}
		default:
		}
	}
	return ""
}
