package replay

import (
	"cmp"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
)

// forecaster teaches a model as the server does. Its methods do nothing on nil.
type forecaster struct {
	*workload
	goal    forecast.Goal
	basis   forecast.Basis
	model   *forecast.Model
	audit   forecast.Audit
	outlook *forecast.Outlook
	// running is what the last decision left, but for the pods that became ready.
	running forecast.Running
}

// newForecaster takes the rules for whatever the server would measure.
func (w *workload) newForecaster(predictive *decision.Predictive, tolerateZero bool) *forecaster {
	goal := predictive.Goal
	if goal.Capacity, goal.DistrustZero = cmp.Or(goal.Capacity, w.rules.Capacity), !tolerateZero; predictive.MeasuresStartup {
		goal.Startup = w.rules.Startup
	}
	return &forecaster{
		workload: w, goal: goal, basis: forecast.Basis{Capacity: goal.Capacity, Startup: goal.Startup},
		model: forecast.New(goal, time.Duration(w.lag)*time.Minute),
	}
}

// observe learns the newest minute, and puts the forecast in what a decision sees.
func (f *forecaster) observe(seen *decision.Observation) {
	if f == nil {
		return
	}
	if last := f.minute() - 1; last >= 0 {
		f.running.Replicas, f.running.Ready = f.past[last].Replicas, f.past[last].Serving
		f.audit.Note(f.demand.Time(last), f.running)
	}
	if newest, known := f.read(); known && newest.minute == f.minute()-f.lag {
		start := f.demand.Time(newest.minute)
		f.model.ObserveAudited(start, newest.demand, f.audit.Judge(start, newest.demand, f.goal, f.now()))
		f.outlook = new(f.model.Outlook())
	}
	seen.Outlook, seen.Basis = f.outlook, &f.basis
}

func (f *forecaster) decided(made *decision.Decision) {
	if f != nil {
		f.running = made.Running(0, true)
	}
}
