package hpa

import (
	"fmt"
	"time"
)

// window has the counts that may yet be the highest in a sliding window: oldest, and so highest, first.
type window []record

// slide adds a count, and returns the highest that is younger than length.
func (w *window) slide(latest record, length time.Duration) int32 {
	kept := *w
	for len(kept) > 0 && kept[len(kept)-1].replicas <= latest.replicas {
		kept = kept[:len(kept)-1]
	}
	*w = append(dropUntil(kept, latest.clock-length), latest)
	return (*w)[0].replicas
}

// stabilize holds a move to what the metrics have asked for throughout its window.
func (d *decider) stabilize() {
	up, down := d.policy.Up.Window, d.policy.Down.Window
	lowest, highest := -d.history.lows.slide(record{d.clock, -d.Proposed}, up), d.history.highs.slide(record{d.clock, d.Proposed}, down)
	d.stabilized = true

	// Without behavior, a past peak is still climbed to after it has gone.
	stable := highest
	if d.policy.HasBehavior {
		stable = min(max(d.Current, lowest), highest)
	}
	switch {
	case stable > d.Proposed:
		d.step(ScaleDownStabilized, stable, func() string { return "the metrics asked for more within the last " + down.String() })
	case stable < d.Proposed:
		d.step(ScaleUpStabilized, stable, func() string { return "the metrics asked for fewer within the last " + up.String() })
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
		d.step(MayBeHeld, d.Recommended, func() string {
			return fmt.Sprintf(
				"stabilization may hold this back: the HPA scales %s only to the %s count asked for in the last %s, and only its controller knows that count",
				direction, extreme, rules.Window)
		})
	}
	var period time.Duration
	for _, rate := range rules.Rates {
		period = max(period, seconds(rate.PeriodSeconds))
	}
	if ends := d.history.LastScale.Add(period); d.now.Before(ends) {
		d.step(MayBeHeld, d.Recommended, func() string {
			return "recent scales count against behavior's policies, and may hold this back until " + ends.UTC().Format(time.RFC3339)
		})
	}
}

func seconds(count int32) time.Duration { return time.Duration(count) * time.Second }
