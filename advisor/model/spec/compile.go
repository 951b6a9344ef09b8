// Package spec reads what users write in a WPA or ScalingPolicy: it checks it,
// and applies the defaults.
package spec

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/internal/fields"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

// MaxMetrics is the most metrics that one WPA may have.
const MaxMetrics = 64

const (
	algorithmAverage = "average"
	convergeHigh     = "highwatermark"
	convergeLow      = "lowwatermark"
)

// Compile checks a spec and applies its defaults.
func Compile(spec *wpav1alpha1.Spec) (decision.Policy, error) {
	policy := decision.Policy{
		Min:          ptr.Deref(spec.MinReplicas, 1),
		Max:          spec.MaxReplicas,
		Average:      spec.Algorithm == algorithmAverage,
		Tolerance:    floatOr(spec.Tolerance, 0.1),
		TolerateZero: spec.TolerateZero,
		Modulo:       max(spec.ReplicaScalingAbsoluteModulo, 1),
		Up: decision.Pace{
			LimitPercent: floatOr(spec.ScaleUpLimitFactor, 50),
			Window:       Seconds(cmp.Or(spec.UpscaleForbiddenWindowSeconds, 60)),
			Delay:        Seconds(spec.UpscaleDelayAboveWatermarkSeconds),
		},
		Down: decision.Pace{
			LimitPercent: floatOr(spec.ScaleDownLimitFactor, 20),
			Window:       Seconds(cmp.Or(spec.DownscaleForbiddenWindowSeconds, 300)),
			Delay:        Seconds(spec.DownscaleDelayBelowWatermarkSeconds),
		},
		MinAvailablePercent: spec.MinAvailableReplicaPercentage,
		CPUReported:         decision.ReportsCPU(spec.ScaleTargetRef.APIVersion, spec.ScaleTargetRef.Kind),
	}
	switch spec.ConvergeTowardsWatermark {
	case convergeHigh:
		policy.Converge = decision.TowardsHigh
	case convergeLow:
		policy.Converge = decision.TowardsLow
	}

	err := check(spec, &policy)
	if err == nil {
		policy.Metrics, err = compileMetrics(spec)
	}
	return policy, err
}

func check(spec *wpav1alpha1.Spec, policy *decision.Policy) error {
	switch {
	case spec.ScaleTargetRef.Kind == "" || spec.ScaleTargetRef.Name == "":
		return fields.Errorf("spec.scaleTargetRef", "needs both a kind and a name")
	case policy.Min < 1:
		return fields.Errorf("spec.minReplicas", "must be at least 1; for zero, use a ScalingPolicy's scaleToZero")
	case policy.Max < policy.Min:
		return fields.Errorf("spec.maxReplicas", "is %d; set it to at least minReplicas, which is %d", policy.Max, policy.Min)
	case policy.Tolerance < 0 || policy.Tolerance > 1:
		return fields.Errorf("spec.tolerance", `is %v; write a fraction from 0 to 1, such as "0.1" for 10%%`, policy.Tolerance)
	case policy.Up.LimitPercent < 0:
		return fields.Errorf("spec.scaleUpLimitFactor", "is %v; write a percentage of 0 or more", policy.Up.LimitPercent)
	case policy.Down.LimitPercent < 0 || policy.Down.LimitPercent >= 100:
		return fields.Errorf("spec.scaleDownLimitFactor", "is %v; write a percentage from 0 to under 100", policy.Down.LimitPercent)
	case len(spec.Metrics) > 0 && spec.Recommender != nil:
		return fields.Errorf("spec", "has both metrics and a recommender; remove one of them")
	case len(spec.Metrics) > MaxMetrics:
		return fields.Errorf("spec.metrics", "has %d entries; the limit is %d", len(spec.Metrics), MaxMetrics)
	}
	return nil
}

func compileMetrics(spec *wpav1alpha1.Spec) ([]decision.Metric, error) {
	if recommender := spec.Recommender; recommender != nil {
		metric := decision.Metric{Name: "recommender", Source: decision.Recommender}
		if recommender.URL == "" {
			return nil, fields.Errorf("spec.recommender", "needs a url")
		}
		if err := setBand(&metric, recommender.Watermarks); err != nil {
			return nil, fields.Errorf("spec.recommender", "%w", err)
		}
		return []decision.Metric{metric}, nil
	}
	metrics := make([]decision.Metric, len(spec.Metrics))
	for i, source := range spec.Metrics {
		var err error
		if metrics[i], err = compileMetric(source); err != nil {
			return nil, fields.Errorf(fields.Metric(i), "%w", err)
		}
	}
	return metrics, nil
}

func compileMetric(source wpav1alpha1.MetricSpec) (decision.Metric, error) {
	var metric decision.Metric
	switch source.Type {
	case wpav1alpha1.ExternalMetricSourceType:
		if source.External == nil || source.External.MetricName == "" {
			return metric, errors.New("has type External, so it needs external.metricName")
		}
		metric.Name, metric.Source = source.External.MetricName, decision.External
	case wpav1alpha1.ResourceMetricSourceType:
		if source.Resource == nil || source.Resource.Name == "" {
			return metric, errors.New("has type Resource, so it needs resource.name")
		}
		if _, err := metav1.LabelSelectorAsSelector(source.Resource.MetricSelector); err != nil {
			return metric, fmt.Errorf("has a metricSelector that cannot match pods: %w", err)
		}
		metric.Name, metric.Source = string(source.Resource.Name), decision.Resource
	default:
		return metric, fmt.Errorf("has type %.40q; a WPA supports only External and Resource", source.Type)
	}
	return metric, setBand(&metric, watermarksOf(source))
}

func setBand(metric *decision.Metric, written wpav1alpha1.Watermarks) error {
	band := Band(written)
	if band.HighWatermark == nil {
		return errors.New("needs a highWatermark, a lowWatermark or both")
	}
	metric.Low, metric.High = floatOr(band.LowWatermark, 0), floatOr(band.HighWatermark, 0)
	metric.Suffix = figure.SuffixOf(band.HighWatermark, band.LowWatermark)
	if metric.Low > metric.High {
		return fmt.Errorf("has lowWatermark %s above highWatermark %s; swap them", metric.Suffix.Exact(metric.Low), metric.Suffix.Exact(metric.High))
	}
	return nil
}

// Watermarks returns the watermarks of a compiled policy's metric, as the spec gives them.
func Watermarks(spec *wpav1alpha1.Spec, metric int) wpav1alpha1.Watermarks {
	if spec.Recommender != nil {
		return spec.Recommender.Watermarks
	}
	return watermarksOf(spec.Metrics[metric])
}

func watermarksOf(source wpav1alpha1.MetricSpec) wpav1alpha1.Watermarks {
	if source.Type == wpav1alpha1.ResourceMetricSourceType {
		return source.Resource.Watermarks
	}
	return source.External.Watermarks
}

// Band returns a copy in which a lone watermark serves as both.
func Band(written wpav1alpha1.Watermarks) wpav1alpha1.Watermarks {
	band := wpav1alpha1.Watermarks{
		HighWatermark: cmp.Or(written.HighWatermark, written.LowWatermark),
		LowWatermark:  cmp.Or(written.LowWatermark, written.HighWatermark),
	}
	return *band.DeepCopy()
}

// Seconds converts a field in seconds to a duration.
func Seconds(count int32) time.Duration { return time.Duration(count) * time.Second }

func floatOr(quantity *resource.Quantity, absent float64) float64 {
	if quantity == nil {
		return absent
	}
	return figure.Float(*quantity)
}
