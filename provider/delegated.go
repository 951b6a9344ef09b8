package provider

import (
	"context"
	"slices"

	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/delegate"
)

func (p *Provider) isDelegated(metric Metric) bool {
	return p.delegates.Owns(metric.Name, metric.Selector)
}

// trackDelegated polls the delegates' metrics among a consumer's needs, and returns the other needs.
func (p *Provider) trackDelegated(consumer autoscaler.Ref, needs Needs) Needs {
	var polled []delegate.Metric
	for _, metric := range needs.Metrics {
		// An HPA's requests are passed on as they come.
		if p.isDelegated(metric) && consumer.Kind != autoscaler.KindHPA {
			polled = append(polled, delegate.Metric(metric))
		}
	}
	p.delegatePolls.Follow(consumer, polled)

	// KEDA answers for a DatadogMetric by asking Tidemark for it, so that stays in use.
	needs.Metrics = slices.DeleteFunc(slices.Clone(needs.Metrics), func(metric Metric) bool {
		return p.isDelegated(metric) && !metricname.IsReference(metric.Name)
	})
	needs.OnRequest = slices.DeleteFunc(slices.Clone(needs.OnRequest), p.isDelegated)
	return needs
}

func (p *Provider) getDelegated(ctx context.Context, metric Metric) (Sample, error) {
	answer, err := p.delegates.Get(ctx, metric.Namespace, metric.Name, metric.Selector)
	return Sample{Value: answer.Value, Timestamp: answer.Timestamp}, err
}

func (p *Provider) readDelegated(metric Metric) Reading {
	reading := Reading{LiveOnly: metric.Name + " " + metric.Selector.String()}
	answer, problem := p.delegatePolls.Read(delegate.Metric(metric), p.clock.Now())
	if answer != nil {
		reading.Sample = &Sample{Value: answer.Value, Timestamp: answer.Timestamp}
	}
	if problem != nil {
		reading.Failure = &Failure{Message: problem.Error()}
	}
	return reading
}
