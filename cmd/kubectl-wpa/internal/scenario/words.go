package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

var english = message.NewPrinter(language.English)

// Span writes a duration as the flags take it, such as 7d or 1d6h.
func Span(duration time.Duration) string {
	var text string
	for i, unit := range []time.Duration{day, time.Hour, time.Minute, time.Second} {
		if count := duration / unit; count > 0 {
			text += strconv.Itoa(int(count)) + "dhms"[i:i+1]
		}
		duration %= unit
	}
	return cmp.Or(text, "0m")
}

// Moment writes a minute in UTC.
func Moment(moment time.Time) string { return moment.UTC().Format("2006-01-02 15:04") }

// Count writes a whole number with thousands set apart.
func Count(count int) string { return english.Sprint(count) }

// Hours keeps a decimal only where it matters.
func Hours(hours float64) string {
	if math.Abs(hours) < 100 {
		return strings.Replace(fmt.Sprintf("%.1f", hours), "-0.0", "0.0", 1)
	}
	return Count(int(math.Round(hours)))
}

// Percent writes a fraction, and never writes one above 0 as 0.
func Percent(share float64) string {
	if share > 0 && share < 0.00005 {
		return "<0.01%"
	}
	return fmt.Sprintf("%.2f%%", 100*share)
}

// Number writes three digits of a figure of any size, as a quantity does.
func Number(x float64) string {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', 2, 64), 64)
	suffix := 0
	for ; x >= 1000 && suffix < 6; suffix++ {
		x /= 1000
	}
	return strconv.FormatFloat(x, 'g', 3, 64) + strings.TrimSpace(" kMGTPE"[suffix:suffix+1])
}

// Causes lists the commonest causes of overload, with their minutes.
func Causes(causes map[string]int) string {
	names := slices.SortedFunc(maps.Keys(causes), func(a, b string) int { return cmp.Or(causes[b]-causes[a], cmp.Compare(a, b)) })
	names = names[:min(len(names), 3)]
	for i, name := range names {
		names[i] = name + " " + Count(causes[name])
	}
	return strings.Join(names, ", ")
}

// WriteNotes ends a text report.
func WriteNotes(text *strings.Builder, notes []string) {
	if len(notes) > 0 {
		fmt.Fprintf(text, "\nNotes:\n  %s\n", strings.Join(notes, "\n  "))
	}
}
