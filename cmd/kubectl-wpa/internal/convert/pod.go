package convert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/clientcmd"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/convert"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/fleet"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
)

// lookupTimeout is short because files are often converted far from their cluster.
const lookupTimeout = 5 * time.Second

func parseRequests(flag map[string]string) (corev1.ResourceList, error) {
	pod, err := load.PodRequesting("", flag)
	return pod.Requests(), err
}

type podFinder struct {
	stated    corev1.ResourceList
	documents []load.Document
	connect   func() (plugin.Cluster, error)
	// unreachable spares each further HPA the wait for a cluster that does not answer.
	unreachable bool
}

func (f *podFinder) find(ctx context.Context, namespace string, target wpav1alpha1.CrossVersionObjectReference, name corev1.ResourceName) convert.Pod {
	if _, stated := f.stated[name]; stated {
		return convert.Pod{Requests: f.stated, Origin: "--requests"}
	}
	workload := fmt.Sprintf("%.63s %.253s", target.Kind, target.Name)
	var found []*unstructured.Unstructured
	for _, document := range f.documents {
		object := document.Object
		// kubectl puts an object without a namespace wherever the others go.
		together := object.GetNamespace() == namespace || object.GetNamespace() == "" || namespace == ""
		if together && strings.EqualFold(object.GetKind(), target.Kind) && object.GetName() == target.Name {
			found = append(found, object)
		}
	}
	if len(found) > 1 { // such as a base and its overlay; too large a request would leave too few replicas
		return convert.Pod{Problem: fmt.Sprintf("%s is in the input %d times", workload, len(found))}
	}
	template, running, err := f.lookUp(ctx, namespace, target)
	switch {
	case len(found) == 1:
		written := load.PodOf(found[0])
		whole := written.WithInjected(template, running)
		if len(whole.Names()) > len(written.Names()) {
			workload += " with the sidecars of its running pods"
		}
		return podOf(whole, workload)
	case err != nil:
		return convert.Pod{Problem: fmt.Sprintf("%s is not in the input, and %s", workload, err)}
	}
	return podOf(running, "the cluster's "+workload)
}

// lookUp returns a live workload's template, and one of its pods, or the template again if none runs.
func (f *podFinder) lookUp(ctx context.Context, namespace string, target wpav1alpha1.CrossVersionObjectReference) (template, running load.Pod, _ error) {
	cluster, err := f.connect()
	// Without a kubeconfig, client-go falls back on a local port that is nobody's cluster.
	if err != nil || f.unreachable || cluster.Config.Host == clientcmd.ClusterDefaults.Server {
		return template, running, errors.New("no cluster is at hand")
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	kinds, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(target.APIVersion, target.Kind))
	object, err := cluster.Client.Resource(kinds).Namespace(cmp.Or(namespace, cluster.Namespace)).Get(ctx, target.Name, metav1.GetOptions{})
	if err != nil {
		f.unreachable = ctx.Err() != nil
		return template, running, fmt.Errorf("the cluster says: %.300s", err.Error())
	}
	return load.PodOf(object), fleet.PodOf(ctx, cluster, object), nil
}

func podOf(spec load.Pod, origin string) convert.Pod {
	pod := convert.Pod{Containers: spec.Names(), Requests: spec.Requests(), Origin: origin}
	if len(pod.Containers) == 0 {
		pod.Problem = origin + " has no spec.template with containers"
	}
	return pod
}
