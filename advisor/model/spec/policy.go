package spec

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Extended returns the name of the WPA that a ScalingPolicy extends, even if the rest does not decode.
func Extended(policy *unstructured.Unstructured) string {
	named, _, _ := unstructured.NestedString(policy.Object, "spec", "autoscalerRef", "name")
	return cmp.Or(named, policy.GetName())
}

// ByPrecedence orders the ScalingPolicies that name one autoscaler. Only the first, the oldest, is in force.
func ByPrecedence[Policy metav1.Object](a, b Policy) int {
	return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetName(), b.GetName()))
}
