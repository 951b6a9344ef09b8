package fleet

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/measure"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/advise"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/setup"
	"github.com/tidemark-autoscaler/tidemark/provider/history"
)

// The resources that describe a workload's pods.
var (
	Pods    = corev1.SchemeGroupVersion.WithResource("pods")
	Budgets = policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets")
)

// workload is what is used of a Deployment or a StatefulSet.
type workload struct {
	name      string
	labels    labels.Set
	managedBy string
	replicas  int32
	recreates bool
	// inOrder is true if pods start one by one. controlled is true if an operator writes the spec.
	inOrder, controlled bool

	selector  labels.Selector
	podLabels labels.Set
	template  load.Pod
}

// readWorkload leaves at zero what the API server would not have accepted.
func readWorkload(object *unstructured.Unstructured) *workload {
	w := &workload{name: object.GetName(), labels: object.GetLabels(), managedBy: ManagerOf(object), selector: labels.Nothing(), template: load.PodOf(object)}
	written, err := inspect.Decode[struct {
		Spec struct {
			Replicas *int32                `json:"replicas"`
			Selector *metav1.LabelSelector `json:"selector"`
			Strategy struct {
				Type string `json:"type"`
			} `json:"strategy"`
			PodManagementPolicy appsv1.PodManagementPolicyType `json:"podManagementPolicy"`
			Template            metav1.PartialObjectMetadata   `json:"template"`
		} `json:"spec"`
	}](object)
	if err != nil {
		return w
	}
	w.replicas, w.recreates, w.podLabels = ptr.Deref(written.Spec.Replicas, 1), written.Spec.Strategy.Type == "Recreate", written.Spec.Template.Labels
	w.inOrder = object.GetKind() == history.StatefulSet && written.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
	w.controlled = metav1.GetControllerOfNoCopy(object) != nil
	if selector, err := metav1.LabelSelectorAsSelector(written.Spec.Selector); err == nil {
		w.selector = selector
	}
	return w
}

// ManagerOf names what would undo a change that is made to an object in the cluster, or is "".
func ManagerOf(object *unstructured.Unstructured) string {
	decoded, err := inspect.Decode[metav1.PartialObjectMetadata](object)
	if err != nil {
		return ""
	}
	if owner := setup.OwnerOf(&decoded.ObjectMeta).Name; owner != "" || decoded.Labels["app.kubernetes.io/managed-by"] != "Helm" {
		return owner
	}
	return "Helm"
}

// Of returns the service of one live autoscaler. What the user may not see of its pods stays unknown.
func Of(ctx context.Context, cluster plugin.Cluster, subject load.Subject) *advise.Service {
	service, workloads := newService(subject), map[history.Workload]*workload{}
	key, resource := keyOf(service.Namespace, service.Target), setup.Deployments
	if key.Kind == history.StatefulSet {
		resource = StatefulSets
	}
	if object, err := cluster.Client.Resource(resource).Namespace(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{}); err == nil && object.GetKind() == key.Kind {
		workloads[key] = readWorkload(object)
		observe(ctx, cluster, []*advise.Service{service}, workloads)
	}
	return service
}

type pod struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              load.Pod `json:"spec"`
	Status            struct {
		Conditions        []corev1.PodCondition    `json:"conditions"`
		ContainerStatuses []corev1.ContainerStatus `json:"containerStatuses"`
	} `json:"status"`
}

// observe reads the pods and the disruption budgets of services that are sorted by namespace.
func observe(ctx context.Context, cluster plugin.Cluster, services []*advise.Service, workloads map[history.Workload]*workload) (notes []string) {
	var pods inspect.Listing[pod]
	var budgets inspect.Listing[policyv1.PodDisruptionBudget]
	note := func(err error, text string) {
		if err != nil && !slices.Contains(notes, text) {
			notes = append(notes, text)
		}
	}
	for i, service := range services {
		if namespace := service.Namespace; i == 0 || namespace != services[i-1].Namespace {
			pods = inspect.List[pod](ctx, cluster.Client.Resource(Pods).Namespace(namespace), metav1.ListOptions{})
			budgets = inspect.List[policyv1.PodDisruptionBudget](ctx, cluster.Client.Resource(Budgets).Namespace(namespace), metav1.ListOptions{})
			note(pods.Err, fmt.Sprintf("Pods cannot be listed in every namespace. There, start-up counts as %s, and requests are the template's.", measure.DefaultStartup))
			note(budgets.Err, "PodDisruptionBudgets cannot be listed in every namespace. There, no minimum is lowered.")
		}
		target := workloads[keyOf(service.Namespace, service.Target)]
		if service.Problem != nil {
			continue
		}
		if target == nil || budgets.Err != nil {
			service.Fewest = service.Subject.Settings().Min
		}
		if target != nil {
			target.observePods(service, pods.Items)
			for _, budget := range budgets.Items {
				if selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector); err == nil && selector.Matches(target.podLabels) {
					service.Fewest = max(service.Fewest, fewestFor(budget.Spec.MinAvailable, service.Subject.Settings().Min))
				}
			}
		}
	}
	return notes
}

// observePods goes by the newest pod's requests, since admission may add to the template's.
func (w *workload) observePods(service *advise.Service, pods []pod) {
	var newest metav1.Time
	service.Pod, service.StartsInOrder = w.template, w.inOrder
	for _, p := range pods {
		if !w.owns(&p) || !w.selector.Matches(labels.Set(p.Labels)) {
			continue
		}
		start := measure.StartOf(&corev1.Pod{ObjectMeta: p.ObjectMeta, Status: corev1.PodStatus{Conditions: p.Status.Conditions, ContainerStatuses: p.Status.ContainerStatuses}})
		if service.Starts = append(service.Starts, start); !start.Ready.IsZero() && p.CreationTimestamp.After(newest.Time) && len(p.Spec.Containers) > 0 {
			service.Pod, newest = p.Spec, p.CreationTimestamp
		}
	}
}

// owns goes by the name of the pod's ReplicaSet or StatefulSet, since a canary's labels and the start of its name may match too.
func (w *workload) owns(p *pod) bool {
	if owner := metav1.GetControllerOfNoCopy(p); owner != nil {
		return strings.TrimSuffix(owner.Name, "-"+p.Labels[appsv1.DefaultDeploymentUniqueLabelKey]) == w.name
	}
	return strings.HasPrefix(p.Name, w.name+"-")
}

// fewestFor is the least count of which a budget lets one pod be evicted, or today's minimum if there is none.
// maxUnavailable needs no count, as its percentage is rounded up.
func fewestFor(minAvailable *intstr.IntOrString, today int32) int32 {
	if minAvailable == nil {
		return 0
	}
	if minAvailable.Type == intstr.Int {
		return min(minAvailable.IntVal, math.MaxInt32-1) + 1
	}
	percent, err := intstr.GetScaledValueFromIntOrPercent(minAvailable, 100, true)
	if err != nil || percent >= 100 {
		return today
	}
	return int32(math.Ceil(100 / float64(100-percent)))
}
