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
	if err := t.checkOwnTimes(column); err != nil {
		return nil, err
	}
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
	return t.withoutPadding(points), t.checkInterleaved()
}

// checkOwnTimes refuses a column of a second table, which was pasted beside the first with other times.
func (t *Table) checkOwnTimes(column int) error {
	for c := t.timeColumn + 1; c < column; c++ {
		if name := t.name(c); name == "" || name != t.name(t.timeColumn) {
			continue
		}
		if at := slices.IndexFunc(t.rows, func(r row) bool { return r.cell(c) != r.cell(t.timeColumn) && !isMissing(r.cell(column)) }); at >= 0 {
			return t.rows[at].Errorf("columns %d and %d hold different times, so the file holds two tables; keep one, or join them by time", t.timeColumn+1, c+1)
		}
	}
	return nil
}

// withoutPadding drops the gaps that a series got from being joined by time to a
// finer one. Its values then come at a regular step, unlike those between true gaps.
func (t *Table) withoutPadding(points []point) []point {
	const leastSteps = 3
	known := slices.DeleteFunc(slices.Clone(points), func(p point) bool { return math.IsNaN(p.value) })
	step, regular := usualStep(known), 0
	if len(known) <= leastSteps || step < usualStep(points)*3/2 {
		return points
	}
	for i, p := range known[1:] {
		if (p.time.Sub(known[i].time) - step).Abs() <= step/10 {
			regular++
		}
	}
	if 4*regular >= 3*(len(known)-1) && (t.sharesTimes || len(t.numeric()) > 1) {
		return known
	}
	return points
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
