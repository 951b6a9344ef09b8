package decision

import (
	"cmp"
	"fmt"
	"slices"
)

// CanWake reports whether the metrics can be read without pods, as only External ones can.
func (p *Policy) CanWake() bool {
	return len(p.Metrics) > 0 && !slices.ContainsFunc(p.Metrics, func(m Metric) bool { return m.Source != External })
}

// idle reports whether every metric is a true, fresh zero.
func (d *decider) idle() bool {
	return d.policy.CanWake() && !slices.ContainsFunc(d.seen.Samples, func(s Sample) bool { return !s.fresh() || s.Value != 0 })
}

// scaleToZero removes the last replicas in one go, once they have been idle for long enough.
func (d *decider) scaleToZero() {
	if d.policy.ZeroAfter == 0 || d.history.IdleSince.IsZero() {
		return
	}
	unsettled := slices.IndexFunc(d.seen.Samples, func(s Sample) bool { return s.Peak > 0 || s.Doubt != "" })
	switch due := d.history.IdleSince.Add(d.policy.ZeroAfter); {
	case d.minSchedule != "":
		d.note(Schedule, "every metric is 0, but "+d.describeMin())
	case d.policy.Down.LimitPercent == 0:
		d.note(ScaleDownLimit, "every metric is 0, but "+describeLimit("scaleDownLimitFactor", d.policy.Down))
	case !d.reached(due):
		d.note(ScaleToZero, "every metric is 0; if that lasts, the target goes to zero at "+clock(due))
	case unsettled >= 0:
		d.note(ValueUnsettled, "every metric is 0, but "+d.policy.Metrics[unsettled].Name+" "+
			cmp.Or(d.seen.Samples[unsettled].Doubt, "may still be raised by late data, so the target waits until its fall is confirmed"))
	default:
		d.step(ScaleToZero, 0, fmt.Sprintf("every metric has been 0 for %s", d.policy.ZeroAfter))
	}
}

// note explains why nothing moves. It stays out of a decision that does, whose
// last step must be its cause.
func (d *decider) note(reason Reason, message string) {
	if d.Recommended == d.Current {
		d.step(reason, d.Current, message)
	}
}

// wake ends Tidemark's own zero. It waits for no window: until it acts, nothing serves.
func (d *decider) wake() {
	failing := d.failingMetric()
	busy := slices.IndexFunc(d.seen.Samples, func(s Sample) bool { return s.HasValue && s.Value > 0 })
	switch {
	case d.policy.ZeroAfter == 0 || !d.policy.CanWake():
		d.step(WakeFromZero, d.Min, "scaleToZero no longer applies")
	case d.minSchedule != "":
		d.step(WakeFromZero, d.Min, d.describeMin())
	case busy >= 0:
		d.step(WakeFromZero, d.Min, d.policy.Metrics[busy].Name+" is "+d.policy.Metrics[busy].Suffix.Format(d.seen.Samples[busy].Value)+", above zero")
	case failing >= 0:
		d.step(WakeFromZero, d.Min, d.policy.Metrics[failing].Name+" fails, so there may be load: "+d.seen.Samples[failing].Failure)
	default:
		d.step(ScaleToZero, 0, "the target stays at zero until a metric rises above 0 or fails")
	}
	d.Proposed = d.Recommended
}
