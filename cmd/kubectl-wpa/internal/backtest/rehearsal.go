package backtest

import (
	"context"
	"fmt"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/scenario"
	"github.com/tidemark-autoscaler/tidemark/internal/printable"
)

// noMaximum is more pods than a cluster supports.
const noMaximum = 200_000

// rehearse finds the maximum that each autoscaler needs under a scenario whose demand has been multiplied.
func (r *report) rehearse(ctx context.Context, load float64) {
	s := r.scenario
	r.Load = load
	for i, subject := range s.Subjects {
		settings := subject.Settings()
		settings.Max = max(settings.Max, noMaximum)
		for _, minute := range replay.Run(subject.With(settings), s.Demand, s.Rules)[s.FirstScored():] {
			r.Autoscalers[i].NeededMaxReplicas = max(r.Autoscalers[i].NeededMaxReplicas, minute.Replicas)
		}
	}
	r.Schedulable, r.noRoom = s.Room(ctx)
}

// Rehearsal has a line for each autoscaler, if there was one.
func (r *report) Rehearsal() (lines []string) {
	if r.Load == 0 {
		return nil
	}
	for i, result := range r.Autoscalers {
		fits := "Whether that fits is unknown: " + r.noRoom
		switch room := r.Schedulable; {
		case room == nil:
		case *room >= result.NeededMaxReplicas:
			fits = "That fits: today's nodes hold " + scenario.Count(int(*room))
		default:
			fits = "That does NOT fit: " + r.noRoom
		}
		lines = append(lines, printable.Text(fmt.Sprintf("At %v times the load, %s needs a maxReplicas of %d, and has %d. %s.",
			r.Load, result.Name, result.NeededMaxReplicas, r.scenario.Subjects[i].Settings().Max, fits)))
	}
	return lines
}
