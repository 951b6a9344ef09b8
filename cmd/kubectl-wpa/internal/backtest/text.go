package backtest

import (
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/scenario"
)

// With its axis, a chart fits 80 columns.
const chartColumns = 70

var bars = []rune(" ▁▂▃▄▅▆▇█")

// WriteText ends with the scores, which a long chart would otherwise push off the screen.
func (r *report) WriteText(out io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "History:   %s\nWorkload:  %s\nScored:    %s\n", r.History(), r.Workload(), r.Scored())
	r.drawCharts(&text)

	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "\nAUTOSCALER\tREPLICA-HOURS\tWASTE\tOVERLOADED\tLONGEST\tSCALE EVENTS")
	for _, result := range r.Autoscalers {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d min\t%s\n", result.Name, result.Cost(), result.Waste(), result.Overload(), result.LongestOverloadMinutes, result.Events())
	}
	heading := "\nOverloaded minutes, by what held replicas back:\n"
	for _, result := range r.Autoscalers {
		if causes := result.Causes(); causes != "" {
			fmt.Fprintf(table, "%s  %s\t%s\n", heading, result.Name, causes)
			heading = ""
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	scenario.WriteNotes(&text, r.Notes)
	_, err := io.WriteString(out, text.String())
	return err
}

func (r *report) drawCharts(text *strings.Builder) {
	demand := r.scenario.Demand
	c := r.chart(r.WarmupMinutes, len(demand.Values), chartColumns)
	height := max(3, 9-2*len(r.Autoscalers))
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
		fmt.Fprintf(text, "\n%s: %s\n", r.Autoscalers[i].Name, r.Autoscalers[i].Summary)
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
