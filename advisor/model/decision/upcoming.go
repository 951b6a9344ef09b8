package decision

import (
	"slices"
	"time"
)

// Upcoming is a schedule's next period.
type Upcoming struct {
	Name        string
	From, Until time.Time
	// Min and Max are the bounds in force at From, under all schedules.
	Min, Max int32
	// MinSchedule names the schedule that sets Min, if one does.
	MinSchedule string
}

// Upcoming returns the next period of each schedule that has one, soonest first.
// lowest and highest are the autoscaler's own bounds.
func (c Controls) Upcoming(lowest, highest int32, now time.Time) (periods []Upcoming) {
	for _, schedule := range c.Schedules {
		from, until := schedule.from, schedule.until
		if schedule.start != nil {
			from = schedule.firstStartAfter(now)
			until = from.Add(schedule.duration)
		}
		if from.After(now) {
			then := decider{policy: Policy{Min: lowest, Max: highest, Controls: c}, now: from}
			then.readSchedules()
			periods = append(periods, Upcoming{schedule.Name, from, until, then.Min, then.Max, then.minSchedule})
		}
	}
	slices.SortStableFunc(periods, func(a, b Upcoming) int { return a.From.Compare(b.From) })
	return periods
}
