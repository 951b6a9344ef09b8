// Package fleet finds a cluster's services, and gathers what advice and replays need to know of each.
package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/dpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/spec"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/advise"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/setup"
	"github.com/tidemark-autoscaler/tidemark/provider/history"
)

// The resources that have no variable elsewhere.
var (
	ScaledObjects = schema.GroupVersionResource{Group: "keda.sh", Version: "v1alpha1", Resource: "scaledobjects"}
	StatefulSets  = appsv1.SchemeGroupVersion.WithResource("statefulsets")
)

// Selection chooses services by their autoscaler or by their workload.
type Selection struct {
	// Namespace is empty for all.
	Namespace string
	// Name is NAME, KIND:NAME or KIND/NAME, or empty for all.
	Name string
	// Labels selects among the workload's and the autoscaler's together.
	Labels labels.Selector
}

func (s Selection) names(kind, object string) bool {
	wanted, name, qualified := strings.Cut(strings.Replace(s.Name, ":", "/", 1), "/")
	if !qualified {
		wanted, name = kind, s.Name
	}
	wanted, _, _ = strings.Cut(strings.ToLower(wanted), ".")
	wanted = cmp.Or(map[string]string{"hpa": hpa.Kind, "wpa": wpav1alpha1.Kind, "so": load.ScaledObjectKind, "deploy": history.Deployment, "sts": history.StatefulSet}[wanted], wanted)
	return s.Name == "" || name == object && strings.EqualFold(strings.TrimSuffix(wanted, "s"), kind)
}

// survey is the objects of a selection's namespaces.
type survey struct {
	cluster plugin.Cluster
	Selection
	workloads map[history.Workload]*workload
	// scalers names the autoscalers of each workload.
	scalers map[history.Workload][]string
	// hpas are the names that a new one cannot have.
	hpas sets.Set[types.NamespacedName]
	// unseen are the resources that the cluster has and the user may not list.
	unseen []string
}

// List returns a service for each autoscaler, and for each Deployment that has none, by namespace and name.
// One that cannot be read has a Problem. The notes say what the user may not see.
func List(ctx context.Context, cluster plugin.Cluster, selection Selection) (services []*advise.Service, notes []string, err error) {
	s := survey{cluster: cluster, Selection: selection, workloads: map[history.Workload]*workload{}, scalers: map[history.Workload][]string{}}
	objects := map[schema.GroupVersionResource][]*unstructured.Unstructured{}
	for _, resource := range []schema.GroupVersionResource{
		setup.Deployments, StatefulSets, inspect.HPAs, wpav1alpha1.Resource, ScaledObjects, dpa.Resources[0], dpa.Resources[1], policyv1alpha1.ScalingPolicyResource,
	} {
		if objects[resource], err = s.list(ctx, resource); err != nil {
			return nil, nil, err
		}
	}
	for _, object := range slices.Concat(objects[setup.Deployments], objects[StatefulSets]) {
		s.workloads[history.Workload{Namespace: object.GetNamespace(), Kind: object.GetKind(), Name: object.GetName()}] = readWorkload(object)
	}
	for _, object := range slices.Concat(objects[dpa.Resources[0]], objects[dpa.Resources[1]]) {
		if target, scales := dpa.Read(object); scales {
			s.scales(object, history.Workload{Namespace: object.GetNamespace(), Kind: target.Kind, Name: target.Name})
		}
	}
	s.hpas = sets.New[types.NamespacedName]()
	for _, object := range objects[inspect.HPAs] {
		s.hpas.Insert(types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()})
	}
	// KEDA's own HPAs are its ScaledObjects over again.
	autoscalers := slices.Concat(slices.DeleteFunc(objects[inspect.HPAs], func(object *unstructured.Unstructured) bool {
		return slices.ContainsFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.Kind == load.ScaledObjectKind })
	}), objects[wpav1alpha1.Resource], objects[ScaledObjects])
	for _, object := range autoscalers {
		if !isDryRun(object) {
			s.scales(object, keyOf(object.GetNamespace(), load.TargetOf(object)))
		}
	}

	policies := objects[policyv1alpha1.ScalingPolicyResource]
	slices.SortFunc(policies, func(a, b *unstructured.Unstructured) int { return spec.ByPrecedence(a, b) })
	for _, object := range autoscalers {
		key := keyOf(object.GetNamespace(), load.TargetOf(object))
		both := labels.Set(object.GetLabels())
		if target := s.workloads[key]; target != nil {
			both = labels.Merge(target.labels, both)
		}
		if s.Labels.Matches(both) && (s.names(object.GetKind(), object.GetName()) || s.names(key.Kind, key.Name)) {
			services = append(services, s.autoscaled(object, key, policies))
		}
	}
	for key, target := range s.workloads {
		if key.Kind == history.Deployment && s.scalers[key] == nil && s.Labels.Matches(target.labels) && s.names(key.Kind, key.Name) {
			services = append(services, s.fixed(key, target))
		}
	}
	slices.SortStableFunc(services, func(a, b *advise.Service) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Target.Name, b.Target.Name), cmp.Compare(a.Target.Kind, b.Target.Kind))
	})
	if len(s.unseen) > 0 {
		notes = append(notes, "You may not list "+strings.Join(s.unseen, " or ")+", so they are left out.")
	}
	return services, append(notes, observe(ctx, cluster, services, s.workloads)...), nil
}

