package apiserver

import (
	"fmt"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	requestmetrics "k8s.io/apiserver/pkg/endpoints/metrics"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/component-base/metrics/legacyregistry"
	_ "k8s.io/component-base/metrics/prometheus/clientgo" // requests, work queues and leadership
	"k8s.io/klog/v2"
	freshnessmetrics "sigs.k8s.io/custom-metrics-apiserver/pkg/apiserver/metrics"
)

// serveMetrics joins Tidemark's series with those that the Kubernetes libraries
// keep in a global registry, which has the Go runtime's too.
func serveMetrics(server *genericapiserver.GenericAPIServer, own prometheus.Gatherer) error {
	requestmetrics.Register()
	if err := freshnessmetrics.RegisterMetrics(legacyregistry.Register); err != nil {
		return fmt.Errorf("registering the freshness metric: %w", err)
	}
	server.Handler.NonGoRestfulMux.Handle("/metrics", promhttp.HandlerFor(
		prometheus.Gatherers{legacyregistry.DefaultGatherer, own},
		// One bad series must not hide the rest.
		promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError, ErrorLog: klog.NewStandardLogger("ERROR")},
	))
	return nil
}
