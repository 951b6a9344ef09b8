package convert

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/clientcmd"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/convert"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

// lookupTimeout is short because files are often converted far from their cluster.
const lookupTimeout = 5 * time.Second

func parseRequest(text string) (request resource.Quantity, valid bool) {
	request, valid = figure.ParseQuantity(text)
	return request, valid && request.Sign() >= 0
}

func parseRequests(flag map[string]string) (corev1.ResourceList, error) {
	requests := corev1.ResourceList{}
	for name, text := range flag {
		request, valid := parseRequest(text)
		if !valid || request.IsZero() || (name != string(corev1.ResourceCPU) && name != string(corev1.ResourceMemory)) {
			return nil, fmt.Errorf("--requests has %.60q; write cpu or memory with a quantity above 0, such as cpu=500m,memory=1Gi", name+"="+text)
		}
		requests[corev1.ResourceName(name)] = request
	}
	return requests, nil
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
	switch {
	case len(found) == 1:
		return podOf(found[0], workload)
	case len(found) > 1: // such as a base and its overlay; too large a request would leave too few replicas
		return convert.Pod{Problem: fmt.Sprintf("%s is in the input %d times", workload, len(found))}
	}
	cluster, err := f.connect()
	// Without a kubeconfig, client-go falls back on a local port that is nobody's cluster.
	if err != nil || f.unreachable || cluster.Config.Host == clientcmd.ClusterDefaults.Server {
		return convert.Pod{Problem: workload + " is not in the input, and no cluster is at hand"}
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	kinds, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(target.APIVersion, target.Kind))
	object, err := cluster.Client.Resource(kinds).Namespace(cmp.Or(namespace, cluster.Namespace)).Get(ctx, target.Name, metav1.GetOptions{})
	if err != nil {
		f.unreachable = ctx.Err() != nil
		return convert.Pod{Problem: fmt.Sprintf("%s is not in the input, and the cluster says: %.300s", workload, err.Error())}
	}
	return podOf(object, "the cluster's "+workload)
}

// podOf adds up requests as the HPA's controller does: the pod's own, or else
// those of its containers and sidecars, which must all have one.
func podOf(workload *unstructured.Unstructured, origin string) convert.Pod {
	field, _, _ := unstructured.NestedFieldNoCopy(workload.Object, "spec", "template", "spec")
	spec, _ := field.(map[string]any)
	var containers []map[string]any
	pod := convert.Pod{Requests: corev1.ResourceList{}, Origin: origin}
	for _, list := range []string{"containers", "initContainers"} {
		items, _ := spec[list].([]any)
		for _, item := range items {
			if container, _ := item.(map[string]any); list == "containers" || container["restartPolicy"] == string(corev1.ContainerRestartPolicyAlways) {
				containers, pod.Containers = append(containers, container), append(pod.Containers, fmt.Sprint(container["name"]))
			}
		}
	}
	if len(containers) == 0 {
		pod.Problem = origin + " has no spec.template with containers"
	}
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		if own, set := requestOf(spec, name, "requests"); set {
			pod.Requests[name] = own
		} else if sum, complete := sumRequests(containers, name); complete {
			pod.Requests[name] = sum
		}
	}
	return pod
}

func sumRequests(containers []map[string]any, name corev1.ResourceName) (sum resource.Quantity, complete bool) {
	for _, container := range containers {
		request, set := requestOf(container, name, "requests", "limits") // a pod's request defaults to its limit
		if !set {
			return sum, false
		}
		sum.Add(request)
	}
	return sum, true
}

// requestOf reads the first of the sections that names the resource.
func requestOf(owner map[string]any, name corev1.ResourceName, sections ...string) (resource.Quantity, bool) {
	for _, section := range sections {
		if value, found, _ := unstructured.NestedFieldNoCopy(owner, "resources", section, string(name)); found {
			return parseRequest(fmt.Sprint(value))
		}
	}
	return resource.Quantity{}, false
}
