package hpa

import (
	"fmt"
	"time"
)

// stabilize holds a move to what the metrics have asked for throughout its window.
func (d *decider) stabilize() {
	up, down := d.policy.Up.Window, d.policy.Down.Window
	lowest, highest := d.Proposed, d.Proposed
	for _, past := range d.history.proposals {
		age := d.now.Sub(past.time)
		if age < up {
			lowest = min(lowest, past.replicas)
		}
		if age < down {
			highest = max(highest, past.replicas)
		}
	}
	earlier := d.history.proposals
	if last := len(earlier) - 1; last >= 0 && earlier[last].replicas == d.Proposed {
		earlier = earlier[:last] // a repeat outlasts it
	}
	d.history.proposals = appendRecord(earlier, record{d.now, d.Proposed}, max(up, down))

	// Without behavior, a past peak is still climbed to after it has gone.
	stable := highest
	if d.policy.HasBehavior {
		stable = min(max(d.Current, lowest), highest)
	}
	switch {
	case stable > d.Proposed:
		d.step(ScaleDownStabilized, stable, "the metrics asked for more within the last "+down.String())
	case stable < d.Proposed:
		d.step(ScaleUpStabilized, stable, "the metrics asked for fewer within the last "+up.String())
	}
}

func (d *decider) warnOfUnknownHistory() {
	if !d.history.Unknown || d.Recommended == d.Current {
		return
	}
	rules, direction, extreme := d.policy.Up, "up", "lowest"
	if d.Recommended < d.Current {
		rules, direction, extreme = d.policy.Down, "down", "highest"
	}
	if rules.Window > 0 {
		d.step(MayBeHeld, d.Recommended, fmt.Sprintf(
			"stabilization may hold this back: the HPA scales %s only to the %s count asked for in the last %s, which its controller alone knows",
			direction, extreme, rules.Window))
	}
	var period time.Duration
	for _, rate := range rules.Rates {
		period = max(period, seconds(rate.PeriodSeconds))
	}
	if ends := d.history.LastScale.Add(period); d.now.Before(ends) {
		d.step(MayBeHeld, d.Recommended, "recent scales count against behavior's policies, and may hold this back until "+ends.UTC().Format(time.RFC3339))
	}
}

func seconds(count int32) time.Duration { return time.Duration(count) * time.Second }
