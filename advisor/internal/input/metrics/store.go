// Package metrics keeps autoscalers' metrics coming, and turns them into the
// samples that decisions take: External ones from the provider, Resource ones
// from metrics.k8s.io, and a recommender's advice.
package metrics

import (
	"cmp"
	"context"
	"slices"

	metricsclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/recommender"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/sharedstate"
	"github.com/tidemark-autoscaler/tidemark/internal/poller"
	"github.com/tidemark-autoscaler/tidemark/provider"
	"github.com/tidemark-autoscaler/tidemark/provider/history"
)

// Provider supplies External metrics from memory.
type Provider interface {
	Track(autoscaler.Ref, provider.Needs)
	Read(provider.Metric) provider.Reading
	ReadGrouped(provider.GroupedQuery) provider.GroupedReading
	TrackCPU(autoscaler.Ref, history.Workload)
	ReadCPU(history.Workload) provider.Reading
}

// Recommender calls the service in a WPA's spec.recommender.
type Recommender interface {
	Recommend(context.Context, recommender.Request) (recommender.Reply, error)
}

// Store is safe for concurrent use, and no read of it waits.
type Store struct {
	provider    Provider
	podMetrics  metricsclient.PodMetricsesGetter
	recommender Recommender
	usage       *poller.Set[string, snapshot] // by namespace
	advice      *poller.Set[adviceKey, recommender.Reply]
}

// NewStore calls changed, which must not block, after each poll for an autoscaler.
func NewStore(
	values Provider, podMetrics metricsclient.PodMetricsesGetter, advice Recommender,
	board *sharedstate.Board, clock clock.Clock, changed func(autoscaler.Ref),
) *Store {
	return &Store{
		provider: values, podMetrics: podMetrics, recommender: advice,
		usage:  poller.NewSharedSet[string, snapshot](clock, changed, board, "usage/1"),
		advice: poller.NewSharedSet[adviceKey, recommender.Reply](clock, changed, board, "advice/1"),
	}
}

// TrackHPA keeps an HPA's External metrics fresh for as long as it has them.
func (s *Store) TrackHPA(before, after *autoscalers.HPA) {
	var needs provider.Needs
	switch {
	case after == nil:
	case after.Invalid != nil: // Kubernetes may run it all the same, and its requests are then ad hoc
		needs.OnRequest = after.External
	default:
		needs.Metrics = after.External
	}
	s.provider.Track(cmp.Or(after, before).Ref(), needs)
}

// TrackWPA keeps a WPA's metrics fresh until ctx ends, with the scaleInProtection
// query of its policy, if that is not empty. A recommender needs FollowAdvice.
func (s *Store) TrackWPA(ctx context.Context, wpa *autoscalers.WPA, protectionQuery string) {
	needs := provider.Needs{Metrics: wpa.ExternalMetrics()}
	if protectionQuery != "" && wpa.Invalid == nil {
		needs.Grouped = []provider.GroupedQuery{{Namespace: wpa.Namespace, Query: protectionQuery}}
	}
	s.provider.Track(wpa.Ref(), needs)

	if !slices.ContainsFunc(wpa.Policy.Metrics, func(m decision.Metric) bool { return m.Source == decision.Resource }) {
		s.usage.Leave(wpa.Ref())
		return
	}
	s.usage.Follow(ctx, wpa.Ref(), func(ctx context.Context, namespace string) (snapshot, error) {
		return fetchUsage(ctx, s.podMetrics, namespace)
	}, wpa.Namespace)
}

// Leave stops fetching for an autoscaler.
func (s *Store) Leave(ref autoscaler.Ref) {
	s.provider.Track(ref, provider.Needs{})
	s.usage.Leave(ref)
	s.advice.Leave(ref)
}
