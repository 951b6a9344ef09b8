package input

import (
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/forecaster"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/metrics"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/provider/history"
)

// Demand is what is forecast for a WPA or an HPA.
type Demand struct {
	Autoscaler autoscaler.Ref
	Predictive *decision.Predictive
	// Target is zero while it is not found.
	Target         workload.Target
	SkipOwnerCheck bool
	// Total is the autoscaler's own metric of demand. With nil, demand is the target's CPU.
	Total        *metrics.Reading
	TolerateZero bool
	// OwnTarget is the demand for each replica that the autoscaler itself aims at, or 0.
	OwnTarget float64
}

// Forecast is what is known of a Demand.
type Forecast struct {
	forecaster.State
	// Metric names the demand, and Reading is its present total.
	Metric  string
	Reading metrics.Reading
}

func (d *Demand) workload() history.Workload {
	return history.Workload{Namespace: d.Target.Namespace, Kind: d.Target.Kind.Name, Name: d.Target.Name}
}

// subject has no Query while it is unknown what to forecast.
func (d *Demand) subject() forecaster.Subject {
	subject := forecaster.Subject{Autoscaler: d.Autoscaler, Goal: d.Predictive.Goal, MeasuresStartup: d.Predictive.MeasuresStartup}
	// A zero that may not remove replicas must not teach that demand has gone. Running pods never use no CPU.
	if subject.Goal.DistrustZero = d.Total == nil || !d.TolerateZero; d.Total != nil {
		subject.Query, subject.LiveOnly = d.Total.Identity()
	} else if d.Target.Name != "" {
		subject.Query, subject.OfCPU = "cpu of "+d.Target.Reference().Key(), true
	}
	return subject
}

func (in *Inputs) read(d *Demand) metrics.Reading {
	switch {
	case d.Total != nil:
		return *d.Total
	case d.Target.Name == "":
		return metrics.Reading{}
	}
	return in.Metrics.ReadCPU(d.workload())
}

// FollowForecast teaches a forecast the present demand and pods, and keeps it until LeaveForecast.
// What it has learned outlasts a DatadogMetric or a target that is missing for a while.
func (in *Inputs) FollowForecast(d *Demand) {
	subject := d.subject()
	if subject.Query == "" {
		return
	}
	if !in.Forecasts.Follows(subject) {
		var tracked history.Workload
		if subject.OfCPU {
			tracked = d.workload()
		}
		in.Metrics.TrackCPU(d.Autoscaler, tracked)
	}
	reading := in.read(d)
	origin := forecaster.Origin{Metric: reading.Metric, Workload: d.workload(), OwnTarget: d.OwnTarget}
	origin.Startup, origin.CPURequest = workload.Measure(in.Workloads.Pods(d.Target, d.SkipOwnerCheck))
	in.Forecasts.Follow(subject, origin, reading.Demand())
}

// LeaveForecast costs next to nothing for an autoscaler that has none.
func (in *Inputs) LeaveForecast(ref autoscaler.Ref) {
	if in.Forecasts.Leave(ref) {
		in.Metrics.TrackCPU(ref, history.Workload{})
	}
}

// Forecast reads from memory.
func (in *Inputs) Forecast(d *Demand) Forecast {
	read := Forecast{State: in.Forecasts.State(d.subject()), Metric: "cpu", Reading: in.read(d)}
	if d.Total != nil {
		read.Metric = d.Total.Metric.Name
	} else if sample, _ := read.Reading.Sample(); sample.Failure != "" { // which no metric of the autoscaler's shows
		read.Seeding = "the workload's CPU cannot be read from Datadog: " + sample.Failure
	}
	return read
}
