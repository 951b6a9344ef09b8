package replay

import (
	"cmp"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
)

// forecaster teaches a model as the server does.
type forecaster struct {
	*workload
	// total is the demand that is forecast.
	total   Input
	goal    forecast.Goal
	basis   forecast.Basis
	model   *forecast.Model
	audit   forecast.Audit
	outlook forecast.Outlook
	// running is what the last decision left, but for its counts.
	running forecast.Running
}

// newForecaster takes the rules for whatever the server would measure.
func (w *workload) newForecaster(predictive *decision.Predictive, of Input, tolerateZero bool) *forecaster {
	goal := predictive.Goal
	if goal.Capacity, goal.DistrustZero = cmp.Or(goal.Capacity, w.rules.Capacity), !tolerateZero; predictive.MeasuresStartup {
		goal.Startup = w.rules.Startup
	}
	return &forecaster{
		workload: w, total: Input{Total: of.Total, Unit: 1}, goal: goal, basis: forecast.Basis{Capacity: goal.Capacity, Startup: goal.Startup},
		model: forecast.New(goal, time.Duration(w.lag)*time.Minute),
	}
}

// observe learns the newest minute, and puts the forecast in what a decision sees.
func (f *forecaster) observe(seen *decision.Observation) {
	if last := f.minute() - 1; last >= 0 {
		f.running.Replicas, f.running.Ready = f.past[last].Replicas, f.past[last].Serving
		f.audit.Note(f.demand.Time(last), f.running)
	}
	if newest, known := f.readInput(&f.total); known && newest.minute == f.minute()-f.lag {
		start := f.demand.Time(newest.minute)
		f.model.ObserveAudited(start, newest.demand, f.audit.Judge(start, newest.demand, f.goal, f.now()))
		f.outlook = f.model.Outlook()
	}
	if seen.Basis = &f.basis; f.outlook.State != "" {
		seen.Outlook = &f.outlook
	}
}

// policyServer answers an HPA's reads of scalingpolicy@NAME as the server does.
type policyServer struct {
	policy    *hpa.Policy
	extension hpa.Extension
	history   decision.History
	// forecaster is nil unless the forecast is applied.
	forecaster *forecaster
	inForce    bool
}

func (a *HPA) newPolicyServer(w *workload) *policyServer {
	s := &policyServer{policy: &a.Policy, extension: hpa.Extension{Controls: *a.Controls, Seen: decision.Observation{Terse: true}}}
	if predictive := a.Controls.Predictive; predictive != nil && predictive.Apply {
		index := a.DemandMetric()
		metric := a.Policy.Metrics[index]
		s.extension.Demand, s.extension.TolerateZero = metric.Name, metric.IsTotal() && !metric.IsPolicy()
		s.forecaster = w.newForecaster(predictive, a.Inputs.of(index, w.demand), s.extension.TolerateZero)
	}
	return s
}

// startMinute comes before the minute's passes.
func (s *policyServer) startMinute() {
	f := s.forecaster
	if f == nil {
		return
	}
	f.observe(&s.extension.Seen)
	s.extension.Sample = decision.Sample{Failure: gapFailure}
	if newest, known := f.readInput(&f.total); known {
		s.extension.Sample = decision.Sample{HasValue: true, Value: newest.demand, Time: f.demand.Time(newest.minute), Peak: f.peak(&f.total, newest).demand}
	}
}

// serve sets the last of a pass's samples. The others are those of the HPA's own metrics.
func (s *policyServer) serve(seen *hpa.Observation, now time.Time) {
	e, last := &s.extension, len(seen.Samples)-1
	e.Seen.Replicas, e.Seen.StatusReplicas, e.Own = seen.Replicas, seen.StatusReplicas, e.Own[:0]
	for i := 0; i < last && e.Controls.FallbackReplicas > 0; i++ {
		e.Own = append(e.Own, decision.Sample{HasValue: true, Failure: seen.Samples[i].Failure})
	}
	var request hpa.Request
	request, s.history = s.policy.Request(*e, s.history, now)
	if seen.Samples[last] = (hpa.Sample{Value: float64(request.Value), Failure: request.Refusal}); s.forecaster != nil {
		s.forecaster.running, s.inForce = request.Running(s.policy), request.Prediction.InForce
	}
}
