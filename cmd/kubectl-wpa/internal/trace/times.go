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

const clockPattern = `(\d\d?:\d\d(?::[\d.,]*\d)?)[\s\x{a0}\x{202f}]*(?:([ap])\.?m\.?)?\s*`

var (
	onlyClock    = regexp.MustCompile(`(?i)^` + clockPattern + `(z|utc|[+-][\d:]+)?$`)
	dateAndClock = regexp.MustCompile(`(?i)^(.*?\d)(?:t|,?\s+(?:at\s+)?|_)` + clockPattern + `(.*)$`)
	zoneOffset   = regexp.MustCompile(`(?i)^(?:utc|gmt)?([+-][01]?\d):?([0-5]\d)?(?:\s.*)?$`)

	// time.Parse takes a fraction after the seconds too.
	clockLayouts = []string{"15:04:05", "15:04", "3:04:05PM", "3:04PM"}
	zonedLayouts = []string{time.RFC3339, "20060102T150405Z0700"}
)

// timestamp is a written time in its parts. clock and zone are empty where it has none.
type timestamp struct {
	date
	clock, zone string
}

func splitTimestamp(text string) (s timestamp, ok bool) {
	if len(text) > 80 {
		return s, false
	}
	if parts := dateAndClock.FindStringSubmatch(text); parts != nil {
		if text, s.clock, s.zone = parts[1], parts[2], parts[4]; parts[3] != "" {
			s.clock += strings.ToUpper(parts[3]) + "M"
		}
	}
	s.date = parseDate(text)
	// Anything else after the clock is another field, which the wrong separator has joined on.
	return s, s.date != date{} && !strings.ContainsAny(s.zone, ",;|\t")
}

func looksLikeDate(text string) bool {
	_, ok := splitTimestamp(text)
	return ok || !parseAny(zonedLayouts, text).IsZero()
}

func looksLikeTime(text string) bool { return !parseEpoch(text).IsZero() || looksLikeDate(text) }

// parseEpoch tells seconds, milliseconds, microseconds and nanoseconds apart by
// their size, which is certain for the years from 1973 to 2286. It returns the zero time for other text.
func parseEpoch(text string) time.Time {
	// 202703141300 is a date run together, and would pass for milliseconds in 1976.
	if !startsWithDigit(text) || (len(text) == 12 && strings.HasPrefix(text, "20") && !strings.ContainsAny(text, ".,")) {
		return time.Time{}
	}
	count, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	for perSecond := 1.0; err == nil && perSecond <= 1e9; perSecond *= 1e3 {
		if seconds := count / perSecond; seconds >= 1e8 && seconds < 1e10 {
			return time.UnixMilli(int64(math.Round(seconds * 1e3)))
		}
	}
	return time.Time{}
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
		if moment := cmp.Or(parseEpoch(text), parseAny(zonedLayouts, text)); !moment.IsZero() {
			r.time, zoned = moment.UTC(), cmp.Or(zoned, r)
			continue
		}
		written, ok := splitTimestamp(text)
		if !ok {
			return r.Errorf("%.40q is not a time, or names a day that does not exist; write one such as 2027-03-01T09:00:00Z, or epoch seconds or milliseconds", text)
		}
		var err error
		if order == "" && !written.dayFirst.Equal(written.monthFirst) {
			if order, err = t.findDateOrder(*r); err != nil {
				return err
			}
		}
		if r.time, err = written.resolve(order, cmp.Or(t.options.Zone, time.UTC)); err != nil {
			return r.Errorf("%.40q %w", text, err)
		}
		if written.zone == "" {
			local = cmp.Or(local, r)
		} else {
			zoned = cmp.Or(zoned, r)
		}
	}
	t.ZoneAssumed = local != nil && t.options.Zone == nil
	if t.ZoneAssumed && zoned != nil {
		return local.Errorf("%.40q has no zone, but line %d has one; add it, or pass --time-zone", t.timeText(*local), zoned.Line)
	}
	return nil
}

func (s timestamp) resolve(order DateOrder, zone *time.Location) (time.Time, error) {
	zone, err := parseZone(s.zone, zone)
	switch clock, isClock := parseClock(cmp.Or(s.clock, "0:00")); {
	case err != nil:
		return time.Time{}, err
	case s.in(order).IsZero():
		return time.Time{}, fmt.Errorf("is no date in the order %s; correct it, or check --date-order", order)
	case !isClock:
		return time.Time{}, errors.New("is no time of day; correct it")
	default:
		return inZone(s.in(order).Add(clock), zone)
	}
}

// parseClock returns the time since midnight. It also takes 24:00 and a 60th second, which time.Parse refuses.
func parseClock(text string) (since time.Duration, ok bool) {
	if rest, found := strings.CutPrefix(text, "24:"); found && strings.Trim(rest, "0:.,") == "" {
		return 24 * time.Hour, true
	}
	if last := strings.LastIndex(text, ":60"); last > len("00") {
		text, since = text[:last]+":59"+text[last+len(":60"):], time.Second
	}
	clock := parseAny(clockLayouts, text)
	return since + clock.Sub(clock.Truncate(24*time.Hour)), !clock.IsZero()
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
	offset, err := time.ParseDuration(parts[1] + "h" + cmp.Or(parts[2], "0") + "m")
	return time.FixedZone("", int(offset.Seconds())), err
}
