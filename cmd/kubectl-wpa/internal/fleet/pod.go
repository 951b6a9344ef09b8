package fleet

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tidemark-autoscaler/tidemark/advisor/offline/advise"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
)

// PodOf returns a live workload's newest ready pod, which has any injected sidecars. Where none is seen, it returns the template.
func PodOf(ctx context.Context, cluster plugin.Cluster, object *unstructured.Unstructured) load.Pod {
	w, service := readWorkload(object), &advise.Service{}
	pods := inspect.List[pod](ctx, cluster.Client.Resource(Pods).Namespace(object.GetNamespace()), metav1.ListOptions{LabelSelector: w.selector.String()})
	w.observePods(service, pods.Items)
	return service.Pod
}
