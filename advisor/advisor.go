// Package advisor scales the targets of WatermarkPodAutoscalers, and explains each decision.
package advisor

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	metricsclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/controller/capacityprovider"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/recommender"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/loop"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/output/report"
	"github.com/tidemark-autoscaler/tidemark/internal/delegate"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/sharedstate"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/writegate"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

// Dependencies are what the advisor shares with the rest of the server.
type Dependencies struct {
	Config *rest.Config
	// Namespace is the home of Tidemark's own state.
	Namespace  string
	Provider   *provider.Provider
	Delegates  *delegate.Router
	Gate       *writegate.Gate
	Statuses   *statusqueue.Queue
	Board      *sharedstate.Board
	Registerer prometheus.Registerer
	Clock      clock.WithTickerAndDelayedExecution
}

// Advisor is safe for concurrent use.
type Advisor struct {
	loop   *loop.Loop
	groups *capacityprovider.Controller
	series *report.Exporter
	events record.EventBroadcaster
	sink   record.EventSink
}

// New returns an advisor. Call it before the provider and the gate run.
func New(options *Options, dependencies Dependencies) (*Advisor, error) {
	builtinConfig := rest.CopyConfig(dependencies.Config)
	builtinConfig.ContentType = runtime.ContentTypeProtobuf
	kube, kubeErr := kubernetes.NewForConfig(builtinConfig)
	dynamicClient, dynamicErr := dynamic.NewForConfig(dependencies.Config)
	metadataClient, metadataErr := metadata.NewForConfig(dependencies.Config)
	podMetrics, metricsErr := metricsclient.NewForConfig(dependencies.Config)
	if err := errors.Join(kubeErr, dynamicErr, metadataErr, metricsErr); err != nil {
		return nil, fmt.Errorf("cannot make Kubernetes clients: %w", err)
	}
	recommenders, err := recommender.New(options.recommender, options.clusterName, dependencies.Registerer)
	if err != nil {
		return nil, err
	}

	a := &Advisor{events: newBroadcaster(), sink: &typedcorev1.EventSinkImpl{Interface: kube.CoreV1().Events("")}}
	a.loop = loop.New(loop.Config{
		Kube: kube, Dynamic: dynamicClient, Metadata: metadataClient, PodMetrics: podMetrics,
		Provider: dependencies.Provider, History: dependencies.Provider, Delegates: dependencies.Delegates, Recommender: recommenders,
		Events: a.events.NewRecorder(scheme.Scheme, corev1.EventSource{Component: statusqueue.FieldManager}),
		Gate:   dependencies.Gate, Statuses: dependencies.Statuses, Board: dependencies.Board, Clock: dependencies.Clock,
		Home: dependencies.Namespace, Namespaces: options.namespaces, Placement: options.placement,
	})
	// It runs with placement off too, or old advice would pass for current.
	a.groups = capacityprovider.New(capacityprovider.Config{
		Dynamic: dynamicClient, Gate: dependencies.Gate, Statuses: dependencies.Statuses, Clock: dependencies.Clock, Observe: a.loop.Demand,
	})
	a.loop.OnDemandChange(a.groups.Changed)
	if err := dependencies.Registerer.Register(a.groups); err != nil {
		return nil, err
	}
	a.series = report.NewExporter(a.loop.Reports, dependencies.Clock, options.labelKeys)
	return a, dependencies.Registerer.Register(a.series)
}

// newBroadcaster limits each reason apart, to one event in 30 s after a burst.
// The default, one of any reason in five minutes, would hide most scales of a busy WPA.
func newBroadcaster() record.EventBroadcaster {
	return record.NewBroadcaster(record.WithCorrelatorOptions(record.CorrelatorOptions{
		QPS:         1.0 / 30,
		SpamKeyFunc: func(event *corev1.Event) string { return string(event.InvolvedObject.UID) + event.Reason },
	}))
}

// Run works until ctx ends.
func (a *Advisor) Run(ctx context.Context) {
	a.events.StartRecordingToSink(a.sink)
	defer a.events.Shutdown()
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { a.groups.Run(ctx) })
	a.loop.Run(ctx)
}

// HasSynced reports whether every autoscaler is known, and its metrics asked for.
func (a *Advisor) HasSynced() bool { return a.loop.HasSynced() }

// Serve answers a request to the external metrics API, with a value that is safe for the HPAs that read it.
func (a *Advisor) Serve(ctx context.Context, metric provider.Metric) (provider.Sample, error) {
	return a.loop.Serve(ctx, metric)
}

// Series yields those of each WPA, which are too many for the Registerer to gather.
func (a *Advisor) Series(yield func(*dto.MetricFamily) bool) { a.series.Families(yield) }

// Recommendation computes one autoscaler's, from memory.
func (a *Advisor) Recommendation(namespace, name string) (*v1alpha1.Recommendation, bool) {
	return a.loop.Recommendation(namespace, name)
}

// Recommendations computes those that match, sorted by namespace and name. An
// empty namespace means all.
func (a *Advisor) Recommendations(namespace string, selector labels.Selector) []v1alpha1.Recommendation {
	return a.loop.Recommendations(namespace, selector)
}
