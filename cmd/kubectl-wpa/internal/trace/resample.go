package trace

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

// Reading says what was read from a file, and how its rows differ from one a minute.
type Reading struct {
	// Column is a name, or else a position. It is empty for a JSON reply.
	Column string
	// Series is empty unless the rows name one.
	Series string
	// Unit is the one written after the values, if any.
	Unit string
	// Abbreviated is true if a value had a suffix such as K, and so few digits.
	Abbreviated bool

	// Step is the usual time between rows.
	Step time.Duration
	// Averaged counts the rows that share a minute with an earlier one, and
	// Repeated those that were dropped for having its very time and no other value.
	Averaged, Repeated int
}

// String is for a report, such as `series "east", column "Value", in req/s`.
func (r Reading) String() string {
	var parts []string
	if r.Series != "" {
		parts = append(parts, "series "+quote(r.Series))
	}
	if _, err := strconv.Atoi(r.Column); err == nil {
		parts = append(parts, "column "+r.Column)
	} else if r.Column != "" {
		parts = append(parts, "column "+quote(r.Column))
	}
	if r.Unit != "" {
		parts = append(parts, "in "+r.Unit)
	}
	return strings.Join(parts, ", ")
}

// Series returns a column minute by minute.
// Rows within one minute are averaged, and a coarser value holds for its step.
func (t *Table) Series(column int) (timeseries.Series, Reading, error) {
	var reading Reading
	if !t.isReply {
		reading.Column = cmp.Or(t.name(column), strconv.Itoa(column+1))
	}
	points, err := t.points(column, &reading)
	if err != nil {
		return timeseries.Series{}, reading, err
	}
	if !slices.ContainsFunc(points, func(p point) bool { return !math.IsNaN(p.value) }) {
		return timeseries.Series{}, reading, fmt.Errorf("%s has only gaps; choose another, or export another span", reading)
	}
	if reading.Step = usualStep(points); reading.Step > maxStep {
		return timeseries.Series{}, reading, fmt.Errorf("its rows are %.0f hours apart, over the limit of %.0f; export a finer step, at best one minute", reading.Step.Hours(), maxStep.Hours())
	}
	for i, p := range points {
		reading.Averaged += p.rows - 1
		if i > 0 && p.time.Truncate(time.Minute).Equal(points[i-1].time.Truncate(time.Minute)) {
			reading.Averaged++
		}
	}
	return resample(points, reading.Step), reading, nil
}

// usualStep is the median, which gaps and stray rows do not move.
func usualStep(points []point) time.Duration {
	if len(points) < 2 {
		return time.Minute
	}
	steps := make([]time.Duration, len(points)-1)
	for i := range steps {
		steps[i] = points[i+1].time.Sub(points[i].time)
	}
	slices.Sort(steps)
	return steps[(len(steps)-1)/2]
}

func resample(points []point, step time.Duration) timeseries.Series {
	series := timeseries.Series{Start: points[0].time.Truncate(time.Minute)}
	minuteOf := func(p point) int { return int(p.time.Sub(series.Start) / time.Minute) }
	hold := max(1, int(step.Round(time.Minute)/time.Minute))
	series.Values = make([]float64, minuteOf(points[len(points)-1])+hold)
	counts := make([]int, len(series.Values))
	for i, p := range points {
		if math.IsNaN(p.value) {
			continue
		}
		from := minuteOf(p)
		until := from + hold
		// A row that comes a little late leaves no gap.
		if i+1 < len(points) && points[i+1].time.Sub(p.time) < step*3/2 {
			until = max(from+1, minuteOf(points[i+1]))
		}
		for minute := from; minute < min(until, len(counts)); minute++ {
			counts[minute] += p.rows
			series.Values[minute] += (p.value - series.Values[minute]) * float64(p.rows) / float64(counts[minute])
		}
	}
	for minute, count := range counts {
		if count == 0 {
			series.Values[minute] = math.NaN()
		}
	}
	return series
}
