package backtest

import (
	_ "embed"
	"io"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/chart"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/scenario"
)

//go:embed page.html
var pageTemplate string

const (
	overviewColumns = 720
	closeUpMinutes  = 180
)

type page struct {
	*report
	Cards []card
}

type card struct {
	result
	// The lengths of the bars in the table of scores, in percent.
	IdealBar, WasteBar, OverloadBar, EventsBar float64
	Plots                                      []chart.Plot
}

func (r *report) writeHTML(out io.Writer) error {
	parsed, err := chart.Template(pageTemplate)
	if err != nil {
		return err
	}
	minutes := len(r.scenario.Demand.Values)
	overview := r.runs.Chart(0, minutes, overviewColumns)
	from, until := r.runs.WorstStretch(closeUpMinutes)
	closeUp := r.runs.Chart(from, until, closeUpMinutes)

	var most scenario.Score
	for _, result := range r.rows() {
		most.ReplicaHours = max(most.ReplicaHours, result.ReplicaHours, result.IdealReplicaHours)
		most.OverloadedMinutes, most.ScaleEvents = max(most.OverloadedMinutes, result.OverloadedMinutes), max(most.ScaleEvents, result.ScaleEvents)
	}
	p := page{report: r}
	for i, result := range r.rows() {
		c := card{
			result:   result,
			IdealBar: chart.Percent(min(result.ReplicaHours, result.IdealReplicaHours), most.ReplicaHours), WasteBar: chart.Percent(max(result.WasteReplicaHours, 0), most.ReplicaHours),
			OverloadBar: chart.Percent(result.OverloadedMinutes, most.OverloadedMinutes), EventsBar: chart.Percent(result.ScaleEvents, most.ScaleEvents),
			Plots: []chart.Plot{overview.Plot(i, "Whole history", 8)},
		}
		if minutes > 2*closeUpMinutes {
			c.Plots[0].FocusFrom, c.Plots[0].FocusWidth = chart.Percent(from, minutes), chart.Percent(until-from, minutes)
			c.Plots = append(c.Plots, closeUp.Plot(i, "Hardest 3 hours, "+r.scenario.Demand.Time(from).Format("2 Jan"), 4))
		}
		p.Cards = append(p.Cards, c)
	}
	return parsed.Execute(out, p)
}
