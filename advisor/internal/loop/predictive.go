package loop

import (
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/forecaster"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

// followForecast teaches a predictive WPA's model the present value. Each new
// value causes a reconciliation, so nothing else has to.
func (l *Loop) followForecast(wpa *autoscalers.WPA) {
	controls := l.view.PolicyFor(wpa.Key()).Controls
	switch {
	case controls.Predictive != nil && wpa.Policy.CanPredict():
		metric := externalMetrics(wpa)[0]
		// A DatadogMetric that is missing or invalid for a while does not cost what has been learned.
		if query, sample := l.readDemand(metric); query != "" {
			l.forecasts.Follow(l.subjectOf(wpa, controls.Predictive.Goal, metric, query), metric, sample)
		}
	case !controls.Broken && wpa.Invalid == nil: // nor does a slip in an edit
		l.forecasts.Leave(wpa.Key())
	}
}

// readDemand returns no sample for a last good value, which says nothing of the
// present, nor for the partial buckets of a metric that has just resumed.
func (l *Loop) readDemand(metric provider.Metric) (query string, sample *forecaster.Sample) {
	if l.isDelegated(metric) {
		key := delegatedKeyOf(metric)
		result := l.delegated.Get(key)
		if read := sampleOf(result, result.Value.Timestamp, l.config.Clock.Now()); read.HasValue && read.Failure == "" {
			sample = &forecaster.Sample{Value: result.Value.Value, Start: result.Value.Timestamp}
		}
		return key.Name + " " + key.Selector, sample
	}
	reading := l.config.Provider.Read(metric)
	if point := reading.Sample; point != nil && reading.Failure == nil && point.Doubt != provider.Unsettled {
		sample = &forecaster.Sample{Value: point.Value, Start: point.Timestamp, Width: point.BucketWidth}
	}
	return reading.Query, sample
}

func (l *Loop) subjectOf(wpa *autoscalers.WPA, goal forecast.Goal, metric provider.Metric, query string) forecaster.Subject {
	return forecaster.Subject{WPA: wpa.Key(), Goal: wpa.Policy.ForecastGoal(goal), Query: query, Delegated: l.isDelegated(metric)}
}

// readForecast gives a decision no outlook that was made for another query or goal.
func (l *Loop) readForecast(e *evaluation, seen *decision.Observation) {
	if e.Policy.Predictive == nil || !e.Policy.CanPredict() {
		return
	}
	metric := externalMetrics(e.wpa)[0]
	query, _ := l.readDemand(metric)
	state := l.forecasts.State(l.subjectOf(e.wpa, e.Policy.Predictive.Goal, metric, query))
	seen.Outlook, e.Seeding = state.Outlook, state.Seeding
}
