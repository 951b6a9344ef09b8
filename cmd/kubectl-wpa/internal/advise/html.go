package advise

import (
	_ "embed"
	"io"

	corev1 "k8s.io/api/core/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/advise"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/chart"
)

//go:embed page.html
var pageTemplate string

// columns are two hours each of two weeks, which keeps a service within about 10 kB of the page.
const columns = 168

// plotsOf draws a service before and after, to one scale.
func plotsOf(advice advise.Advice) (plots []chart.Plot) {
	if advice.Model == nil || advice.Basis.Capacity == "" {
		return nil
	}
	runs := chart.Runs{Demand: advice.Model.Demand, Rules: advice.Model.Rules, Runs: [][]replay.Minute{advice.Before}}
	if advice.After != nil {
		runs.Runs = append(runs.Runs, advice.After)
	}
	both := runs.Chart(int(runs.Rules.Warmup.Minutes()), len(runs.Demand.Values), columns)
	unit := map[corev1.ResourceName]string{corev1.ResourceCPU: ", in cores", corev1.ResourceMemory: ", in bytes"}[advice.Model.Subject.Lead().Resource]
	for i := range runs.Runs {
		plots = append(plots, both.Plot(i, []string{"Now", "Advised"}[i]+unit, 7))
	}
	return plots
}

func (r *report) writeHTML(out io.Writer) error {
	page, err := chart.Template(pageTemplate)
	if err != nil {
		return err
	}
	return page.Execute(out, r)
}

// Headings are those of an item's Cells.
func (*report) Headings() []string { return headings }
