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
	// No country that writes dots puts the month first.
	dateLayouts = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "2.1.06",
		"Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06",
	}
	dayFirstLayouts   = []string{"2/1/2006", "2/1/06", "2-1-2006", "2-1-06"}
	monthFirstLayouts = []string{"1/2/2006", "1/2/06", "1-2-2006", "1-2-06"}

	weekday = regexp.MustCompile(`(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+`)
)

// parseAny uses the first layout that fits, and returns the zero time if none does.
func parseAny(layouts []string, text string) time.Time {
	for _, layout := range layouts {
		if parsed, err := time.Parse(layout, text); err == nil {
			return parsed
		}
	}
	return time.Time{}
}

// date is a date read in both orders. A reading is zero where it gives no date.
type date struct{ dayFirst, monthFirst time.Time }

func parseDate(text string) date {
	if day := parseAny(dateLayouts, weekday.ReplaceAllString(text, "")); !day.IsZero() {
		return date{day, day}
	}
	return date{parseAny(dayFirstLayouts, text), parseAny(monthFirstLayouts, text)}
}

func (d date) in(order DateOrder) time.Time {
	if order == MonthFirst {
		return d.monthFirst
	}
	return d.dayFirst
}

// findDateOrder looks for a day past the 12th. asking is the first row whose date depends on the order.
func (t *Table) findDateOrder(asking row) (DateOrder, error) {
	for _, r := range t.rows {
		switch written, ok := splitTimestamp(t.timeText(r)); {
		case ok && written.monthFirst.IsZero():
			return DayFirst, nil
		case ok && written.dayFirst.IsZero():
			return MonthFirst, nil
		}
	}
	return "", asking.Errorf("%.40q may have the day or the month first, and no other row tells; pass --date-order dmy or --date-order mdy", t.timeText(asking))
}
