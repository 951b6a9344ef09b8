package recommender

import (
	"errors"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const clientLabel = "client"

// telemetry has the names and labels of Datadog's controller, for existing dashboards.
type telemetry struct {
	requests, failures *prometheus.CounterVec
	duration           *prometheus.HistogramVec
	inFlight           *prometheus.GaugeVec
}

func newTelemetry(registerer prometheus.Registerer) (telemetry, error) {
	byClient, byReply := []string{clientLabel}, []string{clientLabel, "method", "code"}
	t := telemetry{
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "http_client_requests_total", Help: "Calls to recommenders that got a reply.",
		}, byReply),
		failures: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "http_client_requests_errors_total", Help: "Calls to recommenders that got no reply.",
		}, byClient),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "http_client_request_duration_seconds", Help: "Time until a recommender's reply began.",
			Buckets: prometheus.DefBuckets,
		}, byReply),
		inFlight: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "http_client_requests_inflight", Help: "Calls to recommenders that await a reply.",
		}, byClient),
	}
	return t, errors.Join(registerer.Register(t.requests), registerer.Register(t.failures),
		registerer.Register(t.duration), registerer.Register(t.inFlight))
}

// instrument labels calls with the allow-list's entry and not the WPA's URL, so
// that only the operator can add series.
func (t telemetry) instrument(entry endpoint, next http.RoundTripper) promhttp.RoundTripperFunc {
	client := prometheus.Labels{clientLabel: entry.shown}
	failures := t.failures.With(client)
	next = promhttp.InstrumentRoundTripperDuration(t.duration.MustCurryWith(client), next)
	next = promhttp.InstrumentRoundTripperCounter(t.requests.MustCurryWith(client), next)
	next = promhttp.InstrumentRoundTripperInFlight(t.inFlight.With(client), next)
	return func(request *http.Request) (*http.Response, error) {
		response, err := next.RoundTrip(request)
		if err != nil {
			failures.Inc()
		}
		return response, err
	}
}
