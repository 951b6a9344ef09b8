// Package input gathers, in memory, all that decisions are made from.
package input

import (
	"slices"
	"strings"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	metricsclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/forecaster"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/metrics"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/nodes"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/sharedstate"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
)

// Provider supplies External metrics and their history.
type Provider interface {
	metrics.Provider
	forecaster.Source
	OnChange(func(autoscaler.Ref))
}

// Config is what Inputs come from.
type Config struct {
	Kube        kubernetes.Interface
	Dynamic     dynamic.Interface
	PodMetrics  metricsclient.PodMetricsesGetter
	Provider    Provider
	Recommender metrics.Recommender
	Board       *sharedstate.Board
	Clock       clock.Clock
	// Home is Tidemark's own namespace. Namespaces are those of the WPAs; none means all.
	Home       string
	Namespaces []string
	// Placement is whether to watch nodes and quotas.
	Placement bool
}

// Inputs are safe for concurrent use. The Group runs their watches.
type Inputs struct {
	watch.Group
	Autoscalers *autoscalers.View
	Workloads   *workload.Store
	Nodes       *nodes.Inventory
	Metrics     *metrics.Store
	Forecasts   *forecaster.Forecasts

	namespaces      []string
	listeners       []func(autoscaler.Ref)
	targetListeners []func()
}

// New registers with the provider, so call it before that runs.
func New(config Config) *Inputs {
	in := &Inputs{Nodes: nodes.Off(), namespaces: config.Namespaces}
	listeners := workload.Listeners{Target: in.targetChanged, Reader: in.changed}
	if config.Placement {
		in.Nodes = nodes.New(config.Kube, config.Namespaces)
		listeners.Pod = in.Nodes.PodChanged
	}
	in.Autoscalers = autoscalers.NewView(config.Kube, config.Dynamic, config.Home, config.Namespaces, in.changed)
	in.Workloads = workload.NewStore(config.Kube, config.Dynamic, config.Clock, config.Namespaces, listeners)
	in.Metrics = metrics.NewStore(config.Provider, config.PodMetrics, config.Recommender, config.Board, config.Clock, in.changed)
	in.Forecasts = forecaster.New(config.Provider, config.Board, config.Clock, in.changed)
	in.Group = watch.Group{in.Autoscalers, in.Workloads, in.Nodes}

	in.Autoscalers.HPAs.OnChange(in.Metrics.TrackHPA)
	config.Provider.OnChange(func(consumer autoscaler.Ref) { in.changed(metrics.Reader(consumer)) })
	return in
}

// OnChange registers a listener for whatever may alter a WPA's decision, and for
// an HPA's new values. It must not block. Call it before Run.
func (in *Inputs) OnChange(listener func(autoscaler.Ref)) {
	in.listeners = append(in.listeners, listener)
}

// OnTargetChange is OnChange for every built-in workload, whether or not it has an autoscaler.
func (in *Inputs) OnTargetChange(listener func()) {
	in.targetListeners = append(in.targetListeners, listener)
}

func (in *Inputs) changed(ref autoscaler.Ref) {
	for _, listener := range in.listeners {
		listener(ref)
	}
}

func (in *Inputs) targetChanged(target workload.Reference) {
	for _, wpa := range in.Autoscalers.WPAsOn(target) {
		in.changed(wpa.Ref())
	}
	for _, listener := range in.targetListeners {
		listener()
	}
}

// Watches reports whether a target would be seen with no WPA to ask for it.
func (in *Inputs) Watches(target workload.Reference) bool {
	return strings.HasPrefix(target.APIVersion, "apps/") && (len(in.namespaces) == 0 || slices.Contains(in.namespaces, target.Namespace))
}

// HPATarget returns an HPA's target, and its pods as the HPA's controller counts them.
func (in *Inputs) HPATarget(stock *autoscalers.HPA) (found workload.Target, counted hpa.Target, err error) {
	if found, err = in.Workloads.Get(stock.Target); err != nil {
		return found, counted, err
	}
	counted = hpa.Target{Replicas: found.Replicas, StatusReplicas: found.StatusReplicas}
	for _, pod := range in.Workloads.Pods(found, true) {
		counted.Pods.Add(pod.State)
	}
	return found, counted, nil
}

// Leave stops all that was followed for a WPA.
func (in *Inputs) Leave(ref autoscaler.Ref) {
	in.Metrics.Leave(ref)
	in.Workloads.Leave(ref)
	in.LeaveForecast(ref)
}

// Room is how many replicas of a target fit, and the snapshot that says so, if there was one.
type Room struct {
	placement.Room
	Snapshot *nodes.Snapshot
}

// RoomFor simulates the scheduler, which costs too much to do for every decision.
func (in *Inputs) RoomFor(target workload.Target, skipOwnerCheck bool) *Room {
	snapshot, err := in.Nodes.Snapshot()
	if err != nil {
		return &Room{Room: placement.Room{Message: err.Error()}}
	}
	return &Room{snapshot.RoomFor(target.UID, in.Workloads.Workload(target, skipOwnerCheck)), snapshot}
}
