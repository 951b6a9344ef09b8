package metrics

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	metricsclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/spec"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
	"github.com/tidemark-autoscaler/tidemark/internal/stored"
)

// maxAge is three scrapes at metrics-server's slowest usual resolution.
const maxAge = 3 * time.Minute

// snapshot is one namespace's usage, by pod name.
type snapshot map[string]podUsage

type podUsage struct {
	Measured time.Time                               `json:"t"`
	Totals   map[corev1.ResourceName]stored.Quantity `json:"u"` // only what every container reported
}

// fetchUsage lists a whole namespace, so that its WPAs share one request.
func fetchUsage(ctx context.Context, client metricsclient.PodMetricsesGetter, namespace string) (snapshot, error) {
	list, err := client.PodMetricses(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("cannot list pods in metrics.k8s.io: %w; check that metrics-server is installed and available", err)
	}
	return newSnapshot(list.Items), nil
}

// newSnapshot sums each pod's containers.
func newSnapshot(pods []metricsv1beta1.PodMetrics) snapshot {
	usage := make(snapshot, len(pods))
	for _, pod := range pods {
		totals, reports := map[corev1.ResourceName]stored.Quantity{}, map[corev1.ResourceName]int{}
		for _, container := range pod.Containers {
			for name, quantity := range container.Usage {
				total := totals[name]
				total.Add(quantity)
				totals[name] = total
				reports[name]++
			}
		}
		for name, count := range reports {
			if count < len(pod.Containers) {
				delete(totals, name)
			}
		}
		usage[pod.Name] = podUsage{pod.Timestamp.Time, totals}
	}
	return usage
}

// Resource sums one of a WPA's Resource metrics over its pods.
func (s *Store) Resource(wpa *autoscalers.WPA, metric int, pods []*workload.Pod, now time.Time) decision.Sample {
	result := s.usage.Get(wpa.Namespace)
	if result.Awaited() {
		return decision.Sample{}
	}
	sample := result.Value.sum(wpa.Spec.Metrics[metric].Resource, spec.Seconds(wpa.Spec.ReadinessDelaySeconds), pods, now)
	if result.Err != nil {
		sample.Failure = result.Err.Error()
	}
	return sample
}

// sum carries the time of its oldest part. A pod's CPU is ignored for warmUp after its start.
func (s snapshot) sum(source *wpav1alpha1.ResourceMetricSource, warmUp time.Duration, pods []*workload.Pod, now time.Time) decision.Sample {
	selector := labels.Everything()
	if source.MetricSelector != nil {
		selector, _ = metav1.LabelSelectorAsSelector(source.MetricSelector) // checked by spec.Compile
	}
	var sample decision.Sample
	var total resource.Quantity
	for _, pod := range pods {
		if !selector.Matches(pod.Labels) || pod.State.Phase == corev1.PodPending || pod.State.Finished() {
			continue
		}
		usage := s[pod.Name]
		quantity, sampled := usage.Totals[source.Name]
		warm := source.Name != corev1.ResourceCPU || (pod.State.Ready && !pod.Started.Add(warmUp).After(now))
		switch {
		case sampled && warm && quantity.Sign() >= 0 && now.Sub(usage.Measured).Abs() <= maxAge:
			total.Add(quantity.Quantity)
			sample.SummedPods++
			sample.Time = decision.Earlier(sample.Time, usage.Measured)
		case pod.State.Ready && !pod.State.Terminating:
			sample.UnsampledPods++
		}
	}
	if sample.SummedPods == 0 {
		return decision.Sample{Failure: fmt.Sprintf("metrics.k8s.io has no %s sample from the last %s for any started pod of the target; "+
			"check `kubectl top pods`, metricSelector and readinessDelaySeconds", source.Name, maxAge)}
	}
	sample.HasValue, sample.Value = true, figure.Float(total)
	return sample
}
