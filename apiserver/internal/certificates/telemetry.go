package certificates

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"
)

type telemetry struct {
	expiry     prometheus.Gauge
	trusted    *prometheus.GaugeVec
	overwrites *prometheus.CounterVec
}

func newTelemetry(registerer prometheus.Registerer) (telemetry, error) {
	t := telemetry{
		expiry: prometheus.NewGauge(prometheus.GaugeOpts{
			Name: "tidemark_serving_certificate_expiry_timestamp_seconds",
			Help: "When the certificate that this replica serves expires.",
		}),
		trusted: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "tidemark_apiservice_trusts_certificate",
			Help: "1 while an APIService that points at Tidemark accepts this replica's certificate.",
		}, []string{"apiservice"}),
		overwrites: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "tidemark_apiservice_ca_bundle_overwrites_total",
			Help: "Changes of caBundle by another program, such as KEDA's operator without --enable-apiservice-patching=false.",
		}, []string{"apiservice"}),
	}
	return t, errors.Join(registerer.Register(t.expiry), registerer.Register(t.trusted), registerer.Register(t.overwrites))
}
