// Package telemetry exports the provider's Prometheus series. Those without the
// prefix "tidemark_" keep the Cluster Agent's names, for existing dashboards.
package telemetry

import (
	"maps"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// The outcomes of a request to Datadog.
const (
	succeeded      = "success"
	rateLimited    = "rate_limit_error"
	unprocessable  = "unprocessable_entity_error"
	rejected       = "response_error"
	otherHTTPError = "other_http_error"
	unknownError   = "unknown_error"
)

// Telemetry is a prometheus.Collector, and is safe for concurrent use.
type Telemetry struct {
	clock    clock.PassiveClock
	snapshot func() Snapshot

	requests     *prometheus.CounterVec
	requestTime  prometheus.Histogram
	apiRequests  *prometheus.CounterVec
	apiTime      *prometheus.HistogramVec
	served       servedSeries
	servedFailed servedSeries

	mutex  sync.Mutex
	limits map[datadog.API]seenLimit
}

// seenLimit is an API's latest rate limit, and the least that has remained of it since lowestAt.
type seenLimit struct {
	datadog.RateLimit
	lowest   int
	lowestAt time.Time
}

// servedSeries are looked up once, to keep hashing off the serving path.
type servedSeries struct {
	count   prometheus.Counter
	elapsed prometheus.Observer
}

// New returns a collector that calls snapshot at each scrape, so that a series
// ends with the object that it describes.
func New(clock clock.PassiveClock, snapshot func() Snapshot) *Telemetry {
	t := &Telemetry{
		clock:    clock,
		snapshot: snapshot,
		limits:   map[datadog.API]seenLimit{},
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "datadog_requests", Help: "Requests to Datadog, by outcome: success, rate_limit_error, unprocessable_entity_error, response_error, other_http_error or unknown_error."}, []string{"status"}),
		requestTime: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "external_metrics_retriever_elapsed", Help: "Seconds that each request to Datadog took."}),
		apiRequests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "external_metrics_api_requests", Help: "Requests for an external metric."}, []string{"handler", "in_error"}),
		apiTime: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "external_metrics_api_elapsed", Help: "Seconds taken to find an external metric's value."}, []string{"handler", "in_error"}),
	}
	// Each starts at 0, or rate() would miss the first failure of its kind.
	for _, status := range []string{succeeded, rateLimited, unprocessable, rejected, otherHTTPError, unknownError} {
		t.requests.WithLabelValues(status)
	}
	series := func(failed bool) servedSeries {
		labels := []string{"get", strconv.FormatBool(failed)}
		return servedSeries{t.apiRequests.WithLabelValues(labels...), t.apiTime.WithLabelValues(labels...)}
	}
	t.served, t.servedFailed = series(false), series(true)
	return t
}

// Served records one request to the external metrics API.
func (t *Telemetry) Served(failed bool, elapsed time.Duration) {
	series := t.served
	if failed {
		series = t.servedFailed
	}
	series.count.Inc()
	series.elapsed.Observe(elapsed.Seconds())
}

// Replied records one request to Datadog.
func (t *Telemetry) Replied(reply datadog.Reply, elapsed time.Duration) {
	t.requests.WithLabelValues(outcome(reply)).Inc()
	t.requestTime.Observe(elapsed.Seconds())
	if reply.RateLimit == nil {
		return
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	seen := t.limits[reply.API]
	if seen.RateLimit = *reply.RateLimit; seen.Remaining <= seen.lowest || t.clock.Since(seen.lowestAt) > max(seen.Period, time.Minute) {
		seen.lowest, seen.lowestAt = seen.Remaining, t.clock.Now()
	}
	t.limits[reply.API] = seen
}

func outcome(reply datadog.Reply) string {
	switch {
	case !reply.Fault.Failed():
		return succeeded
	case reply.StatusCode == http.StatusTooManyRequests:
		return rateLimited
	case reply.StatusCode == http.StatusUnprocessableEntity:
		return unprocessable
	case reply.StatusCode >= http.StatusMultipleChoices:
		return otherHTTPError
	case reply.Fault.Kind == store.Rejected:
		return rejected
	}
	return unknownError
}

func (t *Telemetry) collectors() []prometheus.Collector {
	return []prometheus.Collector{t.requests, t.requestTime, t.apiRequests, t.apiTime}
}

// Describe implements prometheus.Collector.
func (t *Telemetry) Describe(descriptions chan<- *prometheus.Desc) {
	for _, collector := range t.collectors() {
		collector.Describe(descriptions)
	}
	for _, g := range gauges {
		descriptions <- g
	}
}

// Collect implements prometheus.Collector.
func (t *Telemetry) Collect(metrics chan<- prometheus.Metric) {
	for _, collector := range t.collectors() {
		collector.Collect(metrics)
	}
	t.mutex.Lock()
	limits := maps.Clone(t.limits)
	t.mutex.Unlock()
	for api, seen := range limits {
		output(metrics).rateLimit(api.Endpoint(), seen.RateLimit, seen.lowest)
	}
	output(metrics).snapshot(t.snapshot(), t.clock.Now())
}
