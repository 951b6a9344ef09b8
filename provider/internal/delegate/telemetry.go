package delegate

import (
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// telemetry is labelled by delegate and never by metric, so only the operator can add series.
type telemetry struct {
	requests *prometheus.CounterVec
	duration *prometheus.HistogramVec
}

func newTelemetry(registerer prometheus.Registerer) (telemetry, error) {
	t := telemetry{
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "tidemark_delegate_requests_total", Help: "Reads of delegated metrics, by result: Success, or the reason for the failure.",
		}, []string{"delegate", "result"}),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "tidemark_delegate_request_duration_seconds", Help: "Time taken by reads of delegated metrics.",
			Buckets: prometheus.DefBuckets,
		}, []string{"delegate"}),
	}
	return t, errors.Join(registerer.Register(t.requests), registerer.Register(t.duration))
}

func (t telemetry) observe(host string, failure *apierrors.StatusError, elapsed time.Duration) {
	result := "Success"
	if failure != nil {
		result = string(failure.ErrStatus.Reason)
	}
	t.requests.WithLabelValues(host, result).Inc()
	t.duration.WithLabelValues(host).Observe(elapsed.Seconds())
}
