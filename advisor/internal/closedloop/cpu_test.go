package closedloop

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	metricsclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"

	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

func cores(amount float64) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: *resource.NewMilliQuantity(int64(1000*amount), resource.DecimalSI)}
}

// witness is the pod by which Tidemark finds the cluster in Datadog.
const witness = "witness-x7k2p"

// cpuSource is the workload's CPU as an Agent reports it, in nanocores. The cluster may have no name.
func (w *world) cpuSource(cluster, pod string) fakedatadog.Series {
	source := w.agent(fakedatadog.Gauge, 0, func(at time.Duration) float64 { return 1e9 * w.Load.at(at) / highWatermark })
	source.Tags = []string{"kube_namespace:" + namespace, "kube_deployment:" + name, "pod_name:" + pod}
	if cluster != "" {
		source.Tags = append(source.Tags, "kube_cluster_name:"+cluster)
	}
	return source
}

const cpuMetric = "kubernetes.cpu.usage.total"

func (w *world) reportWorkload() {
	cpu := w.cpuSource("prod", witness)
	ready := w.agent(fakedatadog.Gauge, 0, func(at time.Duration) float64 { return float64(len(w.deployment.servingAt(at))) })
	ready.Tags = cpu.Tags
	w.datadog.SetSeries(cpuMetric, cpu)
	w.datadog.SetSeries("kubernetes_state.deployment.replicas_ready", ready)
}

// metricsServer shares the present load among the ready pods.
type metricsServer struct {
	metricsclient.PodMetricsInterface
	world *world
}

func (m metricsServer) PodMetricses(string) metricsclient.PodMetricsInterface { return m }

func (m metricsServer) List(context.Context, metav1.ListOptions) (*metricsv1beta1.PodMetricsList, error) {
	at, list := time.Since(m.world.start), &metricsv1beta1.PodMetricsList{}
	serving := m.world.deployment.servingAt(at)
	for _, p := range serving {
		list.Items = append(list.Items, metricsv1beta1.PodMetrics{
			ObjectMeta: metav1.ObjectMeta{Name: p.name()}, Timestamp: metav1.Now(),
			Containers: []metricsv1beta1.ContainerMetrics{{Usage: cores(m.world.Load.at(at) / highWatermark / float64(len(serving)))}},
		})
	}
	return list, nil
}
