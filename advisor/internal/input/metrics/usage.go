// Package metrics turns metrics.k8s.io into samples of Resource metrics.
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

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
	"github.com/tidemark-autoscaler/tidemark/internal/stored"
)

// maxAge is three scrapes at metrics-server's slowest usual resolution.
const maxAge = 3 * time.Minute

// Snapshot is one namespace's usage, by pod name.
type Snapshot map[string]podUsage

type podUsage struct {
	Measured time.Time                               `json:"t"`
	Totals   map[corev1.ResourceName]stored.Quantity `json:"u"` // only what every container reported
}

// Fetch lists a whole namespace, so that its WPAs share one request.
func Fetch(ctx context.Context, client metricsclient.PodMetricsesGetter, namespace string) (Snapshot, error) {
	list, err := client.PodMetricses(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("cannot list pods in metrics.k8s.io: %w; check that metrics-server is installed and available", err)
	}
	return NewSnapshot(list.Items), nil
}

// NewSnapshot sums each pod's containers.
func NewSnapshot(pods []metricsv1beta1.PodMetrics) Snapshot {
	snapshot := make(Snapshot, len(pods))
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
		snapshot[pod.Name] = podUsage{pod.Timestamp.Time, totals}
	}
	return snapshot
}

// Query picks what to sum.
type Query struct {
	Resource corev1.ResourceName
	Selector labels.Selector // nil for every pod
	// WarmUp is how long after its start a pod's CPU is ignored.
	WarmUp time.Duration
}

// Sample sums a resource over pods. It carries the time of its oldest part.
func (s Snapshot) Sample(query Query, pods []*workload.Pod, now time.Time) decision.Sample {
	var sample decision.Sample
	var total resource.Quantity
	for _, pod := range pods {
		selected := query.Selector == nil || query.Selector.Matches(pod.Labels)
		if !selected || pod.State.Phase == corev1.PodPending || pod.State.Finished() {
			continue
		}
		usage := s[pod.Name]
		quantity, sampled := usage.Totals[query.Resource]
		warm := query.Resource != corev1.ResourceCPU || (pod.State.Ready && !pod.Started.Add(query.WarmUp).After(now))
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
			"check `kubectl top pods`, metricSelector and readinessDelaySeconds", query.Resource, maxAge)}
	}
	sample.HasValue, sample.Value = true, figure.Float(total)
	return sample
}
