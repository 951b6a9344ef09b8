package closedloop

import (
	"math"
	"strconv"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

const (
	syncPeriod   = 15 * second
	policyMetric = "scalingpolicy@" + name
)

var hpas = autoscalingv2.SchemeGroupVersion.WithResource("horizontalpodautoscalers")

// hpaController plays kube-controller-manager for one HPA.
type hpaController struct {
	*world
	object  *autoscalingv2.HorizontalPodAutoscaler
	policy  hpa.Policy
	history hpa.History
}

func newHPA(namespace string, target autoscalingv2.MetricTarget, metricNames ...string) *autoscalingv2.HorizontalPodAutoscaler {
	object := &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, UID: "hpa", Generation: 1},
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: name},
			MinReplicas:    ptr.To[int32](minReplicas), MaxReplicas: maxReplicas,
		},
	}
	for _, metricName := range metricNames {
		object.Spec.Metrics = append(object.Spec.Metrics, autoscalingv2.MetricSpec{
			Type:     autoscalingv2.ExternalMetricSourceType,
			External: &autoscalingv2.ExternalMetricSource{Metric: autoscalingv2.MetricIdentifier{Name: metricName}, Target: target},
		})
	}
	return object
}

func targetFor(m metric) autoscalingv2.MetricTarget {
	quantity := resource.NewQuantity(int64(highWatermark*m.unit()), resource.DecimalSI)
	if m.Kind == podMean {
		return autoscalingv2.MetricTarget{Type: autoscalingv2.ValueMetricType, Value: quantity}
	}
	return autoscalingv2.MetricTarget{Type: autoscalingv2.AverageValueMetricType, AverageValue: quantity}
}

func (w *world) newHPAController() *hpaController {
	c := &hpaController{world: w, object: newHPA(namespace, targetFor(w.Metric), reference)}
	if w.Scaler.Open {
		c.object.Spec.Behavior = &autoscalingv2.HorizontalPodAutoscalerBehavior{ScaleDown: &autoscalingv2.HPAScalingRules{StabilizationWindowSeconds: ptr.To[int32](0)}}
	}
	if w.Scaler.Kind == keda {
		c.object.Spec.Metrics[0].External.Metric.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"scaledobject.keda.sh/name": name}}
	}
	if w.Scaler.OnCPU {
		c.object.Spec.Metrics[0] = autoscalingv2.MetricSpec{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{
			Name: corev1.ResourceCPU, Target: autoscalingv2.MetricTarget{Type: autoscalingv2.AverageValueMetricType, AverageValue: new(resource.MustParse("2"))},
		}}
	}
	if w.Scaler.Policy != "" {
		one := autoscalingv2.MetricTarget{Type: autoscalingv2.AverageValueMetricType, AverageValue: new(resource.MustParse("1"))}
		c.object.Spec.Metrics = append(c.object.Spec.Metrics, newHPA(namespace, one, policyMetric).Spec.Metrics...)
	}
	var err error
	c.policy, err = hpa.Compile(&c.object.Spec)
	must(w.t, err)
	c.publish()
	return c
}

func (c *hpaController) publish() {
	if c.Scaler.Kind != stranger {
		c.cluster.put(hpas, c.object)
	}
}

