package provider

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/poller"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/delegate"
)

// delegatedKey is a Metric that can be compared. Its JSON names a value in tidemark-state.
type delegatedKey struct {
	Namespace, Name, Selector string
}

func delegatedKeyOf(metric Metric) delegatedKey {
	return delegatedKey{metric.Namespace, metric.Name, metric.Selector.String()}
}

// delegates supply the metrics that --delegate gives to other providers.
type delegates struct {
	router *delegate.Router
	polled *poller.Set[delegatedKey, delegate.Value]
	// polling ends when the provider stops. It begins before Run, as Track may.
	polling context.Context
	stop    context.CancelFunc
}

func newDelegates(options delegate.Options, deps Dependencies, notify func(autoscaler.Ref)) (d delegates, err error) {
	if len(options.Delegates) > 0 {
		if d.router, err = delegate.New(options, deps.Cluster, deps.Namespace, deps.Registerer); err != nil {
			return d, err
		}
	}
	d.polled = poller.NewSharedSet[delegatedKey, delegate.Value](deps.Clock, notify, deps.Board, "delegated/1")
	d.polling, d.stop = context.WithCancel(context.Background())
	return d, nil
}

func (d delegates) own(metric Metric) bool { return d.router.Owns(metric.Name, metric.Selector) }

// track polls the delegates' metrics among a consumer's needs, and returns the other needs.
func (d delegates) track(consumer autoscaler.Ref, needs Needs) Needs {
	byKey := map[delegatedKey]Metric{}
	for _, metric := range needs.Metrics {
		// An HPA's requests are passed on as they come.
		if d.own(metric) && consumer.Kind != autoscaler.KindHPA {
			byKey[delegatedKeyOf(metric)] = metric
		}
	}
	d.polled.Follow(d.polling, consumer, func(ctx context.Context, key delegatedKey) (delegate.Value, error) {
		return d.router.Poll(ctx, key.Namespace, key.Name, byKey[key].Selector)
	}, slices.Collect(maps.Keys(byKey))...)

	needs.Metrics = slices.DeleteFunc(slices.Clone(needs.Metrics), d.own)
	needs.OnRequest = slices.DeleteFunc(slices.Clone(needs.OnRequest), d.own)
	return needs
}

func (d delegates) get(ctx context.Context, metric Metric) (Sample, error) {
	answer, err := d.router.Get(ctx, metric.Namespace, metric.Name, metric.Selector)
	return Sample{Value: answer.Value, Timestamp: answer.Timestamp}, err
}

func (d delegates) read(metric Metric, now time.Time) Reading {
	key := delegatedKeyOf(metric)
	reading, result := Reading{LiveOnly: key.Name + " " + key.Selector}, d.polled.Get(key)
	usable, err := result.Usable(result.Value.Timestamp, now)
	if usable {
		reading.Sample = &Sample{Value: result.Value.Value, Timestamp: result.Value.Timestamp}
	}
	if err != nil {
		reading.Failure = &Failure{Message: err.Error()}
	}
	return reading
}
