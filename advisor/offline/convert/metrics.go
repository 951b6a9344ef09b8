package convert

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
)

func (c *converter) convertMetrics() error {
	metrics := slices.DeleteFunc(slices.Clone(c.policy.Metrics), func(metric hpa.Metric) bool { return !c.hasSource(metric) })
	if len(metrics) == 0 {
		return errors.New("none of its metrics can carry over")
	}
	// One algorithm serves all of a WPA's metrics. A total says how many replicas are needed, so totals win.
	average := slices.ContainsFunc(metrics, isAveraged)
	if c.spec.Algorithm = "absolute"; average {
		c.spec.Algorithm = "average"
	}
	c.convertTolerance()
	for _, metric := range metrics {
		if isAveraged(metric) != average {
			c.note("%.253s is left out: its Value target needs algorithm: absolute, and the other metrics need average; "+
				"replace it with a total that pods share, or keep the HPA", metric.Name)
			continue
		}
		target, err := c.rawTarget(metric)
		if err != nil {
			return err
		}
		c.spec.Metrics = append(c.spec.Metrics, c.metricSpec(metric, c.band(metric, target)))
	}
	c.noteBand()
	return nil
}

// holdForMissingMetrics does as an HPA would without one of its metrics: the rest may add replicas, but remove none.
func (c *converter) holdForMissingMetrics() {
	if len(c.spec.Metrics) == len(c.policy.Metrics) || c.spec.ScaleDownLimitFactor.IsZero() {
		return
	}
	c.note("the WPA never scales down, since a metric that is left out may still need the replicas; "+
		"once each is replaced, or you can do without it, change scaleDownLimitFactor from 0 to %s", c.spec.ScaleDownLimitFactor)
	c.spec.ScaleDownLimitFactor = decimal(0, 1)
}

func isAveraged(metric hpa.Metric) bool { return metric.TargetType != autoscalingv2.ValueMetricType }

// hasSource reports whether a WPA can read the metric, and otherwise notes what to do.
func (c *converter) hasSource(metric hpa.Metric) bool {
	if metric.IsPolicy() {
		c.note("%.253s is left out: a WPA follows its ScalingPolicy without a metric; remove that policy's spec.autoscalerRef.kind when you end the dry run", metric.Name)
		return false
	}
	switch metric.Type {
	case autoscalingv2.PodsMetricSourceType:
		c.note("%.253s is left out: a WPA reads no Pods metric; add an External one that sums it over the pods in Datadog", metric.Name)
	case autoscalingv2.ObjectMetricSourceType:
		c.note("%.253s is left out: a WPA reads no Object metric; add an External one that reads it from Datadog", metric.Label())
	case autoscalingv2.ContainerResourceMetricSourceType:
		if slices.Equal(c.findPod(c.spec.ScaleTargetRef, "").Containers, []string{metric.Of}) {
			c.note("the ContainerResource metric %.253s is now the whole pod's, which has no other container; revisit it if you add one", metric.Label())
			return true
		}
		c.note("%.253s is left out: a WPA reads no ContainerResource metric; add a Resource one for the whole pod, "+
			"or an External one that sums the container's usage in Datadog", metric.Label())
	default:
		return true
	}
	return false
}

// rawTarget is in the metric's own unit, since a WPA knows no percentages.
func (c *converter) rawTarget(metric hpa.Metric) (float64, error) {
	target, name := float64(metric.Target)/1000, corev1.ResourceName(metric.Name)
	if metric.TargetType != autoscalingv2.UtilizationMetricType {
		return target, nil
	}
	pod := c.findPod(c.spec.ScaleTargetRef, name)
	request := pod.Requests[name]
	if request.Sign() <= 0 {
		example := "500m"
		if name == corev1.ResourceMemory {
			example = "512Mi"
		}
		return 0, fmt.Errorf("its Utilization target of %v%% needs the pod's %.60s request, but %s; state the whole pod's, as in --requests %.60[2]s=%[4]s",
			target, name, cmp.Or(pod.Problem, "not every container of "+pod.Origin+" has one"), example)
	}
	raw := target * float64(hpa.Milli(request)) / 1e5
	c.note("the Utilization target of %v%% for %.60s is now %s a pod, from the request of %s in %s; change the watermarks whenever that request changes",
		target, name, quantity(metric, raw, exact), &request, pod.Origin)
	return raw, nil
}

func (c *converter) metricSpec(metric hpa.Metric, band wpav1alpha1.Watermarks) wpav1alpha1.MetricSpec {
	if metric.PerPod() {
		return wpav1alpha1.MetricSpec{
			Type:     wpav1alpha1.ResourceMetricSourceType,
			Resource: &wpav1alpha1.ResourceMetricSource{Name: corev1.ResourceName(metric.Name), Watermarks: band},
		}
	}
	c.spec.TolerateZero = true // as an HPA does
	return wpav1alpha1.MetricSpec{
		Type:     wpav1alpha1.ExternalMetricSourceType,
		External: &wpav1alpha1.ExternalMetricSource{MetricName: metric.Name, MetricSelector: metric.Selector, Watermarks: band},
	}
}
