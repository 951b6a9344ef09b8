package bench

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor"
	"github.com/tidemark-autoscaler/tidemark/apiserver"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/writegate"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
	"github.com/tidemark-autoscaler/tidemark/provider"
	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
	"github.com/tidemark-autoscaler/tidemark/test/fleet"
	"github.com/tidemark-autoscaler/tidemark/test/process"
	"github.com/tidemark-autoscaler/tidemark/test/stack"
)

// switchable is the provider, or a constant in its place.
type switchable struct {
	*provider.Provider
	constant atomic.Bool
}

func (s *switchable) Get(ctx context.Context, metric provider.Metric) (provider.Sample, error) {
	if s.constant.Load() {
		return provider.Sample{Value: 75.5, Timestamp: time.Unix(1e9, 0)}, nil
	}
	return s.Provider.Get(ctx, metric)
}

// serveInProcess runs Tidemark's server and provider here, since the program
// has no way to serve a constant. The cluster still checks every caller.
func serveInProcess(b *testing.B, cluster *stack.Stack, queries int, refresh time.Duration) (*switchable, *rest.Config) {
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	group, err := process.NewGroup()
	must(b, err)
	b.Cleanup(func() { must(b, group.Close()) })
	port, err := group.ReservePort()
	must(b, err)

	var groups cliflag.NamedFlagSets
	var flags pflag.FlagSet
	serving, polling := apiserver.NewOptions(), provider.NewOptions()
	serving.AddFlags(&groups)
	polling.AddFlags(&flags)
	for _, set := range groups.FlagSets {
		flags.AddFlagSet(set)
	}
	must(b, flags.Parse([]string{
		"--bind-address=127.0.0.1", fmt.Sprint("--secure-port=", port), "--cert-dir=" + group.Path("."),
		"--datadog-url=" + cluster.DatadogURL, fmt.Sprint("--refresh-period=", refresh),
	}))
	must(b, polling.Complete(func(name string) (string, bool) {
		key, set := map[string]string{"DD_API_KEY": fakedatadog.APIKey, "DD_APP_KEY": fakedatadog.AppKey}[name]
		return key, set
	}))

	registry, gate := prometheus.NewRegistry(), writegate.NewGate(cluster.Kube, false, labels.Everything())
	metrics, err := provider.New(polling, provider.Dependencies{
		Dynamic: cluster.Dynamic, Gate: gate, Statuses: statusqueue.New(statusqueue.DefaultBudget), Registerer: registry, Clock: clock.RealClock{},
	})
	must(b, err)
	for member := range fleet.Member(queries) {
		selector, err := metav1.ParseToLabelSelector(member.Selector())
		must(b, err)
		metrics.Track(autoscaler.Ref{Kind: autoscaler.KindHPA, Namespace: member.Namespace(), Name: member.Name()},
			provider.Needs{Metrics: []provider.Metric{{Namespace: member.Namespace(), Name: member.Metric(), Selector: selector}}})
	}

	kubeconfig, err := cluster.ServiceAccountKubeconfig(b.Context(), stack.Namespace, stack.ServiceAccount)
	must(b, err)
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	must(b, err)
	source := &switchable{Provider: metrics}
	server, err := apiserver.New(serving, apiserver.Dependencies{
		Cluster: apiserver.Cluster{Config: config, Kubeconfig: kubeconfig}, Namespace: stack.Namespace,
		Metrics: source, Recommendations: noAdvice{}, Namespaces: gate, Registry: registry, Clock: clock.RealClock{},
	})
	must(b, err)

	var running sync.WaitGroup
	b.Cleanup(running.Wait)
	running.Go(func() { metrics.Run(b.Context()) })
	running.Go(func() {
		if err := server.Run(b.Context()); err != nil {
			b.Error(err)
		}
	})
	cache.WaitForCacheSync(b.Context().Done(), metrics.HasSynced)
	authority, err := os.ReadFile(filepath.Join(group.Path("."), "apiserver.crt"))
	must(b, err)
	return source, &rest.Config{Host: fmt.Sprint("https://127.0.0.1:", port), TLSClientConfig: rest.TLSClientConfig{CAData: authority}}
}

// noAdvice stands where the advisor would. Nothing here asks for a recommendation.
type noAdvice struct{ *advisor.Advisor }

func (noAdvice) HasSynced() bool { return true }
