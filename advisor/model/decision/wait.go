package decision

import (
	"fmt"
	"slices"
	"time"
)

func (d *decider) readWindows() {
	if d.history.LastScale.IsZero() {
		return
	}
	if opens := d.history.LastScale.Add(d.policy.Up.Window); !d.reached(opens) {
		d.UpOpens = opens
	}
	if opens := d.history.LastScale.Add(d.policy.Down.Window); !d.reached(opens) {
		d.DownOpens = opens
	}
}

// advanceTimers starts, keeps or clears each "since" of the history.
func (d *decider) advanceTimers() {
	history := &d.history
	history.ScaledToZero = history.ScaledToZero && d.Current == 0
	history.IdleSince = d.since(history.IdleSince, d.Current > 0 && d.Unusable == nil && d.idle())

	// Values not yet fetched after a restart say nothing, so they clear nothing.
	track := func(start *time.Time, holds bool) {
		if holds || !d.Awaiting {
			*start = d.since(*start, holds)
		}
	}
	track(&history.AboveSince, d.Above)
	track(&history.BelowSince, d.Below)
	track(&history.FailingSince, d.failingMetric() >= 0)
}

func (d *decider) since(start time.Time, holds bool) time.Time {
	switch {
	case !holds:
		return time.Time{}
	case start.IsZero():
		return d.now
	}
	return start
}

// failingMetric returns the index of the first metric that fails, or -1.
func (d *decider) failingMetric() int {
	return slices.IndexFunc(d.seen.Samples, func(s Sample) bool { return s.Failure != "" })
}

// waitForDelay holds a move until a metric has been outside its band for long enough.
func (d *decider) waitForDelay() {
	switch {
	case !d.Above && !d.Below: // a move inside the band has no crossing to count from
	case d.Recommended > d.Current:
		d.delay(UpscaleDelay, d.policy.Up.Delay, d.history.AboveSince)
	case d.Recommended < d.Current:
		d.delay(DownscaleDelay, d.policy.Down.Delay, d.history.BelowSince)
	}
}

func (d *decider) delay(reason Reason, delay time.Duration, since time.Time) {
	if delay == 0 || (!since.IsZero() && d.reached(since.Add(delay))) {
		return
	}
	if d.seen.Terse {
		d.step(reason, d.Current, "")
		return
	}
	message := fmt.Sprintf("%s for %s", d.describeAwaited(reason), delay)
	if !since.IsZero() {
		message += ", until " + clock(since.Add(delay))
	}
	d.step(reason, d.Current, message)
}

func (d *decider) describeAwaited(reason Reason) string {
	switch up := reason == UpscaleDelay; {
	case d.predicting() && up:
		return "the forecast must first ask for more replicas"
	case d.predicting():
		return "the forecast must first ask for fewer replicas"
	case up:
		return "a metric must first stay above the high watermark"
	}
	return "a metric must first stay below the low watermark"
}

// waitForWindow holds a move that would follow the last scale too soon.
func (d *decider) waitForWindow() {
	switch {
	case d.Recommended > d.Current && !d.UpOpens.IsZero():
		d.step(BackoffUpscale, d.Current, d.describeWindow("upscaleForbiddenWindowSeconds allows no scale up", d.UpOpens))
	case d.Recommended < d.Current && !d.DownOpens.IsZero():
		d.step(BackoffDownscale, d.Current, d.describeWindow("downscaleForbiddenWindowSeconds allows no scale down", d.DownOpens))
	}
}

func (d *decider) describeWindow(rule string, opens time.Time) string {
	if d.seen.Terse {
		return ""
	}
	return rule + " until " + clock(opens)
}
