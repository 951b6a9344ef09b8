package telemetry

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadogmetric"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/refresh"
)

// Snapshot is the provider's state at one scrape.
type Snapshot struct {
	Pace refresh.Stats
	// Skew is how far Datadog's clock is ahead.
	Skew time.Duration
	// Values are by query, with its variables unexpanded.
	Values         map[string]Value
	DatadogMetrics map[types.NamespacedName]datadogmetric.State
}

// Value is the state of a query that an autoscaler or DatadogMetric keeps fresh.
type Value struct {
	// Value is being served, unless Timestamp is zero.
	Value     float64
	Timestamp time.Time
	// Fresh is set when the latest refresh succeeded.
	Fresh bool
}

var gauges []*prometheus.Desc

func gauge(name, help string, labels ...string) *prometheus.Desc {
	description := prometheus.NewDesc(name, help, labels, nil)
	gauges = append(gauges, description)
	return description
}

var (
	limit        = gauge("rate_limit_queries_limit", "Requests that Datadog allows in each period.", "endpoint")
	remaining    = gauge("rate_limit_queries_remaining", "Requests left in this period, at the latest reply.", "endpoint")
	remainingMin = gauge("rate_limit_queries_remaining_min", "Fewest requests left lately.", "endpoint")
	limitPeriod  = gauge("rate_limit_queries_period", "Seconds in a period of the rate limit.", "endpoint")
	limitReset   = gauge("rate_limit_queries_reset", "Seconds until the next period, at the latest reply.", "endpoint")

	value   = gauge("external_metrics_processed_value", "Best estimate of a query's value. After a fall, HPAs are served a higher one until it has settled.", "metric")
	delay   = gauge("external_metrics_delay_seconds", "Age of the point being served for a query.", "metric")
	updated = gauge("external_metrics_updated", "1 if a query's latest refresh gave a fresh point, else 0.", "metric")
	objects = gauge("external_metrics_datadog_metrics", "1 for each DatadogMetric.", "namespace", "name", "valid", "active")

	period    = gauge("tidemark_datadog_refresh_period_seconds", "Longest refresh period in force for autoscalers.")
	liveAPI   = gauge("tidemark_datadog_api_version", "The query API that live values come from: 1 or 2.")
	allowed   = gauge("tidemark_datadog_allowed_requests_per_hour", "Rate that Tidemark allows itself.")
	projected = gauge("tidemark_datadog_projected_requests_per_hour", "Rate that refreshes take at the period in force.")
	wanted    = gauge("tidemark_datadog_wanted_requests_per_hour", "Rate that refreshes would take at the configured period.")
	queries   = gauge("tidemark_datadog_queries", "Queries being kept fresh, by use: autoscaler or adhoc.", "use")
	skew      = gauge("tidemark_datadog_clock_skew_seconds", "How far Datadog's clock is ahead of this replica's, which is allowed for.")
	apart     = gauge("tidemark_datadog_isolated_queries", "Queries that failed when sent alone, and are kept out of batches.")
)

type output chan<- prometheus.Metric

func (o output) set(description *prometheus.Desc, value float64, labels ...string) {
	o <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, labels...)
}

func (o output) rateLimit(endpoint string, stated datadog.RateLimit, lowest int) {
	o.set(limit, float64(stated.Limit), endpoint)
	o.set(remaining, float64(stated.Remaining), endpoint)
	o.set(remainingMin, float64(lowest), endpoint)
	o.set(limitPeriod, stated.Period.Seconds(), endpoint)
	o.set(limitReset, stated.Reset.Seconds(), endpoint)
}

func (o output) snapshot(s Snapshot, now time.Time) {
	hour := time.Hour.Seconds()
	o.set(period, s.Pace.Period.Seconds())
	o.set(liveAPI, float64(1+s.Pace.API))
	o.set(allowed, s.Pace.Allowed*hour)
	o.set(projected, s.Pace.Projected*hour)
	o.set(wanted, s.Pace.Wanted*hour)
	o.set(queries, float64(s.Pace.Tracked), "autoscaler")
	o.set(queries, float64(s.Pace.AdHoc), "adhoc")
	o.set(skew, s.Skew.Seconds())
	o.set(apart, float64(s.Pace.Apart))

	for query, v := range s.Values {
		var fresh float64
		if v.Fresh {
			fresh = 1
		}
		o.set(updated, fresh, query)
		if !v.Timestamp.IsZero() {
			o.set(value, v.Value, query)
			o.set(delay, now.Sub(v.Timestamp).Seconds(), query)
		}
	}
	for name, state := range s.DatadogMetrics {
		o.set(objects, 1, name.Namespace, name.Name, strconv.FormatBool(state.Valid()), strconv.FormatBool(state.Active))
	}
}
