// Package dpa reads as much of Datadog's DatadogPodAutoscaler as tells whether
// it competes for a target.
package dpa

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
)

// Kind is in the same API group as WPAs.
const Kind = "DatadogPodAutoscaler"

// Resources are the kind's versions. A cluster may serve either, both or neither.
var Resources = []schema.GroupVersionResource{
	{Group: wpav1alpha1.GroupVersion.Group, Version: "v1alpha1", Resource: "datadogpodautoscalers"},
	{Group: wpav1alpha1.GroupVersion.Group, Version: "v1alpha2", Resource: "datadogpodautoscalers"},
}

// Is reports whether an object is of this kind, in any version.
func Is(object *unstructured.Unstructured) bool {
	return object.GroupVersionKind().GroupKind() == wpav1alpha1.GroupVersion.WithKind(Kind).GroupKind()
}

// Read returns an object's target, and whether it may set that target's
// replicas. One that previews, or only resizes pods, does not.
func Read(object *unstructured.Unstructured) (target wpav1alpha1.CrossVersionObjectReference, scales bool) {
	field := func(path ...string) string {
		text, _, _ := unstructured.NestedString(object.Object, append([]string{"spec"}, path...)...)
		return text
	}
	bothDisabled := func(policy, up, down string) bool {
		return field(policy, up, "strategy") == "Disabled" && field(policy, down, "strategy") == "Disabled"
	}
	// v1alpha1 has policy, and v1alpha2 applyPolicy.
	passive := field("policy", "applyMode") == "None" || bothDisabled("policy", "upscale", "downscale") ||
		field("applyPolicy", "mode") == "Preview" || bothDisabled("applyPolicy", "scaleUp", "scaleDown")
	return wpav1alpha1.CrossVersionObjectReference{
		APIVersion: field("targetRef", "apiVersion"), Kind: field("targetRef", "kind"), Name: field("targetRef", "name"),
	}, !passive
}
