package advise

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/offline/advise"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/chart"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/scenario"
	"github.com/tidemark-autoscaler/tidemark/internal/printable"
)

type report struct {
	ClusterName string `json:"clusterName,omitempty"`
	// Source is Tidemark or Datadog.
	Source string       `json:"source"`
	From   time.Time    `json:"from"`
	Until  time.Time    `json:"until"`
	Total  advise.Total `json:"total"`
	Items  []item       `json:"items"`
	Notes  []string     `json:"notes,omitempty"`

	options      advise.Options
	clusterFlags []string
}

// item has the words that the table, Markdown and HTML share. All of them are printable.
type item struct {
	advise.Item
	Plots      []chart.Plot `json:"-"`
	apiVersion string
}

func (r *report) finish() {
	slices.SortStableFunc(r.Items, func(a, b item) int { return advise.Compare(a.Item, b.Item) })
	for _, i := range r.Items {
		r.Total.Add(i.Item)
	}
}

// History is one line on where it came from.
func (r *report) History() string {
	text := scenario.Span(r.Until.Sub(r.From)) + " of history until " + scenario.Moment(r.Until) + " UTC, from Datadog"
	if r.Source == "Tidemark" {
		text += " through Tidemark"
	}
	if r.ClusterName != "" {
		text += ", for the cluster " + r.ClusterName
	}
	return printable.Text(text)
}

// Count is the number of services with a verdict.
func (r *report) Count(verdict advise.Verdict) (count int) {
	for _, i := range r.Items {
		if i.Verdict == verdict {
			count++
		}
	}
	return count
}

// Cost is the fleet's for a month.
func (r *report) Cost() string { return money(r.Total.MonthlyCost) }

// Saving leaves the remedies aside.
func (r *report) Saving() string {
	saving := r.Total.MonthlySaving + r.Total.MonthlyRemedyCost
	return fmt.Sprintf("%s (%.0f%%)", money(saving), 100*saving/max(r.Total.MonthlyCost, 0.01))
}

// Remedies is what they cost.
func (r *report) Remedies() string { return money(r.Total.MonthlyRemedyCost) }

func (r *report) summary() string {
	text := fmt.Sprintf("Of %s a month, %s can be saved on %d of %d services.", r.Cost(), r.Saving(), r.Count(advise.Save), len(r.Items))
	if atRisk := r.Count(advise.AtRisk); atRisk > 0 {
		text += fmt.Sprintf(" Remedies for the %d at risk cost %s.", atRisk, r.Remedies())
	}
	return text + r.ForecastSummary()
}

// Prices says how money is counted.
func (r *report) Prices() string {
	return fmt.Sprintf("Requests are priced at $%v a core-hour and $%v a GiB-hour. Nothing is saved until nodes go.", r.options.CoreHourPrice, r.options.GiBHourPrice)
}

func money(dollars float64) string {
	switch {
	case dollars < 0:
		return "-" + money(-dollars)
	case dollars > 0 && dollars < 10:
		return fmt.Sprintf("$%.2f", dollars)
	}
	return "$" + scenario.Count(int(math.Round(dollars)))
}

// Name is the autoscaler's, or else the workload's, after its kind.
func (i item) Name() string {
	named := i.Target
	if i.Autoscaler != nil {
		named = *i.Autoscaler
	}
	return printable.Text(scenario.ShortKind(named.Kind) + "/" + named.Name)
}

var headings = []string{"Namespace", "Name", "Verdict", "Cost", "Saving", "Overloaded", "Busiest", "Capacity", "Error", "Change"}

// Cells has one for each of the headings.
func (i item) Cells() []string {
	cells := []string{printable.Text(i.Namespace), i.Name(), string(i.Verdict), "-", "-", "-", "-", "-", "-", i.shortChanges()}
	if i.Now == nil {
		return cells
	}
	if cells[3] = money(i.MonthlyCost); i.Advised != nil {
		cells[4] = money(i.MonthlySaving)
	}
	if i.Basis.Capacity != "" {
		cells[5] = i.move("%.2f", func(o *advise.Outcome) float64 { return o.OverloadedPercent }) + "%"
		cells[6] = i.move("%.0f", func(o *advise.Outcome) float64 { return o.BusiestPercent }) + "%"
		cells[7] = i.Basis.Capacity + " (" + string(i.Basis.CapacityFrom) + ")"
	}
	if replayError := i.Basis.ReplayErrorPercent; replayError != nil {
		cells[8] = fmt.Sprintf("%.0f%%", *replayError)
	}
	return cells
}

// move writes a figure as it is now and, if there is advice, as it would be.
func (i item) move(format string, figure func(*advise.Outcome) float64) string {
	if i.Advised == nil {
		return fmt.Sprintf(format, figure(i.Now))
	}
	return fmt.Sprintf(format+"→"+format, figure(i.Now), figure(i.Advised))
}

var shortNames = map[string]string{
	"minReplicas": "min", "minReplicaCount": "min", "maxReplicas": "max", "maxReplicaCount": "max", "stabilizationWindowSeconds": "window",
	"averageUtilization": "target", "averageValue": "target", "value": "target", "queryValue": "target", "targetValue": "target", "lowWatermark": "low", "highWatermark": "high",
}

func (i item) shortChanges() string {
	var parts []string
	for _, change := range i.Changes {
		if name := shortNames[change.Field]; name != "" {
			parts = append(parts, name+" "+strings.TrimPrefix(change.From+"→"+change.To, "→"))
		}
	}
	if more := len(i.Changes) - len(parts); more > 0 {
		parts = append(parts, fmt.Sprint(more, " more"))
	}
	switch text := strings.Join(parts, ", "); {
	case text == "":
		return "-"
	case i.Autoscaler == nil:
		return "new HPA: " + text
	default:
		return text
	}
}

// Facts are lines on what was measured and what would change, each a label and its text.
func (i item) Facts() (facts [][2]string) {
	if b := i.Basis; b != nil {
		carries := ""
		if b.Capacity != "" {
			carries = fmt.Sprintf("carries %s (%s) and ", b.Capacity, b.CapacityFrom)
		}
		facts = append(facts,
			[2]string{"Basis", printable.Text(fmt.Sprintf("%.1f days of %s; a replica %sstarts in %s (%s); the metric lags %s",
				b.HistoryDays, b.Demand, carries, b.Startup, b.StartupFrom, b.Lag))},
			[2]string{"Replay", i.move("%.0f", func(o *advise.Outcome) float64 { return o.ReplicaHours }) + " replica-hours, " +
				i.move("%.0f", func(o *advise.Outcome) float64 { return o.ScalesPerDay }) + " scales a day"})
	}
	var changes []string
	for _, change := range i.Changes {
		changes = append(changes, change.Field+" "+strings.TrimPrefix(change.From+" → "+change.To, " → "))
	}
	if changes != nil {
		facts = append(facts, [2]string{"Change", strings.Join(changes, ", ")})
	}
	if changes != nil && i.ManagedBy != "" {
		facts = append(facts, [2]string{"Where", "in the source of " + printable.Text(i.ManagedBy)})
	}
	return append(facts, i.forecastFacts()...)
}
