package main

import (
	"context"
	"fmt"
	"os"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor"
	"github.com/tidemark-autoscaler/tidemark/apiserver"
	"github.com/tidemark-autoscaler/tidemark/cmd/internal/version"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/leader"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/sharedstate"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/writegate"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

// assemble connects the parts, and starts none.
func assemble(o *options, registry *prometheus.Registry) (*parts, error) {
	client, err := kubernetes.NewForConfig(o.cluster)
	if err != nil {
		return nil, fmt.Errorf("--kubeconfig: %w", err)
	}
	gate := writegate.NewGate(client, o.dryRun, o.selector)
	var board *sharedstate.Board // a dry run works alone, and must not touch a real installation's
	election, guarded, err := elect(o, func(leading bool) {
		board.SetLeading(leading)
		gate.SetLeading(leading)
	})
	if err != nil {
		return nil, err
	}
	guardedClient, err := kubernetes.NewForConfig(guarded)
	if err != nil {
		return nil, fmt.Errorf("--kubeconfig: %w", err)
	}
	workers := []task{gate.Run}
	if !o.dryRun {
		board = sharedstate.New(guardedClient, o.namespace, clock.RealClock{})
		workers = append(workers, board.Run)
	}
	cluster, err := advisor.Connect(guarded)
	if err != nil {
		return nil, fmt.Errorf("--kubeconfig: %w", err)
	}
	statuses := statusqueue.New(statusqueue.DefaultBudget)

	metrics, err := provider.New(o.provider, provider.Dependencies{
		Cluster: o.cluster, Namespace: o.namespace, Dynamic: cluster.Dynamic, Gate: gate, Statuses: statuses, Board: board,
		Registerer: registry, Clock: clock.RealClock{}, DryRun: o.dryRun,
	})
	if err != nil {
		return nil, err
	}
	advice, err := advisor.New(o.advisor, advisor.Dependencies{
		Cluster: cluster, Namespace: o.namespace, Provider: metrics,
		Gate: gate, Statuses: statuses, Board: board, Registerer: registry, Clock: clock.RealClock{},
	})
	if err != nil {
		return nil, err
	}
	server, err := apiserver.New(o.server, apiserver.Dependencies{
		Cluster: apiserver.Cluster{Config: o.cluster, Kubeconfig: o.kubeconfig}, Namespace: o.namespace,
		Metrics: servedMetrics{metrics, advice}, Recommendations: advice, Histories: servedMetrics{metrics, advice},
		Namespaces: gate, Registry: registry, Series: advice.Series, Clock: clock.RealClock{},
	})
	if err != nil {
		return nil, err
	}
	klog.InfoS("Starting Tidemark", "version", version.String(), "namespace", o.namespace, "dryRun", o.dryRun)
	return &parts{
		serve:    server.Run,
		workers:  append(workers, statuses.Run, metrics.Run, advice.Run, collectSoonerOnce(advice.HasSynced)),
		election: election,
	}, nil
}

// elect returns the task that reports to setLeading, and the configuration for
// every client that writes to users' objects.
func elect(o *options, setLeading func(bool)) (task, *rest.Config, error) {
	// A dry run beside a real installation must not take its Lease.
	if o.dryRun || !o.leaderElect {
		return func(context.Context) { setLeading(!o.dryRun) }, o.cluster, nil
	}
	host, err := os.Hostname()
	if err != nil {
		return nil, nil, fmt.Errorf("naming this replica in the Lease: %w", err)
	}
	impatient := rest.CopyConfig(o.cluster)
	impatient.Timeout = leader.RequestTimeout
	leases, err := coordinationv1.NewForConfig(impatient)
	if err != nil {
		return nil, nil, fmt.Errorf("--kubeconfig: %w", err)
	}
	elector, err := leader.New(leases, o.namespace, host+"_"+string(uuid.NewUUID()), setLeading)
	if err != nil {
		return nil, nil, err
	}
	guarded := rest.CopyConfig(o.cluster)
	guarded.Wrap(elector.Guard)
	return elector.Run, guarded, nil
}
