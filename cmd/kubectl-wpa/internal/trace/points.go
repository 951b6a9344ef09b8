package trace

import (
	"math"
	"regexp"
	"slices"
	"time"
)

// point is the mean of the rows that have one time.
type point struct {
	time  time.Time
	value float64
	rows  int
}

// points reads one series of a column, in order of time.
func (t *Table) points(column int, reading *Reading) (points []point, err error) {
	if t, reading.Series, err = t.oneSeries(column); err != nil {
		return nil, err
	}
	values, err := t.readValues(column, reading)
	if err != nil {
		return nil, err
	}
	for group := range t.byTime() {
		p, err := t.merge(group, values[:len(group)], column)
		if err != nil {
			return nil, err
		}
		points, values = append(points, p), values[len(group):]
		reading.Repeated += len(group) - p.rows
	}
	if err := t.checkDoubledHour(points); err != nil {
		return nil, err
	}
	return points, t.checkInterleaved()
}

// toTheSecond matches a time whose writer may have cut off a fraction, as Grafana does.
var toTheSecond = regexp.MustCompile(`^\d{9,10}$|^[^:]*\d:\d\d(:\d\d)?($|[^:.,\d])`)

// merge drops rows that repeat a value, and averages samples that were taken within one
// second. Those are neighbours in the file, unlike the rows of a second series or a repeated hour.
func (t *Table) merge(group []row, values []float64, column int) (point, error) {
	known := func(value float64) bool { return !math.IsNaN(value) }
	first := max(slices.IndexFunc(values, known), 0)
	other := slices.IndexFunc(values, func(value float64) bool { return known(value) && value != values[first] })
	if other < 0 {
		return point{group[0].time, values[first], 1}, nil
	}
	a, b := group[first], group[other]
	clash := func(remedy string) error {
		return b.Errorf("%.40q has the value %.40s here and %.40s on %s; %s", t.timeText(b), b.cell(column), a.cell(column), a.place(), remedy)
	}
	for c := range max(len(a.Cells), len(b.Cells)) {
		if a.cell(c) != b.cell(c) && (isWord(a.cell(c)) || isWord(b.cell(c))) {
			return point{}, clash("the file holds several series, such as " + quoteAll([]string{a.cell(c), b.cell(c)}) + ", so export one, or their sum")
		}
	}
	if group[len(group)-1].index-group[0].index >= len(group) || !toTheSecond.MatchString(t.timeText(a)) {
		if t.ZoneAssumed {
			return point{}, clash("export one series, or if the clocks went back then, export times in UTC or with offsets")
		}
		return point{}, clash("export one series, or keep one of the two")
	}
	mean := point{time: a.time}
	for _, value := range values {
		if known(value) {
			mean.rows++
			mean.value += (value - mean.value) / float64(mean.rows)
		}
	}
	return mean, nil
}
