package trace

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata" // whatever the machine has
)

func TestClockChangesInANamedZone(t *testing.T) {
	for _, test := range []struct{ zone, clock, want string }{
		{"Europe/Paris", "2027-03-27 24:00", "2027-03-27T23:00:00Z"},
		{"Europe/Paris", "2027-03-27 24:00:00.000", "2027-03-27T23:00:00Z"},
		{"Europe/Paris", "2027-03-28 01:59", "2027-03-28T00:59:00Z"},
		{"Europe/Paris", "2027-03-28 02:00", `line 1: "2027-03-28 02:00" never came in Europe/Paris`},
		{"Europe/Paris", "2027-03-28 03:00", "2027-03-28T01:00:00Z"},
		{"Europe/Paris", "2027-10-31 01:59", "2027-10-30T23:59:00Z"},
		{"Europe/Paris", "2027-10-31 02:00", "came twice in Europe/Paris"},
		{"Europe/Paris", "2027-10-31 02:59:59", "came twice"},
		{"Europe/Paris", "2027-10-31 02:30 +0200", "2027-10-31T00:30:00Z"},
		{"Europe/Paris", "2027-10-31 03:00", "2027-10-31T02:00:00Z"},
		{"America/Los_Angeles", "11/7/2027 1:30 AM", "came twice"},
		{"Australia/Lord_Howe", "2027-04-04 01:29", "2027-04-03T14:29:00Z"},
		{"Australia/Lord_Howe", "2027-04-04 01:30", "came twice"},
	} {
		zone, err := time.LoadLocation(test.zone)
		if err != nil {
			t.Fatal(err)
		}
		series, err := read(test.clock+",5\n", Options{Zone: zone, DateOrder: MonthFirst})
		got := series.Start.Format(time.RFC3339)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%s in %s: got %s, want %s", test.clock, test.zone, got, test.want)
		}
	}
}

func TestARepeatedHourIsNotAveraged(t *testing.T) {
	// Each hour's rows come a second later, so no two have the same time.
	hours := func(hours ...int) (text string) {
		for i, hour := range hours {
			for minute := 0; minute < 60; minute += 10 {
				text += fmt.Sprintf("2027-10-31 %02d:%02d:%02d,%d\n", hour, minute, i, i)
			}
		}
		return text
	}
	const want = `line 7: the hour of "2027-10-31 02:00:01" has 12 rows, and those around it 6`
	if _, err := read(hours(1, 2, 2, 3), Options{}); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
	sorted := strings.Join(slices.Sorted(strings.Lines(hours(1, 2, 2, 3))), "")
	if _, err := read(sorted, Options{Zone: time.UTC}); err != nil {
		t.Error(err)
	}
	// Sorted rows of one time look like samples within a second.
	if _, err := read(regexp.MustCompile(`:0\d,`).ReplaceAllString(sorted, ":00,"), Options{}); err == nil || !strings.Contains(err.Error(), "has 12 rows") {
		t.Errorf("got %v", err)
	}
	if _, err := read(hours(1, 2, 3, 5), Options{}); err != nil {
		t.Error(err)
	}
}
