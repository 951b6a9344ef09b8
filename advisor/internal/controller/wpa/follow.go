package wpa

import (
	"context"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/forecaster"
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
	// has learned outlasts a slip in an edit, and a DatadogMetric that is missing for a while.
	readings := c.inputs.Metrics.ReadWPA(wpa)
	switch subject, predicts := forecastSubject(wpa, extension, readings); {
	case predicts && subject.Query != "":
		c.inputs.Forecasts.Follow(subject, readings[0].Metric, readings[0].Demand())
	case !predicts && !extension.Controls.Broken && wpa.Invalid == nil:
		c.inputs.Forecasts.Leave(wpa.Ref())
	}
	return readings
}

func forecastSubject(wpa *autoscalers.WPA, extension *autoscalers.Policy, readings []metrics.Reading) (_ forecaster.Subject, predicts bool) {
	predictive := extension.Controls.Predictive
	if predictive == nil || !wpa.Policy.CanPredict() {
		return forecaster.Subject{}, false
	}
	return readings[0].Subject(wpa.Ref(), wpa.Policy.ForecastGoal(predictive.Goal)), true
}

// followAdvice keeps asking the WPA's recommender for as long as its advice can be used.
func (c *Controller) followAdvice(ctx context.Context, e *evaluation, record *wpaRecord) {
	if e.wpa.Spec.Recommender == nil || !e.decided() || e.decision.Unusable != nil {
		c.inputs.Metrics.LeaveAdvice(e.wpa.Ref())
		return
	}
	c.inputs.Metrics.FollowAdvice(ctx, e.wpa, e.target, func() *decision.Decision { return &record.load().latest.Decision })
}
