package backtest

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/scenario"
)

// WriteText ends with the scores, which a long chart would otherwise push off the screen.
func (r *report) WriteText(out io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "History:   %s\nWorkload:  %s\nScored:    %s\n", r.History(), r.Workload(), r.Scored())
	var titles []string
	for _, result := range r.rows() {
		titles = append(titles, result.Name+": "+result.Summary)
	}
	r.runs.Draw(&text, titles)

	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "\nAUTOSCALER\tREPLICA-HOURS\tWASTE\tOVERLOADED\tLONGEST\tSCALE EVENTS")
	for _, result := range r.rows() {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d min\t%s\n", result.Name, result.Cost(), result.Waste(), result.Overload(), result.LongestOverloadMinutes, result.Events())
	}
	heading := "\nOverloaded minutes, by what held replicas back:\n"
	for _, result := range r.rows() {
		if causes := result.Causes(); causes != "" {
			fmt.Fprintf(table, "%s  %s\t%s\n", heading, result.Name, causes)
			heading = ""
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	if r.Load != 0 {
		fmt.Fprintf(&text, "\n%s\n", strings.Join(r.Rehearsal(), "\n"))
	}
	scenario.WriteNotes(&text, r.Notes)
	_, err := io.WriteString(out, text.String())
	return err
}
