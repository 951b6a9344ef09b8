package loop

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/internal/delegate"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

// delegatedKey is a provider.Metric that can be compared.
type delegatedKey struct {
	Namespace, Name, Selector string
}

func delegatedKeyOf(metric provider.Metric) delegatedKey {
	return delegatedKey{metric.Namespace, metric.Name, metric.Selector.String()}
}

func (l *Loop) isDelegated(metric provider.Metric) bool {
	return l.config.Delegates.Owns(metric.Name, metric.Selector)
}

// followDelegated polls those of a WPA's External metrics that are not Datadog's.
func (l *Loop) followDelegated(ctx context.Context, wpa types.NamespacedName, metrics []provider.Metric) {
	var keys []delegatedKey
	byKey := map[delegatedKey]provider.Metric{}
	for _, metric := range metrics {
		if l.isDelegated(metric) {
			key := delegatedKeyOf(metric)
			keys, byKey[key] = append(keys, key), metric
		}
	}
	l.delegated.Follow(ctx, wpa, func(ctx context.Context, key delegatedKey) (delegate.Value, error) {
		return l.config.Delegates.Poll(ctx, key.Namespace, key.Name, byKey[key].Selector)
	}, keys...)
}

func (l *Loop) delegatedSample(e *evaluation, metric provider.Metric) decision.Sample {
	result := l.delegated.Get(delegatedKeyOf(metric))
	sample := sampleOf(result, result.Value.Timestamp, e.Now)
	if sample.HasValue {
		sample.Value, sample.Time = result.Value.Value, result.Value.Timestamp
	}
	return sample
}
