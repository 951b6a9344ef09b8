package loop

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/metrics"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

const (
	consumerHPA = "hpa"
	consumerWPA = "wpa"
)

func (l *Loop) trackHPA(before, after *autoscalers.HPA) {
	var needs provider.Needs
	if after != nil {
		needs.Metrics = slices.DeleteFunc(slices.Clone(after.External), l.isDelegated)
		if after.Invalid != nil { // Kubernetes may run it all the same, and its requests are then ad hoc
			needs = provider.Needs{OnRequest: needs.Metrics}
		}
	}
	hpa := cmp.Or(after, before)
	l.config.Provider.Track(provider.Consumer{Kind: consumerHPA, Namespace: hpa.Namespace, Name: hpa.Name}, needs)
}

// tracked is all that a WPA's queries depend on. Building them anew for each value would cost more than deciding.
type tracked struct {
	generation int64
	protection string
}

func (l *Loop) trackWPA(wpa *autoscalers.WPA, protection string) {
	needs := provider.Needs{Metrics: slices.DeleteFunc(externalMetrics(wpa), l.isDelegated)}
	if protection != "" && wpa.Invalid == nil {
		needs.Grouped = []provider.GroupedQuery{{Namespace: wpa.Namespace, Query: protection}}
	}
	l.config.Provider.Track(consumerOf(wpa.Key()), needs)
}

func consumerOf(wpa types.NamespacedName) provider.Consumer {
	return provider.Consumer{Kind: consumerWPA, Namespace: wpa.Namespace, Name: wpa.Name}
}

func externalMetrics(wpa *autoscalers.WPA) []provider.Metric {
	var metrics []provider.Metric
	for i, metric := range wpa.Policy.Metrics {
		if metric.Source == decision.External {
			metrics = append(metrics, externalMetric(wpa.Namespace, wpa.Spec.Metrics[i].External))
		}
	}
	return metrics
}

func externalMetric(namespace string, source *wpav1alpha1.ExternalMetricSource) provider.Metric {
	return provider.Metric{Namespace: namespace, Name: source.MetricName, Selector: source.MetricSelector}
}

// subscribe asks for all that the WPA's decisions read, but for a recommender's
// advice, which depends on what they find.
func (l *Loop) subscribe(ctx context.Context, wpa *autoscalers.WPA, record *wpaRecord) {
	if now := (tracked{wpa.Generation, l.view.PolicyFor(wpa.Key()).ProtectionQuery}); record.tracked != now {
		record.tracked = now
		l.trackWPA(wpa, now.protection)
	}
	l.followDelegated(ctx, wpa.Key(), externalMetrics(wpa))
	l.followForecast(wpa)
	l.workloads.Follow(ctx, wpa.Key(), wpa.Target())
	if !slices.ContainsFunc(wpa.Policy.Metrics, func(m decision.Metric) bool { return m.Source == decision.Resource }) {
		l.usage.Leave(wpa.Key())
		return
	}
	l.usage.Follow(ctx, wpa.Key(), func(ctx context.Context, namespace string) (metrics.Snapshot, error) {
		return metrics.Fetch(ctx, l.config.PodMetrics, namespace)
	}, wpa.Namespace)
}

func (l *Loop) forget(wpa types.NamespacedName) {
	l.config.Provider.Track(consumerOf(wpa), provider.Needs{})
	l.workloads.Leave(wpa)
	l.usage.Leave(wpa)
	l.advice.Leave(wpa)
	l.delegated.Leave(wpa)
	l.forecasts.Leave(wpa)
	l.records.drop(wpa)
}
