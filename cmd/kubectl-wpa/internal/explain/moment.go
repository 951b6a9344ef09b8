package explain

import (
	"fmt"
	"strings"
	"time"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/scenario"
)

// parseMoment reads a time of day, a date with or without one, or a duration before end.
// A time with no zone is in UTC, like those that are printed. One with no date is the last such up to end.
func parseMoment(text string, end time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	if ago, err := scenario.ParseSpan(strings.TrimSuffix(text, " ago")); err == nil {
		return end.Add(-ago), nil
	}
	reading, zone := text, time.UTC
	if last := strings.LastIndex(text, " "); last >= 0 {
		if named, err := time.LoadLocation(text[last+1:]); err == nil {
			reading, zone = text[:last], named
		}
	}
	if day, err := time.ParseInLocation(time.DateOnly, reading, zone); err == nil {
		return day, nil
	}
	for _, date := range []string{"", "2006-01-02T", "2006-01-02 "} {
		for _, clock := range []string{"15:04", "15:04:05", "15:04Z07:00", "15:04:05Z07:00"} {
			parsed, err := time.ParseInLocation(date+clock, reading, zone)
			switch {
			case err == nil && date == "":
				return lastAt(parsed, end), nil
			case err == nil:
				return parsed, nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time; write 03:10, \"03:10 Europe/Paris\", \"2027-03-01 03:10\", 2027-03-01T03:10:00+01:00, or a duration such as 6h or 2d", text)
}

// lastAt returns the last moment up to end with the time of day of clock.
func lastAt(clock, end time.Time) time.Time {
	year, month, day := end.In(clock.Location()).Date()
	for ; ; day-- {
		if moment := time.Date(year, month, day, clock.Hour(), clock.Minute(), clock.Second(), 0, clock.Location()); !moment.After(end) {
			return moment
		}
	}
}
