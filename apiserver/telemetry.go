package apiserver

import (
	"compress/gzip"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"sync"

	"github.com/NYTimes/gziphandler"
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	requestmetrics "k8s.io/apiserver/pkg/endpoints/metrics"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/component-base/metrics/legacyregistry"
	_ "k8s.io/component-base/metrics/prometheus/clientgo" // requests, work queues and leadership
	"k8s.io/klog/v2"
	freshnessmetrics "sigs.k8s.io/custom-metrics-apiserver/pkg/apiserver/metrics"
)

// registerFreshness lets a process hold several servers, though the registry is global.
var registerFreshness = sync.OnceValue(func() error { return freshnessmetrics.RegisterMetrics(legacyregistry.Register) })

// serveMetrics joins Tidemark's series with those that the Kubernetes libraries
// keep in a global registry, which has the Go runtime's too.
func serveMetrics(server *genericapiserver.GenericAPIServer, deps Dependencies) error {
	requestmetrics.Register()
	if err := registerFreshness(); err != nil {
		return fmt.Errorf("registering the freshness metric: %w", err)
	}
	sources := []iter.Seq[*dto.MetricFamily]{gathered(legacyregistry.DefaultGatherer), gathered(deps.Registry)}
	if deps.Series != nil {
		sources = append(sources, deps.Series)
	}
	server.Handler.NonGoRestfulMux.Handle("/metrics", expose(sources...))
	return nil
}

func gathered(registry prometheus.Gatherer) iter.Seq[*dto.MetricFamily] {
	return func(yield func(*dto.MetricFamily) bool) {
		families, err := registry.Gather()
		if err != nil { // one bad series must not hide the rest
			klog.ErrorS(err, "Some series are missing from /metrics")
		}
		slices.Values(families)(yield)
	}
}

// expose sends each family before it asks for the next, where promhttp would
// hold them all. The sources must have no name in common.
func expose(sources ...iter.Seq[*dto.MetricFamily]) http.Handler {
	return gziphandler.MustNewGzipLevelHandler(gzip.BestSpeed)(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		format := expfmt.Negotiate(request.Header)
		w.Header().Set("Content-Type", string(format))
		encoder := expfmt.NewEncoder(w, format)
		only := request.URL.Query()["name[]"]
		for _, source := range sources {
			for family := range source {
				if len(only) > 0 && !slices.Contains(only, family.GetName()) {
					continue
				}
				err := encoder.Encode(family)
				if request.Context().Err() != nil {
					return
				}
				if err != nil {
					klog.ErrorS(err, "Cannot send series", "name", family.GetName())
				}
			}
		}
	}))
}
