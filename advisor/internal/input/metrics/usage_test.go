package metrics

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

func TestSample(t *testing.T) {
	now := time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	both := metricsv1beta1.ContainerMetrics{Usage: corev1.ResourceList{"cpu": resource.MustParse("50m"), "memory": resource.MustParse("1Ki")}}
	var pods []*workload.Pod
	var measured []metricsv1beta1.PodMetrics
	add := func(name string, change func(*workload.Pod, *metricsv1beta1.PodMetrics)) {
		pod := &workload.Pod{}
		pod.Name, pod.Labels = name, labels.Set{"name": name}
		// It became ready a second after it started, well within the warm-up.
		pod.Started = now.Add(-time.Hour)
		pod.State = decision.PodState{Phase: corev1.PodRunning, Ready: true, ReadyChanged: pod.Started.Add(time.Second)}
		sample := metricsv1beta1.PodMetrics{ObjectMeta: metav1.ObjectMeta{Name: name}, Timestamp: metav1.NewTime(now), Containers: []metricsv1beta1.ContainerMetrics{both, both}}
		change(pod, &sample)
		pods, measured = append(pods, pod), append(measured, sample)
	}
	add("plain", func(*workload.Pod, *metricsv1beta1.PodMetrics) {})
	add("young", func(p *workload.Pod, _ *metricsv1beta1.PodMetrics) { p.Started = now.Add(-59 * time.Second) })
	add("unready", func(p *workload.Pod, _ *metricsv1beta1.PodMetrics) { p.State.Ready = false })
	add("pending", func(p *workload.Pod, _ *metricsv1beta1.PodMetrics) { p.State.Phase = corev1.PodPending })
	add("failed", func(p *workload.Pod, _ *metricsv1beta1.PodMetrics) { p.State.Phase = corev1.PodFailed })
	add("stale", func(_ *workload.Pod, m *metricsv1beta1.PodMetrics) { m.Timestamp.Time = now.Add(-time.Hour) })
	add("partial", func(_ *workload.Pod, m *metricsv1beta1.PodMetrics) { m.Containers[1].Usage = nil })
	add("stranger", func(*workload.Pod, *metricsv1beta1.PodMetrics) {})
	usage, own := newSnapshot(measured), pods[:len(pods)-1]
	cpu := wpav1alpha1.ResourceMetricSource{Name: "cpu"}

	for _, c := range []struct {
		source            wpav1alpha1.ResourceMetricSource
		warmUp            time.Duration
		value             float64
		summed, unsampled int32
	}{
		{cpu, time.Minute, 0.1, 1, 3},
		{cpu, 0, 0.2, 2, 2},
		{wpav1alpha1.ResourceMetricSource{Name: "memory"}, time.Minute, 6144, 3, 2},
		{wpav1alpha1.ResourceMetricSource{Name: "memory", MetricSelector: metav1.SetAsLabelSelector(labels.Set{"name": "young"})}, 0, 2048, 1, 0},
	} {
		want := decision.Sample{HasValue: true, Value: c.value, Time: now, SummedPods: c.summed, UnsampledPods: c.unsampled}
		if got := usage.sum(&c.source, c.warmUp, own, now); got != want {
			t.Errorf("%+v: got %+v, want %+v", c, got, want)
		}
	}
	if got := usage.sum(&cpu, 0, own, now.Add(time.Hour)); got.HasValue || got.Failure == "" {
		t.Errorf("with every sample stale, got %+v; want a failure", got)
	}
}
