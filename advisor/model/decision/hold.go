package decision

// hold applies pauses, freezes and blocks, which beat every other rule.
func (d *decider) hold() {
	for _, hold := range d.seen.Holds {
		if hold.Until.IsZero() || !d.reached(hold.Until) {
			d.apply(hold, !hold.DownOnly, true)
		}
	}
	if d.policy.Broken {
		d.apply(Hold{Reason: Paused, Message: "no scale down until the ScalingPolicy is corrected; its status says how", DownOnly: true}, false, true)
	}
	switch up, down := d.policy.PauseUp, d.policy.PauseDown; {
	case up && down:
		d.apply(Hold{Reason: Paused, Message: "the ScalingPolicy pauses all scaling"}, up, down)
	case up:
		d.apply(Hold{Reason: Paused, Message: "the ScalingPolicy pauses scaling up", upOnly: true}, up, down)
	case down:
		d.apply(Hold{Reason: Paused, Message: "the ScalingPolicy pauses scaling down", DownOnly: true}, up, down)
	}
}

// apply records a hold that stops everything even when nothing would move, as
// that is the first thing to know of such an autoscaler.
func (d *decider) apply(hold Hold, up, down bool) {
	d.Holds = append(d.Holds, hold)
	if (up && down) || (up && d.Recommended > d.Current) || (down && d.Recommended < d.Current) {
		d.step(hold.Reason, d.Current, hold.Message)
	}
}
