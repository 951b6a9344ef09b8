package trace

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	clockPattern = `(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?[\s\x{a0}\x{202f}]*(?:([ap])\.?m\.?)?\s*`
	onlyClock    = regexp.MustCompile(`(?i)^` + clockPattern + `(z|utc|[+-][\d:]+)?$`)
	dateAndClock = regexp.MustCompile(`(?i)^(.*?\d)(?:t|,?\s+(?:at\s+)?|_)` + clockPattern + `(.*)$`)
	zoneOffset   = regexp.MustCompile(`(?i)^(?:utc|gmt)?([+-])([01]?\d):?([0-5]\d)?(?:\s.*)?$`)
)

// stamp is a time as it is written.
type stamp struct {
	date date
	// The groups of clockPattern, and what follows them. All are empty for a date alone.
	hour, minute, second, half, zone string
}

func splitStamp(text string) (s stamp, ok bool) {
	if len(text) > 80 {
		return s, false
	}
	if parts := dateAndClock.FindStringSubmatch(text); parts != nil {
		text, s = parts[1], stamp{hour: parts[2], minute: parts[3], second: parts[4], half: parts[5], zone: parts[6]}
	}
	s.date, ok = splitDate(text)
	// Anything else after the clock is another field, which the wrong separator has joined on.
	return s, ok && !strings.ContainsAny(s.zone, ",;|\t")
}

func looksLikeDate(text string) bool {
	_, ok := splitStamp(text)
	_, err := time.Parse(compactLayout, text)
	return ok || err == nil
}

func looksLikeTime(text string) bool {
	_, ok := parseEpoch(text)
	return ok || looksLikeDate(text)
}

const compactLayout = "20060102T150405Z0700"

// parseEpoch tells seconds, milliseconds, microseconds and nanoseconds apart by
// their size, which is certain for the years from 1973 to 2286.
func parseEpoch(text string) (time.Time, bool) {
	// 202703141300 is a date run together, and would pass for milliseconds in 1976.
	if !startsWithDigit(text) || (len(text) == 12 && strings.HasPrefix(text, "20") && !strings.ContainsAny(text, ".,")) {
		return time.Time{}, false
	}
	count, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	for perSecond := 1.0; err == nil && perSecond <= 1e9; perSecond *= 1e3 {
		if seconds := count / perSecond; seconds >= 1e8 && seconds < 1e10 {
			return time.UnixMilli(int64(math.Round(seconds * 1e3))).UTC(), true
		}
	}
	return time.Time{}, false
}

// parseExact reads the forms that leave nothing open, which are also the common ones.
func parseExact(text string) (time.Time, bool) {
	if moment, err := time.Parse(time.RFC3339, text); err == nil {
		return moment.UTC(), true
	}
	if moment, ok := parseEpoch(text); ok {
		return moment, true
	}
	moment, err := time.Parse(compactLayout, text)
	return moment.UTC(), err == nil
}

func (t *Table) timeText(r row) string {
	if t.clockColumn != t.timeColumn {
		return r.cell(t.timeColumn) + " " + r.cell(t.clockColumn)
	}
	return r.cell(t.timeColumn)
}

func (t *Table) readTimes() error {
	order := t.options.DateOrder
	var zoned, local *row
	for i := range t.rows {
		r := &t.rows[i]
		text := t.timeText(*r)
		if moment, exact := parseExact(text); exact {
			r.time, zoned = moment, cmp.Or(zoned, r)
			continue
		}
		written, ok := splitStamp(text)
		if !ok {
			return r.errorf("%.40q is not a time; write one such as 2027-03-01T09:00:00Z, or epoch seconds or milliseconds", text)
		}
		var err error
		if written.date.open && order == "" {
			if order, err = t.findDateOrder(*r); err != nil {
				return err
			}
		}
		if r.time, err = written.resolve(order, cmp.Or(t.options.Zone, time.UTC)); err != nil {
			return r.errorf("%.40q %w", text, err)
		}
		if written.zone == "" {
			local = cmp.Or(local, r)
		} else {
			zoned = cmp.Or(zoned, r)
		}
	}
	t.ZoneAssumed = local != nil && t.options.Zone == nil
	if t.ZoneAssumed && zoned != nil {
		return local.errorf("%.40q has no zone, but line %d has one; add it, or pass --time-zone", t.timeText(*local), zoned.line)
	}
	return nil
}

func (s stamp) resolve(order DateOrder, zone *time.Location) (time.Time, error) {
	zone, err := parseZone(s.zone, zone)
	if err != nil {
		return time.Time{}, err
	}
	hour, minute := atoi(s.hour), atoi(s.minute)
	seconds, _ := strconv.ParseFloat(strings.Replace(s.second, ",", ".", 1), 64)
	if hour > 24 || (hour == 24 && float64(minute)+seconds > 0) || minute > 59 || seconds >= 61 || (s.half != "" && hour > 12) {
		return time.Time{}, errors.New("is no time of day; correct it")
	}
	if s.half != "" {
		if hour %= 12; strings.EqualFold(s.half, "p") {
			hour += 12
		}
	}
	year, month, day := s.date.in(order)
	if _, m, d := time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Date(); m != month || d != day {
		return time.Time{}, fmt.Errorf("is no date, as month %d has no day %d; correct it", month, day)
	}
	return inZone(time.Date(year, month, day, hour, minute, 0, 0, time.UTC).Add(time.Duration(seconds*float64(time.Second))), zone)
}

func parseZone(text string, absent *time.Location) (*time.Location, error) {
	switch strings.ToUpper(text) {
	case "":
		return absent, nil
	case "Z", "UTC", "GMT":
		return time.UTC, nil
	}
	parts := zoneOffset.FindStringSubmatch(text)
	if parts == nil {
		return nil, fmt.Errorf("ends in %.20q, which is no certain zone; write an offset such as +01:00, or remove it and pass --time-zone", text)
	}
	return time.FixedZone("", atoi(parts[1]+"1")*(3600*atoi(parts[2])+60*atoi(parts[3]))), nil
}

// atoi is for digits that a pattern has matched, and gives 0 for none.
func atoi(digits string) int {
	value, _ := strconv.Atoi(digits)
	return value
}