// list takes a kind that the cluster lacks for none. Only Deployments and HPAs must be seen.
func (s *survey) list(ctx context.Context, resource schema.GroupVersionResource) (objects []*unstructured.Unstructured, _ error) {
	listing := inspect.List[load.Object](ctx, s.cluster.Client.Resource(resource).Namespace(s.Namespace), metav1.ListOptions{})
	switch err := listing.Err; {
	case err == nil, apierrors.IsNotFound(err):
	case apierrors.IsForbidden(err) && resource != setup.Deployments && resource != inspect.HPAs:
		// RBAC refuses a kind whether or not it exists, and only discovery can show that it does not.
		if !s.lacks(resource) {
			s.unseen = slices.Compact(append(s.unseen, resource.Resource))
		}
	default:
		return nil, err
	}
	for _, item := range listing.Items {
		objects = append(objects, &unstructured.Unstructured{Object: item})
	}
	return objects, nil
}

func (s *survey) lacks(resource schema.GroupVersionResource) bool {
	served, err := s.cluster.Discovery.ServerResourcesForGroupVersion(resource.GroupVersion().String())
	if err != nil {
		return apierrors.IsNotFound(err)
	}
	return !slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Name == resource.Resource })
}

func (s *survey) scales(autoscaler *unstructured.Unstructured, target history.Workload) {
	s.scalers[target] = slices.Compact(append(s.scalers[target], autoscaler.GetKind()+" "+autoscaler.GetName()))
}

func isDryRun(autoscaler *unstructured.Unstructured) bool {
	dryRun, _, _ := unstructured.NestedBool(autoscaler.Object, "spec", "dryRun")
	return dryRun
}

// keyOf keeps another API group in the kind, so that it cannot pass for one of apps.
func keyOf(namespace string, target autoscalingv2.CrossVersionObjectReference) history.Workload {
	if group, _, hasGroup := strings.Cut(target.APIVersion, "/"); hasGroup && group != appsv1.GroupName {
		target.Kind += "." + group
	}
	return history.Workload{Namespace: namespace, Kind: target.Kind, Name: target.Name}
}

func (s *survey) autoscaled(object *unstructured.Unstructured, key history.Workload, policies []*unstructured.Unstructured) *advise.Service {
	var policy *unstructured.Unstructured
	if at := slices.IndexFunc(policies, func(p *unstructured.Unstructured) bool { return load.Extends(p, object) }); at >= 0 {
		policy = policies[at]
	}
	subject, err := load.Autoscaler(object, policy)
	service := newService(subject)
	switch target := s.workloads[key]; {
	case err != nil:
		service.Problem = fmt.Errorf("it cannot be replayed: %w", err)
	case isDryRun(object):
		service.Problem = errors.New("it is in a dry run, so it scales nothing; `kubectl wpa tune` can try it")
	case len(s.scalers[key]) > 1:
		service.Problem = fmt.Errorf("its target has several autoscalers, %s; keep one", strings.Join(s.scalers[key], " and "))
	case key.Kind == history.StatefulSet && slices.Contains(s.unseen, StatefulSets.Resource):
		service.Problem = errors.New("its target is a StatefulSet, which you may not list")
	case target == nil && (key.Kind == history.Deployment || key.Kind == history.StatefulSet):
		service.Problem = errors.New("its target was not found; correct spec.scaleTargetRef, or delete it")
	case target != nil && target.replicas == 0 && subject.HPAName == object.GetName():
		service.Problem = errors.New("its target has 0 replicas, which switches autoscaling off")
	}
	return service
}

func newService(subject load.Subject) *advise.Service {
	object := subject.Object
	return &advise.Service{
		Namespace: object.GetNamespace(), Target: load.TargetOf(object), Autoscaler: &advise.Reference{Kind: object.GetKind(), Name: object.GetName()},
		ManagedBy: ManagerOf(object), Subject: subject,
	}
}

// fixed stands in for the missing autoscaler with an HPA that cannot move.
func (s *survey) fixed(key history.Workload, target *workload) *advise.Service {
	service := &advise.Service{
		Namespace: key.Namespace, Target: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: key.Kind, Name: key.Name}, ManagedBy: target.managedBy,
	}
	switch {
	case target.replicas == 0:
		service.Problem = errors.New("it has 0 replicas")
	case slices.ContainsFunc(s.unseen, func(resource string) bool {
		return resource != StatefulSets.Resource && resource != policyv1alpha1.ScalingPolicyResource.Resource
	}):
		service.Problem = fmt.Errorf("it may have an autoscaler that you cannot see; ask for the right to list %s", strings.Join(s.unseen, " and "))
	case target.controlled:
		service.Problem = fmt.Errorf("it is controlled by %s, which may set its replicas and would undo an HPA's", target.managedBy)
	case s.hpas.Has(types.NamespacedName{Namespace: key.Namespace, Name: key.Name}):
		service.Problem = errors.New("it has no autoscaler, and the HPA of its name scales something else; check that HPA's spec.scaleTargetRef")
	case target.recreates:
		service.Problem = errors.New("it has no autoscaler, and its strategy Recreate suggests that its pods must not be added to")
	default:
		service.Subject, service.Problem = load.NewHPA(key.Namespace, service.Target, replay.Settings{
			Min: target.replicas, Max: target.replicas, High: 80, Down: decision.Pace{Window: hpa.DefaultDownWindow},
		})
		service.Subject.HPAName = ""
	}
	return service
}
