package tune

import (
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/scenario"
)

const barWidth = 24

// WriteText ends with the verdict and the patch.
func (r *report) WriteText(out io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "History:   %s\nWorkload:  %s\n", r.History(), r.Workload())
	fmt.Fprintf(&text, "Search:    %d settings of %s, fitted on %s after a warm-up of %s; the last %s is unseen\n", r.SettingsTried, r.Name,
		scenario.Span(r.UnseenFrom.Sub(r.From)-time.Duration(r.WarmupMinutes)*time.Minute), r.Warmup(), scenario.Span(r.Until.Sub(r.UnseenFrom)))

	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	r.writeCurve(table)
	r.writeScores(table)
	if r.Patch != nil {
		fmt.Fprintln(table, "\nFIELD\tCURRENT\tTUNED")
		for i, tuned := range r.Tuned.fields {
			fmt.Fprintf(table, "%s\t%s\t%s\n", tuned.Name, r.Current.fields[i], tuned)
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	scenario.WriteNotes(&text, r.Notes)
	if r.Patch != nil {
		fmt.Fprintf(&text, "\n%s\n\n%s", r.Verdict, r.closing)
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func (r *report) writeCurve(table io.Writer) {
	if len(r.Curve) == 0 {
		return
	}
	dearest := 0.0
	for _, point := range r.Curve {
		dearest = max(dearest, point.Unseen.ReplicaHours)
	}
	heading, thresholds := "TARGET, WINDOW", "%s, %ss"
	if r.Tuned.Settings["highWatermark"] != nil {
		heading, thresholds = "WATERMARKS", "%s to %s"
	}
	fmt.Fprintf(table, "\n\t\tOVERLOADED\t\tREPLICA-HOURS\nBUDGET\t%s\tFITTED\tUNSEEN\tUNSEEN\n", heading)
	for _, point := range r.Curve {
		bar := strings.Repeat("█", int(math.Round(barWidth*point.Unseen.ReplicaHours/max(dearest, math.SmallestNonzeroFloat64)))) + " " + point.Unseen.Cost()
		if point.BudgetPercent == r.BudgetPercent {
			bar += "  ← chosen"
		}
		fmt.Fprintf(table, "%v%%\t%s\t%s\t%s\t%s\n", point.BudgetPercent, fmt.Sprintf(thresholds, point.fields[0], point.fields[1]),
			scenario.Percent(point.Fitted.OverloadedPercent/100), scenario.Percent(point.Unseen.OverloadedPercent/100), bar)
	}
}

func (r *report) writeScores(table io.Writer) {
	tuned := "tuned"
	if r.Patch == nil {
		tuned = "nearest"
	}
	fmt.Fprintln(table, "\nHISTORY\tSETTINGS\tREPLICA-HOURS\tWASTE\tOVERLOADED\tSCALE EVENTS")
	row := func(part, settings string, score scenario.Score) {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", part, settings, score.Cost(), score.Waste(), score.Overload(), score.Events())
	}
	row("fitted", "current", r.Current.Fitted)
	row("fitted", tuned, r.Tuned.Fitted)
	row("unseen", "current", r.Current.Unseen)
	row("unseen", tuned, r.Tuned.Unseen)
}
