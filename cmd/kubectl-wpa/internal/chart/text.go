package chart

import (
	"fmt"
	"math"
	"strings"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/scenario"
)

// With its axis, a chart fits 80 columns.
const chartColumns = 70

var bars = []rune(" ▁▂▃▄▅▆▇█")

// Draw writes a chart of the scored minutes for each run, under its title.
func (r Runs) Draw(text *strings.Builder, titles []string) {
	demand := r.Demand
	c := r.Chart(r.warmup(), len(demand.Values), chartColumns)
	height := max(3, 9-2*len(r.Runs))
	// A short history widens each minute, to fill the line.
	repeat := chartColumns / len(c.rows[0])
	line := func(label string, row []bucket, cell func(bucket) rune) {
		cells := fmt.Sprintf("%8s │", label)
		for _, b := range row {
			cells += strings.Repeat(string(cell(b)), repeat)
		}
		fmt.Fprintln(text, strings.TrimRight(cells, " "))
	}
	for i, row := range c.rows {
		fmt.Fprintf(text, "\n%s\n", titles[i])
		for level := height - 1; level >= 0; level-- {
			label := ""
			if level == height-1 {
				label = scenario.Number(c.top)
			}
			line(label, row, func(b bucket) rune {
				return cell(b.peak/c.top*float64(height)-float64(level), b.capacity/c.top*float64(height)-float64(level))
			})
		}
		line("overload", row, func(b bucket) rune { return bars[int(math.Ceil(8*float64(b.overloaded)/float64(max(c.worst, 1))))] })
	}
	from, until := scenario.Moment(demand.Time(c.from)), scenario.Moment(demand.Time(c.until))
	fmt.Fprintf(text, "%10s%s%*s\n", "", from, len(c.rows[0])*repeat-len(from), until)
	fmt.Fprintf(text, "%10s█ peak demand   ░ spare capacity", "")
	if c.worst > 0 {
		fmt.Fprintf(text, "   overload: up to %d min a column", c.worst)
	}
	fmt.Fprintln(text)
}

// cell draws one character of a chart. demand and capacity say how much of its height each fills, where 1 is all.
func cell(demand, capacity float64) rune {
	switch {
	case demand < 0.5 && capacity-max(demand, 0) >= 0.5:
		return '░'
	case demand <= 0:
		return ' '
	case capacity >= 1.5: // a part block would leave a hole under the shading
		return '█'
	}
	return bars[int(math.Ceil(8*min(demand, 1)))]
}
