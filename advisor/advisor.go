// Package advisor scales the targets of WatermarkPodAutoscalers, and explains the
// decisions of WPAs and HPAs. It only connects the parts below it.
package advisor

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/controller/capacityprovider"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/controller/scalewatch"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/controller/scalingpolicy"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/controller/wpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/metrics"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/recommender"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/output/report"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/recommend"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/sharedstate"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/writegate"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

// Provider supplies External metrics, and answers requests for them.
type Provider interface {
	input.Provider
	recommend.Provider
}

// Dependencies are what the advisor shares with the rest of the server.
type Dependencies struct {
	Cluster
	// Namespace is the home of Tidemark's own state.
	Namespace  string
	Provider   Provider
	Gate       *writegate.Gate
	Statuses   *statusqueue.Queue
	Board      *sharedstate.Board
	Registerer prometheus.Registerer
	Clock      clock.WithTickerAndDelayedExecution
}

// Advisor is safe for concurrent use. Its Recommender answers all that is asked of it.
type Advisor struct {
	*recommend.Recommender
	deps    Dependencies
	demand  *capacityprovider.Demand
	groups  *capacityprovider.Controller
	watcher *scalewatch.Watcher
	series  *report.Exporter
	synced  atomic.Bool
}

// New connects the advisor's parts. Call it before the provider and the gate run.
func New(options *Options, deps Dependencies) (*Advisor, error) {
	recommenders, err := recommender.New(options.recommender, options.clusterName, deps.Registerer)
	if err != nil {
		return nil, err
	}
	return assemble(options, deps, recommenders)
}

func assemble(options *Options, deps Dependencies, recommenders metrics.Recommender) (*Advisor, error) {
	inputs := input.New(input.Config{
		Kube: deps.Kube, Dynamic: deps.Dynamic, PodMetrics: deps.PodMetrics, Provider: deps.Provider, Recommender: recommenders,
		Board: deps.Board, Clock: deps.Clock, Home: deps.Namespace, Namespaces: options.namespaces, Placement: options.placement,
	})
	watcher := scalewatch.New(scalewatch.Config{Inputs: inputs, Gate: deps.Gate, Kube: deps.Kube, Namespace: deps.Namespace, Clock: deps.Clock})
	scales := watcher.History
	wpas := wpa.New(wpa.Config{
		Inputs: inputs, Metadata: deps.Metadata, Events: deps.Events, Scales: scales, Gate: deps.Gate, Statuses: deps.Statuses, Clock: deps.Clock,
	})
	policies := scalingpolicy.New(scalingpolicy.Config{Inputs: inputs, Metadata: deps.Metadata, Gate: deps.Gate, Statuses: deps.Statuses, Clock: deps.Clock})
	a := &Advisor{
		Recommender: &recommend.Recommender{Inputs: inputs, WPAs: wpas, Policies: policies, Scales: scales, Provider: deps.Provider, Clock: deps.Clock},
		deps:        deps,
		watcher:     watcher,
		series:      report.NewExporter(wpas.Reports, deps.Clock, options.labelKeys),
	}

	a.demand = &capacityprovider.Demand{Inputs: inputs, Clock: deps.Clock, HasSynced: a.HasSynced, WPAs: wpas, HPAs: a.Recommender}
	// It runs with placement off too, or old advice would pass for current.
	a.groups = capacityprovider.New(capacityprovider.Config{
		Dynamic: deps.Dynamic, Gate: deps.Gate, Statuses: deps.Statuses, Clock: deps.Clock, Observe: a.demand.Observe,
	})
	a.demand.OnChange(a.groups.Changed)
	return a, errors.Join(deps.Registerer.Register(a.groups), deps.Registerer.Register(policies), deps.Registerer.Register(a.series))
}

// Run works until ctx ends.
func (a *Advisor) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	start := func(tasks ...func(context.Context)) {
		for _, run := range tasks {
			running.Go(func() { run(ctx) })
		}
	}
	watches := watch.Group{a.Inputs, a.Scales.Shards.Watch}
	start(watches.Run, a.groups.Run)

	// A decision on half a picture could miss a pause, a freeze or a rival.
	if wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(context.Context) (bool, error) {
		return watches.HasSynced() && a.deps.Gate.HasSynced() && a.deps.Board.HasSynced(), nil
	}) == nil {
		view := a.Inputs.Autoscalers
		for _, object := range view.WPAs.List("") {
			a.Inputs.Metrics.TrackWPA(ctx, object, view.PolicyFor(object.Ref()).ProtectionQuery)
		}
		a.synced.Store(true)
	}
	// Once ctx has ended, these only shut their queues down.
	start(a.Inputs.Forecasts.Run, a.Scales.Run, a.watcher.Run, a.WPAs.Run, a.Policies.Run)
}

// HasSynced reports whether every autoscaler is known, and its metrics asked for.
func (a *Advisor) HasSynced() bool { return a.synced.Load() }

// Serve withholds a ScalingPolicy's count until all is known, as one that missed a freeze would remove replicas.
func (a *Advisor) Serve(ctx context.Context, metric provider.Metric) (provider.Sample, error) {
	if !a.HasSynced() && metricname.IsPolicy(metric.Name) {
		return provider.Sample{}, &provider.Failure{Reason: provider.ReasonNotReady, Message: "Tidemark is starting, and has not yet read the cluster's autoscalers; ask again"}
	}
	return a.Recommender.Serve(ctx, metric)
}

// Series yields those of each WPA, which are too many for the Registerer to gather.
func (a *Advisor) Series(yield func(*dto.MetricFamily) bool) { a.series.Families(yield) }
