package chart

import (
	_ "embed"
	"fmt"
	"html/template"
	"math"
	"strings"
	"time"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/scenario"
)

//go:embed parts.html
var parts string

// A plot's paths count columns across, and this many units down.
const plotHeight = 1000

// Template parses a page, which may use the templates "head", "legend" and "plot".
func Template(page string) (*template.Template, error) {
	return template.New("page").Parse(parts + page)
}

// Plot is what the template "plot" draws.
type Plot struct {
	Title                            string
	Columns                          int
	Peak, Trough, Capacity, Overload string // SVG paths
	Marks                            []mark
	Times, Values                    []tick
	// Warmup and the ends of the close-up are in percent of the width.
	Warmup, FocusFrom, FocusWidth float64
}

// mark is a column with overload.
type mark struct {
	Left, Width, Height float64 // percent
	Title               string
}

type tick struct {
	At    float64 // percent
	Label string
}

// Percent has two decimals, and is 0 of nothing.
func Percent[N int | float64](part, whole N) float64 {
	if whole == 0 {
		return 0
	}
	return math.Round(1e4*float64(part)/float64(whole)) / 100
}

// Plot draws one of the runs, with about so many ticks of time.
func (c Chart) Plot(index int, title string, ticks int) Plot {
	row, minutes := c.rows[index], c.until-c.from
	scale := newScale(c)
	if width := (minutes + len(row)/2) / len(row); width > 1 {
		title += ", peaks of each " + scenario.Span(time.Duration(width)*time.Minute)
	}
	if scale.logarithmic() {
		title += ", logarithmic"
	}
	height := func(value float64) int { return int(math.Round(plotHeight * (1 - scale.share(value)))) }
	p := Plot{
		Title: title, Columns: len(row), Warmup: Percent(max(c.runs.warmup()-c.from, 0), minutes),
		Times: timeTicks(c.runs.Demand.Time(c.from), minutes, ticks), Values: scale.ticks(),
		Peak:     steps(row, func(b bucket) int { return height(b.peak) }),
		Trough:   steps(row, func(b bucket) int { return height(b.trough) }),
		Capacity: steps(row, func(b bucket) int { return height(b.capacity) }),
	}
	var overload strings.Builder
	for column, b := range row {
		if b.overloaded == 0 {
			continue
		}
		fmt.Fprintf(&overload, "M%d.5 %dV%d", column, height(b.shortDemand), height(b.shortCapacity))
		p.Marks = append(p.Marks, mark{Percent(column, len(row)), Percent(1, len(row)), Percent(b.overloaded, c.worst),
			fmt.Sprintf("%s UTC: %d of %d min overloaded, peak %s", scenario.Moment(c.runs.Demand.Time(b.from)), b.overloaded, b.until-b.from, scenario.Number(b.peak))})
	}
	p.Overload = overload.String()
	return p
}

// steps outlines columns. It starts and ends just outside the plot, so that it can be filled and stroked.
func steps(row []bucket, height func(bucket) int) string {
	var path strings.Builder
	fmt.Fprintf(&path, "M-9 %d", 2*plotHeight)
	last := -1
	for column, b := range row {
		switch y := height(b); {
		case column == 0:
			fmt.Fprintf(&path, "V%d", y)
			last = y
		case y != last:
			fmt.Fprintf(&path, "H%dV%d", column, y)
			last = y
		}
	}
	fmt.Fprintf(&path, "H%dV%d", len(row)+9, 2*plotHeight)
	return path.String()
}
