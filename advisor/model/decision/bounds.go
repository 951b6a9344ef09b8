package decision

import (
	"fmt"
	"slices"
)

// readSchedules finds the bounds in force. Where schedules disagree, the one
// that keeps more replicas wins, and a minimum beats a maximum.
func (d *decider) readSchedules() {
	d.Min, d.Max, d.ceiling = d.policy.Min, d.policy.Max, d.policy.Max
	for _, schedule := range d.policy.Schedules {
		d.ceiling = max(d.ceiling, schedule.Ceiling())
		active, changes := schedule.At(d.now)
		d.Recheck = Earlier(d.Recheck, changes)
		if !active {
			continue
		}
		d.Schedules = append(d.Schedules, schedule.Name)
		if schedule.Min > 0 && (d.minSchedule == "" || schedule.Min > d.Min) {
			d.Min, d.minSchedule = schedule.Min, schedule.Name
		}
		if schedule.Max > 0 && (d.maxSchedule == "" || schedule.Max > d.Max) {
			d.Max, d.maxSchedule = schedule.Max, schedule.Name
		}
	}
	if d.Min > d.Max {
		d.Max, d.maxSchedule = d.Min, d.minSchedule
	}
}

// descendToScheduledMax removes replicas that only a schedule allowed, or that
// one now forbids. Nobody is watching when a schedule turns, so unlike an edit
// of maxReplicas it keeps the usual pace, and yields to load and to doubt.
func (d *decider) descendToScheduledMax() {
	if d.Recommended <= d.Max || d.Current > d.ceiling {
		return
	}
	switch {
	case d.Above && d.predicting():
		d.step(Schedule, d.Recommended, d.describeMax()+", but replicas stay while the forecast asks for more")
	case d.Above:
		d.step(Schedule, d.Recommended, d.describeMax()+", but replicas stay while a metric is above its high watermark")
	case d.Unusable != nil || slices.ContainsFunc(d.Proposals, func(p Proposal) bool { return !p.reliable() }):
		d.step(Schedule, d.Recommended, d.describeMax()+", but replicas stay until every metric has a new value")
	default:
		d.step(Schedule, d.Max, d.describeMax())
		if d.Max < d.lowestInOneStep() {
			d.limitScaleDown()
		}
	}
}

// enforceBounds returns a count from outside the bounds at once.
func (d *decider) enforceBounds() {
	switch {
	case d.Current > d.ceiling:
		d.enforce(TooManyReplicas, d.ceiling, d.describeCeiling())
	case d.Current < d.Min && d.Recommended != 0:
		d.enforce(TooFewReplicas, d.Min, d.describeMin())
	}
}

func (d *decider) enforce(reason Reason, bound int32, message string) {
	switch {
	case reason == TooFewReplicas && d.minSchedule != "":
		d.step(Schedule, bound, message)
	case d.Unusable != nil && d.Unusable.Reason == TooFewReadyPods && d.Ready > 0:
		// The WPA's author asked for no scale in this state, and Datadog's controller makes none.
		d.step(TooFewReadyPods, d.Current, message+", but minAvailableReplicaPercentage holds the count until more pods are ready")
	case d.Recommended != bound || d.Deciding().Reason != reason:
		d.step(reason, bound, message)
	}
}

func (d *decider) describeMin() string { return describeBound("minReplicas", d.Min, d.minSchedule) }
func (d *decider) describeMax() string { return describeBound("maxReplicas", d.Max, d.maxSchedule) }

func (d *decider) describeCeiling() string {
	if d.ceiling == d.policy.Max {
		return describeBound("maxReplicas", d.ceiling, "")
	}
	return fmt.Sprintf("neither maxReplicas nor any schedule allows more than %d", d.ceiling)
}

func describeBound(field string, bound int32, schedule string) string {
	if schedule == "" {
		return fmt.Sprintf("%s is %d", field, bound)
	}
	return fmt.Sprintf("schedule %q sets %s to %d", schedule, field, bound)
}
