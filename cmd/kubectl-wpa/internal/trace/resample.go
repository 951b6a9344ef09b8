package trace

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

type point struct {
	time  time.Time
	value float64
}

// Spacing says how a file's rows differ from one a minute.
type Spacing struct {
	// Step is the usual time between rows.
	Step time.Duration
	// Averaged counts the rows that share a minute with an earlier one, and
	// Repeated those that were dropped for having its very time.
	Averaged, Repeated int
}

// Series returns a column minute by minute.
// Rows within one minute are averaged, and a coarser value holds for its step.
func (t *Table) Series(column int) (timeseries.Series, Spacing, error) {
	values, err := t.readValues(column)
	if err != nil {
		return timeseries.Series{}, Spacing{}, err
	}
	points, err := t.distinct(values, column)
	if err == nil {
		err = t.checkDoubledHour(points)
	}
	if err != nil {
		return timeseries.Series{}, Spacing{}, err
	}
	if !slices.ContainsFunc(points, func(p point) bool { return !math.IsNaN(p.value) }) {
		return timeseries.Series{}, Spacing{}, fmt.Errorf("column %s has no values; choose another with --column", t.describe([]int{column}))
	}
	step := usualStep(points)
	if step > maxStep {
		return timeseries.Series{}, Spacing{}, fmt.Errorf("its rows are %.0f hours apart, over the limit of %.0f; export a finer step, at best one minute", step.Hours(), maxStep.Hours())
	}
	spacing := Spacing{Step: step, Repeated: len(values) - len(points)}
	for i, p := range points[1:] {
		if p.time.Truncate(time.Minute).Equal(points[i].time.Truncate(time.Minute)) {
			spacing.Averaged++
		}
	}
	return resample(points, step), spacing, nil
}

// distinct drops repeated rows, and refuses two values for one time.
func (t *Table) distinct(values []float64, column int) ([]point, error) {
	points := make([]point, 0, len(values))
	var kept row
	for i, r := range t.rows {
		last := len(points) - 1
		switch {
		case last < 0 || !r.time.Equal(kept.time):
			points, kept = append(points, point{r.time, values[i]}), r
		case math.IsNaN(points[last].value):
			points[last].value, kept = values[i], r
		case !math.IsNaN(values[i]) && values[i] != points[last].value:
			return nil, r.Errorf("%.40q has the value %.40s here and %.40s on line %d; %s",
				t.timeText(r), r.cell(column), kept.cell(column), kept.Line, t.remedyForClash(kept, r, column))
		}
	}
	return points, nil
}

func (t *Table) remedyForClash(a, b row, valueColumn int) string {
	for column, cell := range a.Cells {
		if column != valueColumn && column != t.timeColumn && cell != b.cell(column) && !looksLikeNumber(cell) {
			return fmt.Sprintf("the file holds several series, such as %.60q and %.60q, so export one, or their sum", cell, b.cell(column))
		}
	}
	if written, ok := splitTimestamp(t.timeText(a)); ok && written.zone == "" {
		return "keep one of them, or if the clocks went back then, export times in UTC or with offsets"
	}
	return "keep one of them, or their sum"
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
			counts[minute]++
			series.Values[minute] += (p.value - series.Values[minute]) / float64(counts[minute])
		}
	}
	for minute, count := range counts {
		if count == 0 {
			series.Values[minute] = math.NaN()
		}
	}
	return series
}
