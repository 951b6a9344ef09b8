package decision

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	"k8s.io/utils/ptr"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
)

// ScheduledBounds is a period, single or recurring, with other bounds.
type ScheduledBounds struct {
	Name     string
	Min, Max int32 // 0 where the schedule leaves that bound alone

	from, until time.Time

	// start runs on wall-clock readings written as UTC, where every day has 24
	// hours. Given the zone itself, cron would drop a start that the clocks skip
	// and repeat one that they repeat.
	start    cron.Schedule
	duration time.Duration
	zone     *time.Location
}

// Ceiling is the most replicas that the schedule allows for, as its minimum beats any maximum.
func (s ScheduledBounds) Ceiling() int32 { return max(s.Min, s.Max) }

// Until is the end of a schedule that comes once, and zero for one that repeats.
func (s ScheduledBounds) Until() time.Time { return s.until }

// CompileSchedule checks and compiles a schedule.
func CompileSchedule(spec policyv1alpha1.Schedule) (ScheduledBounds, error) {
	s := ScheduledBounds{Name: spec.Name, Min: ptr.Deref(spec.MinReplicas, 0), Max: ptr.Deref(spec.MaxReplicas, 0)}
	switch {
	case spec.Start == "" && spec.From != nil && spec.Until != nil:
		s.from, s.until = spec.From.Time, spec.Until.Time
		return s, nil
	case spec.Start == "" || spec.Duration == nil:
		return s, errors.New("give either start and duration, or from and until")
	case len(strings.Fields(spec.Start)) != 5 || strings.Contains(spec.Start, "="):
		return s, fmt.Errorf("start %q must be five cron fields, such as \"0 8 * * 1-5\"", spec.Start)
	}

	var err error
	if s.zone, err = time.LoadLocation(spec.TimeZone); err != nil {
		return s, fmt.Errorf("timeZone %q is unknown; use an IANA name, such as Europe/Paris", spec.TimeZone)
	}
	if s.start, err = cron.ParseStandard("TZ=UTC " + spec.Start); err != nil {
		return s, fmt.Errorf("start %q: %w", spec.Start, err)
	}
	// Any date that exists comes up in the five years that cron searches from here.
	if s.start.Next(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return s, fmt.Errorf("start %q names a date that never comes; check its day and month", spec.Start)
	}
	s.duration = spec.Duration.Duration
	return s, nil
}

// At reports whether the schedule is in force, and the next moment at which
// that may change, which is zero if it never will.
func (s ScheduledBounds) At(now time.Time) (active bool, changes time.Time) {
	from, until := s.from, s.until
	if s.start != nil {
		if from = s.firstStartAfter(now.Add(-s.duration)); from.IsZero() {
			return false, time.Time{}
		}
		until = from.Add(s.duration)
	}
	switch {
	case now.Before(from):
		return false, from
	case now.Before(until):
		return true, until
	}
	return false, time.Time{}
}

func (s ScheduledBounds) firstStartAfter(moment time.Time) time.Time {
	for reading := s.start.Next(s.reading(moment)); !reading.IsZero(); reading = s.start.Next(reading) {
		if start := s.firstReaches(reading); start.After(moment) {
			return start
		}
	}
	return time.Time{}
}

// reading is what the zone's clocks show at a moment.
func (s ScheduledBounds) reading(moment time.Time) time.Time {
	return moment.UTC().Add(s.offset(moment))
}

func (s ScheduledBounds) offset(moment time.Time) time.Duration {
	_, seconds := moment.In(s.zone).Zone()
	return time.Duration(seconds) * time.Second
}

// firstReaches is the first moment at which the zone's clocks show a reading, or jump past it.
func (s ScheduledBounds) firstReaches(reading time.Time) time.Time {
	// No offset is as large as a day, so this starts before any candidate.
	periodStart := reading.Add(-24 * time.Hour)
	for {
		moment := reading.Add(-s.offset(periodStart))
		if moment.Before(periodStart) {
			return periodStart
		}
		_, periodEnd := periodStart.In(s.zone).ZoneBounds()
		if periodEnd.IsZero() || moment.Before(periodEnd) || !periodEnd.After(periodStart) {
			return moment
		}
		periodStart = periodEnd.UTC()
	}
}
