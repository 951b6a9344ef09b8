package trace

import (
	"regexp"
	"time"
)

// DateOrder says how to read 01/02/2027.
type DateOrder string

// The orders.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

var (
	yearFirst = regexp.MustCompile(`^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$`)
	yearLast  = regexp.MustCompile(`^(\d\d?)([-/.])(\d\d?)[-/.](\d{4}|\d\d)$`)
	weekday   = regexp.MustCompile(`(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+`)

	namedMonthLayouts = []string{"Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06"}
)

type date struct {
	year, month, day int
	// open is true where month and day may be the other way round.
	open bool
}

func splitDate(text string) (date, bool) {
	if parts := yearFirst.FindStringSubmatch(text); parts != nil {
		return date{year: atoi(parts[1]), month: atoi(parts[2]), day: atoi(parts[3])}, true
	}
	if parts := yearLast.FindStringSubmatch(text); parts != nil {
		year := atoi(parts[4])
		switch {
		case year < 69: // as in POSIX
			year += 2000
		case year < 100:
			year += 1900
		}
		if parts[2] == "." { // no country that writes dots puts the month first
			return date{year: year, month: atoi(parts[3]), day: atoi(parts[1])}, true
		}
		return date{year: year, month: atoi(parts[1]), day: atoi(parts[3]), open: true}, true
	}
	text = weekday.ReplaceAllString(text, "")
	for _, layout := range namedMonthLayouts {
		if day, err := time.Parse(layout, text); err == nil {
			return date{year: day.Year(), month: int(day.Month()), day: day.Day()}, true
		}
	}
	return date{}, false
}

func (d date) in(order DateOrder) (year int, month time.Month, day int) {
	if d.open && order == DayFirst {
		return d.year, time.Month(d.day), d.month
	}
	return d.year, time.Month(d.month), d.day
}

// findDateOrder looks for a day past the 12th. asking is the row that needs to know.
func (t *Table) findDateOrder(asking row) (DateOrder, error) {
	matters := false
	for _, r := range t.rows {
		switch written, _ := splitStamp(t.timeText(r)); {
		case !written.date.open:
		case written.date.month > 12:
			return DayFirst, nil
		case written.date.day > 12:
			return MonthFirst, nil
		case written.date.day != written.date.month && !matters:
			asking, matters = r, true
		}
	}
	if !matters {
		return DayFirst, nil
	}
	return "", asking.errorf("%.40q may have the day or the month first, and no other row tells; pass --date-order dmy or --date-order mdy", t.timeText(asking))
}
