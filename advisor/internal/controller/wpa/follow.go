package wpa

import (
	"context"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/metrics"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

// tracked is all that a WPA's queries depend on. Building them anew for each value would cost more than deciding.
type tracked struct {
	generation      int64
	protectionQuery string
}

// follow asks for all that a WPA's decisions read, but for a recommender's
// advice, which depends on what they find. It returns the present readings.
func (c *Controller) follow(ctx context.Context, wpa *autoscalers.WPA, record *wpaRecord) []metrics.Reading {
	extension := c.inputs.Autoscalers.PolicyFor(wpa.Ref())
	if now := (tracked{wpa.Generation, extension.ProtectionQuery}); record.tracked != now {
		record.tracked = now
		c.inputs.Metrics.TrackWPA(ctx, wpa, now.protectionQuery)
	}
	c.inputs.Workloads.Follow(ctx, wpa.Ref(), wpa.Target())

	// Each new value causes a reconciliation, so nothing else has to teach the forecast. What it
	// has learned outlasts a slip in an edit.
	readings := c.inputs.Metrics.ReadWPA(wpa)
	if demand := c.demandOf(wpa, extension, readings); demand != nil {
		c.inputs.FollowForecast(demand)
	} else if !extension.Controls.Broken && wpa.Invalid == nil {
		c.inputs.LeaveForecast(wpa.Ref())
	}
	return readings
}

// demandOf returns nil unless the WPA has a forecast.
func (c *Controller) demandOf(wpa *autoscalers.WPA, extension *autoscalers.Policy, readings []metrics.Reading) *input.Demand {
	if extension.Controls.Predictive == nil || !wpa.Policy.CanPredict() {
		return nil
	}
	demand := &input.Demand{
		Autoscaler: wpa.Ref(), Predictive: extension.Controls.Predictive, SkipOwnerCheck: wpa.Settings.SkipOwnerCheck, TolerateZero: wpa.Policy.TolerateZero,
	}
	demand.Target, _ = c.inputs.Workloads.Get(wpa.Target())
	if index := wpa.Policy.DemandMetric(); index >= 0 {
		if demand.OwnTarget = wpa.Policy.Metrics[index].High; wpa.Policy.Metrics[index].Source == decision.External {
			demand.Total = &readings[index]
		}
	}
	return demand
}

// noteRunning lets the forecast count the overload of what really runs.
func (c *Controller) noteRunning(e *evaluation) {
	if e.decision.Prediction != nil {
		c.inputs.Forecasts.Note(e.wpa.Ref(), e.decision.Running(e.serving, e.authority.unapplied.Reason == "" && e.memory.scaleError == ""))
	}
}

// followAdvice keeps asking the WPA's recommender for as long as its advice can be used.
func (c *Controller) followAdvice(ctx context.Context, e *evaluation, record *wpaRecord) {
	if e.wpa.Spec.Recommender == nil || !e.decided() || e.decision.Unusable != nil {
		c.inputs.Metrics.LeaveAdvice(e.wpa.Ref())
		return
	}
	c.inputs.Metrics.FollowAdvice(ctx, e.wpa, e.target, func() *decision.Decision { return &record.load().latest.Decision })
}
