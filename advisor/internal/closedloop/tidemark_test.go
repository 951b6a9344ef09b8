package closedloop

import (
	"context"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/sharedstate"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/writegate"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
	"github.com/tidemark-autoscaler/tidemark/provider"
	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

// tidemark is one run of the server, as the leader, with default flags and no nodes.
type tidemark struct {
	provider *provider.Provider
	advisor  *advisor.Advisor
	stop     func()
}

func (w *world) startTidemark() *tidemark {
	options, flags := provider.NewOptions(), pflag.NewFlagSet("tidemark", pflag.ContinueOnError)
	options.AddFlags(flags)
	// Requests go to the stand-in in memory, so nothing dials this address.
	must(w.t, flags.Parse([]string{"--datadog-url=http://127.0.0.1"}))
	if w.Datadog.Unhurried {
		must(w.t, flags.Set("min-refresh-period", refreshPeriod.String()))
	}
	env := map[string]string{"DD_API_KEY": fakedatadog.APIKey, "DD_APP_KEY": fakedatadog.AppKey}
	must(w.t, options.Complete(func(name string) (string, bool) { value, set := env[name]; return value, set }))

	gate, statuses := writegate.NewGate(w.cluster.kube, false, labels.Everything()), statusqueue.New(statusqueue.DefaultBudget)
	gate.SetLeading(true)
	var board *sharedstate.Board
	var tasks []func(context.Context)
	if w.Shares {
		board = sharedstate.New(w.cluster.state, "tidemark", clock.RealClock{})
		board.SetLeading(true)
		tasks = append(tasks, board.Run)
	}
	values, err := provider.New(options, provider.Dependencies{
		Board:   board,
		Dynamic: w.cluster.dynamic, Gate: gate, Statuses: statuses, Registerer: prometheus.NewRegistry(), Clock: clock.RealClock{}, Transport: w.datadog,
	})
	must(w.t, err)
	advice, err := advisor.New(&advisor.Options{}, advisor.Dependencies{
		Cluster:   advisor.Cluster{Kube: w.cluster.kube, Dynamic: w.cluster.dynamic, Metadata: w.cluster.metadata, Events: w.events, PodMetrics: metricsServer{world: w}},
		Board:     board,
		Namespace: "tidemark", Provider: values, Gate: gate, Statuses: statuses, Registerer: prometheus.NewRegistry(), Clock: clock.RealClock{},
	})
	must(w.t, err)

	ctx, cancel := context.WithCancel(klog.NewContext(w.t.Context(), klog.Logger{}))
	var running sync.WaitGroup
	for _, run := range append(tasks, values.Run, advice.Run, statuses.Run) {
		running.Go(func() { run(ctx) })
	}
	return &tidemark{provider: values, advisor: advice, stop: func() { cancel(); running.Wait() }}
}

// serve answers as the external metrics API does.
func (t *tidemark) serve(ctx context.Context, metric provider.Metric) (provider.Sample, error) {
	return t.advisor.Serve(ctx, metric)
}
