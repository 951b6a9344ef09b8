package report

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

// The names and labels with this prefix are those of Datadog's controller, so dashboards carry over.
const controller = "wpa_controller_"

var wpaLabels = []string{
	"wpa_name", "wpa_namespace", "namespace", "resource_namespace", "resource_name", "target_name", "resource_kind", "dry_run",
}

func (r *Report) labelValues() []string {
	namespace, target := r.Meta.Namespace, r.Target
	return []string{r.Meta.Name, namespace, namespace, namespace, target.Name, target.Name, target.Kind, strconv.FormatBool(r.Unapplied.Reason != "")}
}

var families = []family{
	gauge(controller+"dry_run", "1 while decisions are not applied.", func(s series) { s.flag(s.Unapplied.Reason != "") }),
	gauge(controller+"scaling_active", "1 while the ScalingActive condition is true.", func(s series) { s.flag(s.scalingActive().holds) }),
	counter(controller+"upscale_replicas_total", "Replicas added.", func(s series) { s.add(float64(s.Totals.ReplicasUp)) }),
	counter(controller+"downscale_replicas_total", "Replicas removed.", func(s series) { s.add(float64(s.Totals.ReplicasDown)) }),
	gauge(controller+"conditions", "1 while this condition is true: able_to_scale, scaling_limited or scaling_blocked.",
		series.conditionFlags, "condition"),

	gauge(controller+"min_replicas", "The minimum in force.", onceDecided(func(s series) { s.add(float64(s.Decision.Min)) })),
	gauge(controller+"max_replicas", "The maximum in force.", onceDecided(func(s series) { s.add(float64(s.Decision.Max)) })),
	gauge(controller+"replicas_scaling_effective", "The recommended replica count.",
		onceDecided(func(s series) { s.add(float64(s.Decision.Recommended)) })),
	gauge(controller+"restricted_scaling", "1 while this reason restricts scaling: within_bounds, upscale_capping or downscale_capping.",
		onceDecided(series.restrictions), "reason"),
	gauge(controller+"transition_countdown", "Seconds left of the upscale or downscale forbidden window.",
		onceDecided(series.countdowns), "transition"),
	gauge(controller+"lifecycle_control_status", "1 while a DatadogMonitor blocks scaling.",
		onceDecided(series.lifecycle), "lifecycle_status", "monitor_name", "monitor_namespace"),

	byMetric(controller+"value", "The figure compared with the watermarks, in thousandths.", thousandthsOfValue),
	byMetric(controller+"low_watermark", "The low watermark, in thousandths.", thousandthsOfLow),
	byMetric(controller+"high_watermark", "The high watermark, in thousandths.", thousandthsOfHigh),
	byMetric(controller+"low_watermak", "The same as low_watermark.", thousandthsOfLow),
	byMetric(controller+"high_watermak", "The same as high_watermark.", thousandthsOfHigh),
	byMetric(controller+"replicas_scaling_proposal", "The replica count that a metric asks for.", proposedReplicas),

	gauge("tidemark_forecast_in_force", "1 while the forecast makes a predictive WPA's proposal, and 0 while the watermarks do.",
		onceDecided(series.forecastInForce), "state"),
	gauge("tidemark_forecast_replicas", "The replica count that the forecast asks for.", onceDecided(series.forecastReplicas)),
}

var notInLabelName = regexp.MustCompile(`^[^a-zA-Z]+|[^a-zA-Z0-9_]`)

// labelsInfo leaves out a key whose label's name is taken.
func labelsInfo(wantedKeys []string) family {
	var keys, names []string
	for _, key := range wantedKeys {
		if name := notInLabelName.ReplaceAllString(key, "_"); !slices.Contains(wpaLabels, name) && !slices.Contains(names, name) {
			keys, names = append(keys, key), append(names, name)
		}
	}
	return gauge(controller+"labels_info", "Always 1, with the WPA labels that DD_LABELS_AS_TAGS lists.", func(s series) {
		values := make([]string, len(keys))
		for i, key := range keys {
			values[i] = s.Meta.Labels[key]
		}
		s.add(1, values...)
	}, names...)
}

func onceDecided(fill func(series)) func(series) {
	return func(s series) {
		if s.decided() {
			fill(s)
		}
	}
}

func byMetric(name, help string, figure func(r *Report, metric int) (value float64, known bool)) family {
	return gauge(name, help, onceDecided(func(s series) {
		for i, metric := range s.Policy.Metrics {
			// Prometheus refuses a series that stands twice.
			repeated := slices.ContainsFunc(s.Policy.Metrics[:i], func(earlier decision.Metric) bool { return earlier.Name == metric.Name })
			if value, known := figure(s.Report, i); known && !repeated {
				s.add(value, metric.Name)
			}
		}
	}), "metric_name")
}

func thousandthsOfValue(r *Report, metric int) (float64, bool) {
	value, known := r.value(metric)
	return 1000 * value, known
}

func thousandthsOfLow(r *Report, metric int) (float64, bool) {
	return 1000 * r.Policy.Metrics[metric].Low, true
}

func thousandthsOfHigh(r *Report, metric int) (float64, bool) {
	return 1000 * r.Policy.Metrics[metric].High, true
}

func proposedReplicas(r *Report, metric int) (float64, bool) {
	return float64(r.Decision.Proposals[metric].Replicas), true
}

func (s series) conditionFlags() {
	s.flag(s.ableToScale().holds, "able_to_scale")
	if s.decided() {
		s.flag(len(s.Decision.Holds) > 0, "scaling_blocked")
		s.flag(s.Decision.Limit != nil, "scaling_limited")
	}
}

func (s series) restrictions() {
	limit := s.scalingLimited().Reason
	s.flag(limit == decision.ScaleDownLimit, "downscale_capping")
	s.flag(limit == decision.ScaleUpLimit, "upscale_capping")
	s.flag(s.Decision.Steps[0].Reason == decision.WithinWatermarks, "within_bounds")
}

func (s series) countdowns() {
	s.add(max(0, s.Decision.DownOpens.Sub(s.scraped).Seconds()), "downscale")
	s.add(max(0, s.Decision.UpOpens.Sub(s.scraped).Seconds()), "upscale")
}

func (s series) lifecycle() {
	if s.LifecycleControl {
		s.flag(slices.ContainsFunc(s.Decision.Holds, func(hold decision.Hold) bool {
			return hold.Reason == decision.DatadogMonitorNotOK || hold.Reason == decision.FailedGetDatadogMonitor
		}), "blocked", s.Meta.Name, s.Meta.Namespace)
	}
}

func (s series) forecastInForce() {
	if prediction := s.Decision.Prediction; prediction != nil {
		s.flag(prediction.InForce, string(prediction.State))
	}
}

func (s series) forecastReplicas() {
	if outlook := OutlookOf(s.Decision.Prediction); outlook != nil {
		s.add(float64(outlook.Replicas))
	}
}
