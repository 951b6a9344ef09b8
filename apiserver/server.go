// Package apiserver is Tidemark's aggregated API server. It serves
// external.metrics.k8s.io from the provider and advisor.tidemark.dev from the
// advisor, and only reads the two.
package apiserver

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	registryrest "k8s.io/apiserver/pkg/registry/rest"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	metricsserver "sigs.k8s.io/custom-metrics-apiserver/pkg/apiserver"

	"github.com/tidemark-autoscaler/tidemark/apiserver/internal/externalmetrics"
	"github.com/tidemark-autoscaler/tidemark/apiserver/internal/histories"
	"github.com/tidemark-autoscaler/tidemark/apiserver/internal/recommendations"
)

const (
	name = "tidemark"
	// watchDrain ends open watches at shutdown, which would otherwise wait a minute for them.
	watchDrain = 2 * time.Second
)

// Cluster is the way to the Kubernetes API server.
type Cluster struct {
	Config *rest.Config
	// Kubeconfig is the file that Config came from, or "" inside a pod.
	Kubeconfig string
}

// Dependencies are what a Server reads.
type Dependencies struct {
	Cluster Cluster
	// Namespace is the home of Tidemark's Service and of its certificates.
	Namespace       string
	Metrics         externalmetrics.Source
	Recommendations recommendations.Source
	// Histories is optional. Without it, metrichistories is not served.
	Histories histories.Source
	// Namespaces is what --namespace-selector watches.
	Namespaces Cache
	// Registry is served at /metrics, beside the Kubernetes libraries' own series.
	Registry *prometheus.Registry
	// Series is optional, and is served after Registry. It suits those too many to hold at once.
	Series iter.Seq[*dto.MetricFamily]
	Clock  clock.WithTicker
}

// Server serves both API groups, health checks and metrics on one port.
type Server struct {
	generic       *genericapiserver.GenericAPIServer
	keepReachable func(context.Context)
}

// New opens the port, reads the cluster's authentication settings and obtains a
// certificate. The options must have passed Validate.
func New(options *Options, deps Dependencies) (*Server, error) {
	config, err := options.config(deps.Cluster)
	if err != nil {
		return nil, err
	}
	keepReachable, err := options.keepReachable(config.SecureServing, deps)
	if err != nil {
		return nil, err
	}
	config.AddReadyzChecks(readinessChecks(deps)...)

	values := &externalmetrics.Provider{Source: deps.Metrics}
	// With no informer factory, the library watches nothing in the cluster but
	// the ConfigMap that holds the authentication settings.
	adapter, err := (&metricsserver.Config{GenericConfig: config}).Complete(nil).New(name, nil, values)
	if err != nil {
		return nil, fmt.Errorf("installing the external metrics API: %w", err)
	}
	generic := adapter.GenericAPIServer
	externalmetrics.Advertise(generic.AggregatedDiscoveryGroupManager)
	var past registryrest.Storage
	if deps.Histories != nil {
		past = &histories.Storage{Source: deps.Histories, Authorizer: config.Authorization.Authorizer, Clock: deps.Clock}
	}
	if err := generic.InstallAPIGroup(recommendations.APIGroup(deps.Recommendations, past, deps.Clock)); err != nil {
		return nil, fmt.Errorf("installing the recommendations API: %w", err)
	}
	if err := serveMetrics(generic, deps); err != nil {
		return nil, err
	}
	return &Server{generic: generic, keepReachable: keepReachable}, nil
}

// Run serves until ctx ends, and returns once the requests under way are answered.
func (s *Server) Run(ctx context.Context) error {
	// Requests go on through the shutdown delay, so this outlives ctx.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	var keeper sync.WaitGroup
	keeper.Go(func() { s.keepReachable(serving) })
	defer keeper.Wait()
	defer stop()
	return s.generic.PrepareRun().RunWithContext(ctx)
}

// config leaves out admission, and priority and fairness: nothing is written
// here, and the cluster's API server has queued aggregated requests already.
func (o *Options) config(cluster Cluster) (*genericapiserver.Config, error) {
	config := genericapiserver.NewConfig(metricsserver.Codecs)
	config.EnableMetrics = false // serveMetrics takes the path
	config.EnableProfiling = o.profiling
	config.ShutdownDelayDuration = o.shutdownDelay
	config.ShutdownWatchTerminationGracePeriod = watchDrain
	config.BuildHandlerChainFunc = func(handler http.Handler, config *genericapiserver.Config) http.Handler {
		return withClosing(withPreview(genericapiserver.DefaultBuildHandlerChain(handler, config)), config.ShutdownInitiatedNotify())
	}
	describeAPIs(config)
	config.OpenAPIV3Config.PostProcessSpec = histories.AdvertiseValidation

	if o.serving.ServerCert.CertDirectory != "" {
		if err := o.serving.MaybeDefaultWithSelfSignedCerts("localhost", nil, nil); err != nil {
			return nil, fmt.Errorf("--cert-dir: %w", err)
		}
	}
	if err := o.serving.ApplyTo(&config.SecureServing, &config.LoopbackClientConfig); err != nil {
		if o.serving.Listener == nil {
			return nil, fmt.Errorf("--bind-address and --secure-port: %w", err)
		}
		return nil, fmt.Errorf("--tls-cert-file, or another --tls-* flag: %w", err)
	}
	if err := o.delegate(config, cluster); err != nil {
		return nil, err
	}
	if err := o.audit.ApplyTo(config); err != nil {
		return nil, fmt.Errorf("--audit-* flags: %w", err)
	}
	return config, nil
}
