package main

import (
	"context"

	"github.com/tidemark-autoscaler/tidemark/internal/delegate"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

// routedMetrics answers each name from its owner: a delegate, or else Datadog.
type routedMetrics struct {
	*provider.Provider
	delegates *delegate.Router
}

func (r routedMetrics) Get(ctx context.Context, metric provider.Metric) (provider.Sample, error) {
	if !r.delegates.Owns(metric.Name, metric.Selector) {
		return r.Provider.Get(ctx, metric)
	}
	answer, err := r.delegates.Get(ctx, metric.Namespace, metric.Name, metric.Selector)
	return provider.Sample{Value: answer.Value, Timestamp: answer.Timestamp}, err
}
