package delegate

import (
	"context"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/sharedstate"
	"github.com/tidemark-autoscaler/tidemark/internal/poller"
)

// Metric is an external metric as an autoscaler names it.
type Metric struct {
	Namespace, Name string
	Selector        *metav1.LabelSelector
}

// pollKey is a Metric that can be compared. Its JSON names a value in tidemark-state.
type pollKey struct {
	Namespace, Name, Selector string
}

func (m Metric) key() pollKey { return pollKey{m.Namespace, m.Name, m.Selector.String()} }

// Polls keep delegates' metrics in memory, for autoscalers that make no requests
// of their own. They are safe for concurrent use.
type Polls struct {
	router  *Router
	results *poller.Set[pollKey, Value]
	// running ends at Stop.
	running context.Context
	Stop    context.CancelFunc
}

// NewPolls calls notify, which must not block, for each follower after each poll.
func NewPolls(router *Router, board *sharedstate.Board, clock clock.Clock, notify func(autoscaler.Ref)) *Polls {
	p := &Polls{router: router, results: poller.NewSharedSet[pollKey, Value](clock, notify, board, "delegated/1")}
	p.running, p.Stop = context.WithCancel(context.Background())
	return p
}

// Follow replaces the metrics that are polled for an autoscaler.
func (p *Polls) Follow(follower autoscaler.Ref, metrics []Metric) {
	selectors := map[pollKey]*metav1.LabelSelector{}
	for _, metric := range metrics {
		selectors[metric.key()] = metric.Selector
	}
	p.results.Follow(p.running, follower, func(ctx context.Context, key pollKey) (Value, error) {
		return p.router.Poll(ctx, key.Namespace, key.Name, selectors[key])
	}, slices.Collect(maps.Keys(selectors))...)
}

// Read returns the last answer while that is usable, and what is wrong with it or with the delegate.
func (p *Polls) Read(metric Metric, now time.Time) (answer *Value, problem error) {
	result := p.results.Get(metric.key())
	usable, problem := result.Usable(result.Value.Timestamp, now)
	if usable {
		answer = &result.Value
	}
	return answer, problem
}