// sync makes one pass, and fills in what it read and why it decided as it did.
func (c *hpaController) sync(seen *moment) {
	replicas, existing, ready := c.deployment.counts()
	status := &c.object.Status
	status.Conditions = []autoscalingv2.HorizontalPodAutoscalerCondition{
		{Type: autoscalingv2.AbleToScale, Status: corev1.ConditionTrue, Reason: "ReadyForNewScale"},
		{Type: autoscalingv2.ScalingActive, Status: corev1.ConditionTrue, Reason: "ValidMetricFound"},
	}
	able, active := &status.Conditions[0], &status.Conditions[1]

	var sample hpa.Sample
	if c.Scaler.OnCPU {
		sample.Value = c.Load.at(c.now) / highWatermark / float64(ready)
		status.CurrentMetrics = []autoscalingv2.MetricStatus{{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricStatus{
			Name: corev1.ResourceCPU, Current: autoscalingv2.MetricValueStatus{AverageValue: new(cores(sample.Value)[corev1.ResourceCPU])},
		}}}
	} else if served, err := c.tidemark.serve(c.t.Context(), provider.Metric{Namespace: namespace, Name: reference}); err != nil {
		sample.Failure, seen.failure = err.Error(), err.Error()
		active.Status, active.Reason, active.Message = corev1.ConditionFalse, "FailedGetExternalMetric", err.Error()
		status.CurrentMetrics = []autoscalingv2.MetricStatus{{}}
	} else {
		seen.sample = &served
		quantity := resource.MustParse(strconv.FormatFloat(served.Value, 'g', -1, 64))
		sample.Value = c.overflow(quantity.MilliValue(), ready)
		status.CurrentMetrics = []autoscalingv2.MetricStatus{c.metricStatus(quantity.MilliValue(), existing)}
	}

	samples := []hpa.Sample{sample}
	if c.Scaler.Policy != "" {
		served, err := c.tidemark.serve(c.t.Context(), provider.Metric{Namespace: namespace, Name: policyMetric})
		if samples = append(samples, hpa.Sample{Value: served.Value}); err != nil {
			samples[1].Failure = err.Error()
		}
	}

	now := time.Now()
	var decided hpa.Decision
	decided, c.history = hpa.Decide(c.policy, hpa.Observation{Replicas: replicas, StatusReplicas: existing, Ready: ready, Samples: samples}, c.history, now)
	deciding := decided.Steps[len(decided.Steps)-1]
	seen.reason, seen.message = string(deciding.Reason), deciding.Message
	status.CurrentReplicas, status.DesiredReplicas = replicas, decided.Recommended
	switch {
	case decided.Recommended != replicas:
		c.deployment.scaleTo(decided.Recommended)
		c.history = c.history.Scaled(replicas, decided.Recommended, now)
		able.Reason, status.LastScaleTime = "SucceededRescale", &metav1.Time{Time: now}
	case deciding.Reason == hpa.ScaleDownStabilized:
		able.Reason = seen.reason
	}
	c.publish()
}

// overflow returns a value on which hpa.Decide does what the controller's
// integers do with these thousandths. Where Kubernetes' versions differ, it
// takes the one that goes the wrong way.
func (c *hpaController) overflow(milli int64, ready int32) float64 {
	metric := c.policy.Metrics[0]
	target, count := float64(metric.Target), float64(milli)/float64(metric.Target)
	if metric.TargetType == autoscalingv2.ValueMetricType {
		count *= float64(ready)
	} else if milli < 0 { // taken for a sum that overflowed
		return maxReplicas * maxReplicas * target / 1000
	}
	if count < 0 || count > math.MaxInt32 { // the count is negative, or wraps
		return 0
	}
	return float64(milli) / 1000
}

func (c *hpaController) metricStatus(milli int64, existing int32) autoscalingv2.MetricStatus {
	current := autoscalingv2.MetricValueStatus{Value: resource.NewMilliQuantity(milli, resource.DecimalSI)}
	if c.policy.Metrics[0].TargetType == autoscalingv2.AverageValueMetricType {
		average := int64(math.Ceil(float64(milli) / float64(max(existing, 1))))
		current = autoscalingv2.MetricValueStatus{AverageValue: resource.NewMilliQuantity(average, resource.DecimalSI)}
	}
	return autoscalingv2.MetricStatus{
		Type:     autoscalingv2.ExternalMetricSourceType,
		External: &autoscalingv2.ExternalMetricStatus{Metric: c.object.Spec.Metrics[0].External.Metric, Current: current},
	}
}
