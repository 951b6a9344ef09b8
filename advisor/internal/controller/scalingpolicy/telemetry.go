package scalingpolicy

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/output/report"
)

var (
	policyReplicas   = describe("policy_replicas", "The replica count that an HPA's ScalingPolicy wants at least.")
	forecastReplicas = describe("forecast_replicas", "The replica count that an HPA's forecast asks for.")
	forecastInForce  = describe("forecast_in_force", "1 while an HPA is asked for its forecast's replicas.", "state")
)

func describe(name, help string, more ...string) *prometheus.Desc {
	return prometheus.NewDesc("tidemark_hpa_"+name, help, append([]string{"hpa_namespace", "hpa_name"}, more...), nil)
}

// Describe implements prometheus.Collector.
func (c *Controller) Describe(out chan<- *prometheus.Desc) {
	out <- policyReplicas
	out <- forecastReplicas
	out <- forecastInForce
}

// Collect has series for each HPA with a policy. A follower does not repeat the leader's.
func (c *Controller) Collect(out chan<- prometheus.Metric) {
	if c.config.Gate.Following() {
		return
	}
	for _, stock := range c.view.HPAs.List("") {
		request := c.Request(stock)
		if request == nil {
			continue
		}
		add := func(desc *prometheus.Desc, value float64, more ...string) {
			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, append([]string{stock.Namespace, stock.Name}, more...)...)
		}
		add(policyReplicas, float64(request.Recommended))
		if outlook := report.OutlookOf(request.Prediction); outlook != nil {
			add(forecastReplicas, float64(outlook.Replicas))
		}
		if prediction := request.Prediction; prediction != nil {
			inForce := 0.0
			if prediction.InForce {
				inForce = 1
			}
			add(forecastInForce, inForce, string(prediction.State))
		}
	}
}
