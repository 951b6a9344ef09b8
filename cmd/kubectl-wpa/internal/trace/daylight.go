package trace

import (
	"fmt"
	"time"
)

// inZone finds the one moment at which a zone's clocks show a time, which is
// given as if in UTC. time.Date would choose silently where there are two, or none.
func inZone(clock time.Time, zone *time.Location) (time.Time, error) {
	var moments []time.Time
	for _, near := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := clock.Add(near).In(zone).Zone()
		moment := clock.Add(-time.Duration(offset) * time.Second)
		if _, then := moment.In(zone).Zone(); then == offset {
			moments = append(moments, moment)
		}
	}
	switch {
	case len(moments) == 0:
		return time.Time{}, fmt.Errorf("never came in %s, as the clocks went forward; check --time-zone, or remove the rows of that hour", zone)
	case !moments[0].Equal(moments[len(moments)-1]):
		return time.Time{}, fmt.Errorf("came twice in %s, as the clocks went back; export times in UTC or with offsets, or remove the rows of that hour", zone)
	}
	return moments[0], nil
}

// checkDoubledHour refuses an hour with about twice the rows of the regular ones
// around it, where the zone is unknown. Rows that are sorted, or off the minute, do not
// clash when the clocks go back, so two hours would be averaged into one.
func (t *Table) checkDoubledHour(points []point) error {
	if !t.ZoneAssumed {
		return nil
	}
	counts := map[time.Time]int{}
	for _, p := range points {
		counts[p.time.Truncate(time.Hour)] += p.rows
	}
	for _, r := range t.rows {
		hour := r.time.Truncate(time.Hour)
		before, after := counts[hour.Add(-time.Hour)], counts[hour.Add(time.Hour)]
		if usual := max(before, after); 10*min(before, after) > 8*usual && 10*counts[hour] >= 17*usual {
			return r.Errorf("the hour of %.40q has %d rows, and those around it %d, as when clocks go back; export times in UTC or with offsets, or pass --time-zone UTC if they are in it",
				t.timeText(r), counts[hour], usual)
		}
	}
	return nil
}
