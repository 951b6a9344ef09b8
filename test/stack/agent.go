package stack

import (
	"context"
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

// ReportPods stands in for Datadog's Agent in a cluster of that name, until ctx ends. Each running pod
// appears in Datadog as an idle one of no workload, so that tests can still say what workloads use.
func (s *Stack) ReportPods(ctx context.Context, clusterName string) error {
	pods := coreinformers.NewFilteredPodInformer(s.Kube, metav1.NamespaceAll, 0, nil, func(o *metav1.ListOptions) { o.FieldSelector = "status.phase=Running" })
	_, err := pods.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(object any) {
		// The stand-in reads a bucket at its start, and the pod belongs in the one that is open.
		pod, since := object.(*corev1.Pod), time.Now().Add(-5*time.Minute)
		s.Datadog.AddSeries("kubernetes.cpu.usage.total", fakedatadog.Series{
			Tags: []string{"kube_cluster_name:" + clusterName, "kube_namespace:" + pod.Namespace, "pod_name:" + pod.Name},
			Value: func(at time.Time) float64 {
				if at.Before(since) {
					return math.NaN()
				}
				return 0
			},
		})
	}})
	go pods.RunWithContext(ctx)
	return err
}
