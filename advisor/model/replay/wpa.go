package replay

import (
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

// WPA is a WatermarkPodAutoscaler with External or Resource metrics.
type WPA struct {
	Policy decision.Policy
	Inputs Inputs
	// ReadinessDelay is how long a starting pod counts as ready.
	ReadinessDelay time.Duration
}

// Bounds counts schedules and scaling to zero.
func (a WPA) Bounds() (fewest, most int32) {
	fewest, most = a.Policy.Min, a.Policy.Max
	for _, schedule := range a.Policy.Schedules {
		most = max(most, schedule.Ceiling())
		if schedule.Min > 0 {
			fewest = min(fewest, schedule.Min)
		}
	}
	if a.Policy.ZeroAfter > 0 {
		fewest = 0
	}
	return fewest, most
}

// PerReplica reports whether a metric falls as replicas are added. A Resource
// metric is a sum over the pods under either algorithm.
func (a WPA) PerReplica(metric int) bool {
	return !a.Policy.Average && a.Policy.Metrics[metric].Source == decision.External
}

func (a WPA) start(w *workload) controller {
	c := &wpaController{WPA: a, workload: w, samples: make([]decision.Sample, len(a.Policy.Metrics))}
	if a.Policy.Predicts() {
		c.forecaster = w.newForecaster(a.Policy.Predictive, a.Inputs.of(a.Policy.DemandMetric(), w.demand), a.Policy.TolerateZero)
	}
	return c.decide
}

type wpaController struct {
	WPA
	*workload
	history decision.History
	// forecaster is nil without a forecast.
	forecaster *forecaster

	// samples is a buffer, as a search makes millions of decisions.
	samples []decision.Sample
}

func (c *wpaController) decide() Minute {
	now, current := c.now(), c.current()
	for i := range c.samples {
		c.samples[i] = c.sample(i)
	}
	starting := c.countedAsReady()
	seen := decision.Observation{
		Replicas: current, StatusReplicas: current,
		Pods:    decision.Pods{Counted: current, Ready: c.ready() + starting, Starting: starting},
		Samples: c.samples, Terse: true,
	}
	if c.forecaster != nil {
		c.forecaster.observe(&seen)
	}

	var decided decision.Decision
	decided, c.history = decision.Decide(c.Policy, seen, c.history, now)
	if decided.Recommended != current {
		c.history = c.history.Scaled(decided.Recommended, now)
	}
	if c.forecaster != nil {
		c.forecaster.running = decided.Running(0, true)
	}
	minute := Minute{Replicas: decided.Recommended, Forecast: decided.Prediction != nil && decided.Prediction.InForce}
	switch reason := decided.Deciding().Reason; {
	case decided.Recommended < decided.Proposed, decided.Recommended == 0, decided.Unusable != nil,
		reason == decision.MetricFailed, reason == decision.SampleBeforeScale:
		minute.HeldBy = string(reason)
	}
	return minute
}

func (c *wpaController) sample(metric int) decision.Sample {
	input := c.Inputs.of(metric, c.demand)
	newest, known := c.readInput(&input)
	switch {
	case c.minute() < c.lag:
		return decision.Sample{}
	case !known:
		return decision.Sample{Failure: gapFailure}
	}
	sample := decision.Sample{HasValue: true, Value: newest.demand, Time: c.demand.Time(newest.minute), SummedPods: newest.serving}
	if c.Policy.Metrics[metric].Source == decision.External {
		peak := c.peak(&input, newest)
		if sample.Peak = peak.demand; !c.Policy.Average {
			sample.Value, sample.Peak = newest.perReplica(), peak.perReplica()
		}
	}
	return sample
}

// countedAsReady counts the starting pods that are younger than the readiness
// delay. A pod is taken to be Pending until it serves.
func (c *wpaController) countedAsReady() int32 {
	age := min(minutes(c.ReadinessDelay), c.startup)
	return c.current() - c.keptSince(c.minute()-age)
}
