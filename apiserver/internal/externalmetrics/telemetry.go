package externalmetrics

import (
	"errors"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// telemetry has the Cluster Agent's names and labels, for existing dashboards.
type telemetry struct {
	requests *prometheus.CounterVec
	elapsed  *prometheus.HistogramVec
}

func newTelemetry(registerer prometheus.Registerer) (telemetry, error) {
	labels := []string{"handler", "in_error"}
	t := telemetry{
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "external_metrics_api_requests", Help: "Requests for an external metric's value.",
		}, labels),
		elapsed: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "external_metrics_api_elapsed", Help: "Seconds taken to find an external metric's value.",
			// From 0.1 ms for a value in memory to 26 s for a slow first fetch.
			Buckets: prometheus.ExponentialBuckets(0.0001, 4, 10),
		}, labels),
	}
	return t, errors.Join(registerer.Register(t.requests), registerer.Register(t.elapsed))
}

func (t telemetry) observe(elapsed time.Duration, err error) {
	inError := strconv.FormatBool(err != nil)
	t.requests.WithLabelValues("get", inError).Inc()
	t.elapsed.WithLabelValues("get", inError).Observe(elapsed.Seconds())
}
