package spec

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
)

// Extended returns the autoscaler that a ScalingPolicy extends, even if the rest does not decode.
func Extended(policy *unstructured.Unstructured) autoscaler.Ref {
	ref := autoscaler.KindWPA.Ref(policy)
	named, _, _ := unstructured.NestedString(policy.Object, "spec", "autoscalerRef", "name")
	if kind, _, _ := unstructured.NestedString(policy.Object, "spec", "autoscalerRef", "kind"); kind == "HorizontalPodAutoscaler" {
		ref.Kind = autoscaler.KindHPA
	}
	ref.Name = cmp.Or(named, ref.Name)
	return ref
}

// ByPrecedence orders the ScalingPolicies that name one autoscaler. Only the first, the oldest, is in force.
func ByPrecedence[Policy metav1.Object](a, b Policy) int {
	return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetName(), b.GetName()))
}
