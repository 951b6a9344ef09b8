package autoscalers

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/dpa"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
)

// podAutoscaler is what is kept of a DatadogPodAutoscaler.
type podAutoscaler struct {
	metav1.ObjectMeta
	target workload.Reference
	scales bool
}

func decodePodAutoscaler(object *unstructured.Unstructured) *podAutoscaler {
	kept := &podAutoscaler{ObjectMeta: watch.Identity(object), target: workload.Reference{Namespace: object.GetNamespace()}}
	kept.target.CrossVersionObjectReference, kept.scales = dpa.Read(object)
	return kept
}

// watchPodAutoscalers has a cache for each version, and calls changed with the targets that a change concerns.
func (v *View) watchPodAutoscalers(client dynamic.Interface, changed func(workload.Reference)) {
	for _, resource := range dpa.Resources {
		cache := watch.Custom(client, resource, decodePodAutoscaler, watch.Options[*podAutoscaler]{
			Indexes: map[string]func(*podAutoscaler) []string{byTarget: func(a *podAutoscaler) []string { return []string{a.target.Key()} }},
		})
		OnEither(cache, func(a *podAutoscaler) { changed(a.target) })
		v.podAutoscalers, v.Group = append(v.podAutoscalers, cache), append(v.Group, cache)
	}
}

// podAutoscalersOn returns the names of those that scale a target. Their CRD
// converts nothing, so the version that an object was not written in shows the
// default policy, which scales. It is passive if either version says so.
func (v *View) podAutoscalersOn(target workload.Reference) []string {
	var names, passive []string
	for _, cache := range v.podAutoscalers {
		for _, found := range cache.ByIndex(target.Namespace, byTarget, target.Key()) {
			if !found.scales {
				passive = append(passive, found.Name)
			} else if found.target.Same(target) && !slices.Contains(names, found.Name) {
				names = append(names, found.Name)
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(passive, name) })
}
