package provider

import (
	"context"
	"time"

	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
)

// get looks a requested metric up, and fetches one that nothing keeps fresh.
func (p *Provider) get(ctx context.Context, metric Metric, now time.Time) Reading {
	from, failure := p.resolveRequest(metric)
	if failure != nil || from == (source{}) {
		return Reading{Failure: failure}
	}
	slot := p.results.Find(from.key)
	if !slot.Touch(now, metric.Namespace) {
		slot = p.poller.Request(from.key, metric.Namespace)
	}
	result := slot.Result()
	if !p.board.Polling() && (result == nil || p.hasLapsed(result, now)) {
		p.poller.Cover(from.key)
	}
	if result == nil {
		// The poller settles each slot within Timeout. This deadline is for when it has stopped.
		ctx, cancel := context.WithTimeout(ctx, p.settings.Timeout+time.Second)
		defer cancel()
		select {
		case <-slot.Settled():
		case <-ctx.Done():
		}
		now = p.clock.Now()
	}
	return p.reading(from, slot.Result(), now)
}

func (p *Provider) resolveRequest(metric Metric) (source, *Failure) {
	if metricname.IsReference(metric.Name) {
		return p.resolve(metric)
	}
	filter, failure := filterOf(metric)
	if failure != nil {
		return source{}, failure
	}
	name, failure := p.spellings.restore(metric.Namespace, metric.Name, filter)
	if failure != nil {
		return source{}, failure
	}
	return p.plainSource(name, filter, nil) // a request's selector has been parsed as labels already
}
