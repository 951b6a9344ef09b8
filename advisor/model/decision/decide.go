// Package decision chooses a replica count. It has no client, clock or logger,
// so the controller, the Recommendation API and replay cannot disagree.
package decision

import "time"

// Decide returns the decision, and the history for the next one. A caller that
// applies the decision then calls History.Scaled.
func Decide(policy Policy, seen Observation, past History, now time.Time) (Decision, History) {
	d := decider{policy: policy, seen: seen, history: past, now: now}
	d.Current, d.Recommended = seen.Replicas, seen.Replicas
	d.Ready = min(seen.Pods.Ready, seen.StatusReplicas)
	d.Steps = make([]Step, 0, 3)
	d.Recheck = seen.Pods.Changes
	d.logReadyPods()

	d.readSchedules()
	d.readWindows()
	d.readOutlook()
	d.propose()
	d.advanceTimers()

	// Each rule overrides those before it.
	if d.Current > 0 {
		d.limit()
		d.descendToScheduledMax()
		d.waitForDelay()
		d.scaleToZero()
		d.waitForWindow()
		d.capToRoom()
		d.protectBusyPods()
		d.enforceBounds()
		d.fallBack()
	} else if d.history.ScaledToZero {
		d.wake()
		d.fallBack()
	}
	d.hold()
	d.noteShortfall()
	return d.Decision, d.history
}

// decider holds the inputs and the result of one call of Decide.
type decider struct {
	Decision
	policy  Policy
	seen    Observation
	history History
	now     time.Time

	// ceiling is the highest maximum that the WPA or any schedule ever allows.
	ceiling int32
	// minSchedule and maxSchedule name the schedule that set each bound, if one did.
	minSchedule, maxSchedule string
}

// logReadyPods keeps no log for totals, which need none.
func (d *decider) logReadyPods() {
	if d.policy.Average {
		d.history.ready, d.history.removals, d.history.replicas = nil, nil, 0
		return
	}
	var oldest time.Time
	for _, sample := range d.seen.Samples {
		oldest = Earlier(oldest, sample.oldest())
	}
	d.history.ready = d.history.ready.observed(&d.seen, d.now, oldest)
	d.logRemoval(Earlier(oldest, d.now))
}

// step moves the recommendation, and records why.
func (d *decider) step(reason Reason, to int32, message string) Step {
	step := Step{Reason: reason, From: d.Recommended, To: to, Message: message}
	d.Steps = append(d.Steps, step)
	d.Recommended = to
	return step
}

// reached reports whether a moment has come, and otherwise asks to be run again then.
func (d *decider) reached(moment time.Time) bool {
	if !d.now.Before(moment) {
		return true
	}
	d.Recheck = Earlier(d.Recheck, moment)
	return false
}

// Earlier returns the earlier of two moments, where zero stands for never.
func Earlier(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

func clock(moment time.Time) string { return moment.UTC().Format(time.RFC3339) }
