package forecast

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// The causes of an overload in which no rule of the autoscaler held replicas back.
const (
	// TooLittleHeadroom is demand that rose beyond what was asked for.
	TooLittleHeadroom = "TooLittleHeadroom"
	// PodsNotReady is enough replicas, asked for in time, of which too few were ready.
	PodsNotReady = "PodsNotReady"
)

// Running is the real state of a workload.
type Running struct {
	Replicas, Ready int32
	// HeldBy names the rule that leaves fewer replicas than were asked for, if one does.
	HeldBy string
	// Following is true while a higher forecast would, in time, get more replicas.
	Following bool
}

// Overload counts the recent minutes in which demand exceeded the ready pods. Minutes
// weigh less as they age, over about three days. Replicas share it as JSON.
type Overload struct {
	Minutes float64 `json:"minutes"`
	// Causes has the overloaded minutes by cause. It is never modified.
	Causes map[string]float64 `json:"causes,omitempty"`
}

// Overloaded counts the minutes of all causes.
func (o Overload) Overloaded() (minutes float64) {
	for _, cause := range slices.Sorted(maps.Keys(o.Causes)) { // in order, so that replicas round alike
		minutes += o.Causes[cause]
	}
	return minutes
}

// Share is a fraction of the minutes.
func (o Overload) Share() float64 { return min(o.Overloaded()/max(o.Minutes, 1), 1) }

// Cause is that of the most minutes, or empty without overload.
func (o Overload) Cause() (cause string) {
	for _, other := range slices.Sorted(maps.Keys(o.Causes)) {
		if o.Causes[other] > o.Causes[cause] {
			cause = other
		}
	}
	return cause
}

// Exceeds reports whether there has been more overload than a budget, and bad luck, explain.
func (o Overload) Exceeds(budget float64) bool {
	const badLuck = 15
	return o.Overloaded() > badDay*budget*o.Minutes+badLuck
}

// with takes no cause for a minute that was not overloaded.
func (o Overload) with(cause string) Overload {
	const keep, negligible = 1 - 1.0/(badDays*day), 0.1
	next := Overload{Minutes: o.Minutes*keep + 1}
	if cause != "" || len(o.Causes) > 0 {
		next.Causes = map[string]float64{}
	}
	for earlier, minutes := range o.Causes {
		if minutes > negligible {
			next.Causes[earlier] = minutes * keep
		}
	}
	if cause != "" {
		next.Causes[cause]++
	}
	return next
}

// Audit compares demand with the pods that were really ready. It is not safe for concurrent use.
type Audit struct {
	Overload

	running Running
	since   time.Time
	// past is a ring, as long as the longest lag.
	past [longestWait + 4]auditedMinute
	// streak counts the overloaded minutes in a row.
	streak int
}

// auditedMinute has the state that a minute ended in, and the ready pods summed over its known seconds.
type auditedMinute struct {
	Running
	minute                int64
	readySeconds, seconds float64
}

func minuteOf(moment time.Time) int64 { return moment.Truncate(time.Minute).Unix() / 60 }

// Note records the state of the workload, which holds until the next.
func (a *Audit) Note(now time.Time, running Running) {
	a.accrue(now)
	a.running, a.since = running, now
}

func (a *Audit) accrue(now time.Time) {
	if a.since.IsZero() {
		return
	}
	if oldest := now.Add(-time.Duration(len(a.past)) * time.Minute); a.since.Before(oldest) {
		a.since = oldest
	}
	for a.since.Before(now) {
		minute := minuteOf(a.since)
		seconds := min(a.since.Truncate(time.Minute).Add(time.Minute).Sub(a.since), now.Sub(a.since))
		slot := &a.past[wrap(minute, len(a.past))]
		if slot.minute != minute {
			*slot = auditedMinute{minute: minute}
		}
		slot.Running = a.running
		slot.readySeconds += float64(a.running.Ready) * seconds.Seconds()
		slot.seconds += seconds.Seconds()
		a.since = a.since.Add(seconds)
	}
}

func (a *Audit) at(minute int64) *auditedMinute {
	if slot := &a.past[wrap(minute, len(a.past))]; slot.minute == minute && slot.seconds > 0 {
		return slot
	}
	return nil
}

// Verdict is what the real pods can teach a Model of one minute. It is zero unless they followed the forecast.
type Verdict struct {
	// Preventable is an overload that more headroom would have prevented. One that lasts has some other cause.
	Preventable bool
	// CarriedBy is the mean of the ready pods, where they were enough.
	CarriedBy float64
}

// Judge counts a past minute, if its pods are known.
func (a *Audit) Judge(start time.Time, demand float64, goal Goal, now time.Time) Verdict {
	a.accrue(now)
	minute, load, startup := minuteOf(start), demand/goal.Capacity*(1-roundingError), int64(wholeMinutes(goal.Startup))
	judged := a.at(minute)
	if judged == nil || !goal.isDemand(demand) {
		return Verdict{}
	}
	if ready := judged.readySeconds / judged.seconds; load <= ready {
		if a.Overload, a.streak = a.with(""), 0; !judged.Following {
			return Verdict{}
		}
		return Verdict{CarriedBy: ready}
	}
	cause, following := PodsNotReady, judged.Following
	// The cause lies with the first decision that left too few replicas for this minute.
	for earlier := minute - startup; earlier <= minute; earlier++ {
		if decided := a.at(earlier); decided != nil && float64(decided.Replicas) < load {
			cause, following = cmp.Or(decided.HeldBy, TooLittleHeadroom), following && decided.Following
			break
		}
	}
	a.Overload, a.streak = a.with(cause), a.streak+1
	return Verdict{Preventable: following && int64(a.streak) <= 2*(startup+1)}
}
