// Package loop observes each WPA, decides, and acts. A new value, a changed
// object or an expiring window triggers a decision; nothing runs on a period.
package loop

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	metricsclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/forecaster"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/metrics"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/nodes"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/recommender"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/output/scalehistory"
	"github.com/tidemark-autoscaler/tidemark/internal/delegate"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/sharedstate"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/writegate"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
	"github.com/tidemark-autoscaler/tidemark/internal/poller"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

const (
	// Workers wait only on the API server, so this is how many scales can be in flight.
	workers      = 16
	writeTimeout = 10 * time.Second
)

// Provider supplies External metrics from memory.
type Provider interface {
	Track(provider.Consumer, provider.Needs)
	Serve(context.Context, provider.Metric, provider.Choice) (provider.Sample, error)
	Read(provider.Metric) provider.Reading
	ReadGrouped(provider.GroupedQuery) provider.GroupedReading
	OnChange(func(provider.Consumer))
}

// Recommender calls the service in a WPA's spec.recommender.
type Recommender interface {
	Recommend(context.Context, recommender.Request) (recommender.Reply, error)
}

// Config is what a Loop works with.
type Config struct {
	Kube        kubernetes.Interface
	Dynamic     dynamic.Interface
	Metadata    metadata.Interface
	PodMetrics  metricsclient.PodMetricsesGetter
	Provider    Provider
	History     forecaster.Source
	Delegates   *delegate.Router
	Recommender Recommender
	Events      record.EventRecorder
	Gate        *writegate.Gate
	Statuses    *statusqueue.Queue
	Board       *sharedstate.Board
	Clock       clock.WithTicker
	// Home is Tidemark's own namespace. Namespaces are those of the WPAs; none means all.
	Home       string
	Namespaces []string
	// Placement is whether to watch nodes and quotas.
	Placement bool
}

// Loop runs on every replica, so that each can explain; the Gate says which may act.
type Loop struct {
	config    Config
	view      *autoscalers.View
	workloads *workload.Store
	inventory *nodes.Inventory
	usage     *poller.Set[string, metrics.Snapshot] // by namespace
	advice    *poller.Set[adviceKey, recommender.Reply]
	delegated *poller.Set[delegatedKey, delegate.Value]
	forecasts *forecaster.Forecasts
	policies  *policyStatuses
	journal   *scalehistory.Journal

	queue   workqueue.TypedRateLimitingInterface[types.NamespacedName]
	records records
	capped  cappedWPAs
	synced  atomic.Bool

	demandChanged func()
}

// New registers with the provider and the gate, so call it before either runs.
func New(config Config) *Loop {
	l := &Loop{config: config, demandChanged: func() {}}
	l.queue = workqueue.NewTypedRateLimitingQueueWithConfig(
		workqueue.NewTypedItemExponentialFailureRateLimiter[types.NamespacedName](10*time.Millisecond, 15*time.Second),
		workqueue.TypedRateLimitingQueueConfig[types.NamespacedName]{Name: "advisor", Clock: config.Clock})

	l.view = autoscalers.NewView(config.Kube, config.Dynamic, config.Home, config.Namespaces, l.queue.Add)
	var podChanged func(before, after nodes.Pod)
	l.inventory, podChanged = l.newInventory()
	l.workloads = workload.NewStore(config.Kube, config.Dynamic, config.Clock, config.Namespaces, workload.Listeners{
		Target: func(target workload.Reference) {
			l.enqueue(l.view.WPAsOn(target))
			l.demandChanged()
		},
		Reader: l.queue.Add,
		Pod:    podChanged,
	})
	l.usage = poller.NewSharedSet[string, metrics.Snapshot](config.Clock, l.queue.Add, config.Board, "usage/1")
	l.advice = poller.NewSharedSet[adviceKey, recommender.Reply](config.Clock, l.queue.Add, config.Board, "advice/1")
	l.delegated = poller.NewSharedSet[delegatedKey, delegate.Value](config.Clock, l.queue.Add, config.Board, "delegated/1")
	l.forecasts = forecaster.New(config.History, config.Board, config.Clock, l.queue.Add)
	l.policies = &policyStatuses{config: &l.config, view: l.view}
	l.journal = l.newJournal()

	l.view.HPAs.OnChange(l.trackHPA)
	config.Provider.OnChange(func(consumer provider.Consumer) {
		if consumer.Kind == consumerWPA {
			l.queue.Add(types.NamespacedName{Namespace: consumer.Namespace, Name: consumer.Name})
		}
	})
	config.Gate.OnChange(func(namespace string) {
		l.enqueue(l.view.WPAs.List(namespace))
		for _, policy := range l.view.Policies.List(namespace) {
			l.queue.Add(policy.Autoscaler) // which may not exist
		}
	})
	return l
}

func (l *Loop) enqueue(wpas []*autoscalers.WPA) {
	for _, wpa := range wpas {
		l.queue.Add(wpa.Key())
	}
}

// Run works until ctx ends.
func (l *Loop) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	defer l.queue.ShutDown()
	watches := watch.Group{l.view, l.workloads, l.inventory, l.journal.Shards}
	running.Go(func() { watches.Run(ctx) })

	// A decision on half a picture could miss a pause, a freeze or a rival.
	if wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(context.Context) (bool, error) {
		return watches.HasSynced() && l.config.Gate.HasSynced() && l.config.Board.HasSynced(), nil
	}) != nil {
		return
	}
	for _, wpa := range l.view.WPAs.List("") {
		l.trackWPA(wpa, l.view.PolicyFor(wpa.Key()).ProtectionQuery)
	}
	l.synced.Store(true)
	running.Go(func() { l.forecasts.Run(ctx) })
	running.Go(func() { l.journal.Run(ctx) })
	for range workers {
		running.Go(func() {
			for l.reconcileNext(ctx) {
			}
		})
	}
	<-ctx.Done()
}

// HasSynced reports whether every autoscaler is known, and its metrics asked for.
func (l *Loop) HasSynced() bool { return l.synced.Load() }

func (l *Loop) reconcileNext(ctx context.Context) bool {
	name, shutDown := l.queue.Get()
	if shutDown || ctx.Err() != nil {
		return false
	}
	defer l.queue.Done(name)

	recheck, err := l.reconcile(ctx, name)
	if !recheck.IsZero() {
		l.queue.AddAfter(name, recheck.Sub(l.config.Clock.Now()))
	}
	if err != nil {
		klog.FromContext(ctx).V(2).Info("Deciding again", "wpa", name, "cause", err)
		l.queue.AddRateLimited(name)
	} else {
		l.queue.Forget(name)
	}
	return true
}
