package spec

import (
	"cmp"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

// Extended returns the name of the WPA that a ScalingPolicy extends, even if the rest does not decode.
func Extended(policy *unstructured.Unstructured) string {
	named, _, _ := unstructured.NestedString(policy.Object, "spec", "autoscalerRef", "name")
	return cmp.Or(named, policy.GetName())
}

// DecodePolicy reads the spec of a ScalingPolicy that no API server need have checked.
// Its error is printable.
func DecodePolicy(policy *unstructured.Unstructured) (written policyv1alpha1.ScalingPolicySpec, err error) {
	content, _ := policy.Object["spec"].(map[string]any)
	for _, field := range []string{"capacityPerReplica", "overloadBudgetPercent"} {
		if value, _, _ := unstructured.NestedFieldNoCopy(content, "predictive", field); value != nil {
			if _, err := figure.ParseQuantity("spec.predictive."+field, fmt.Sprint(value)); err != nil {
				return written, err
			}
		}
	}
	// By way of JSON, since the converter would wrap a count of 4294967297 round to 1.
	encoded, err := json.Marshal(content)
	if err == nil {
		err = json.Unmarshal(encoded, &written)
	}
	if err != nil {
		return written, fmt.Errorf("spec cannot be read: %.200q", err.Error())
	}
	return written, nil
}

// ByPrecedence orders the ScalingPolicies that name one autoscaler. Only the first, the oldest, is in force.
func ByPrecedence[Policy metav1.Object](a, b Policy) int {
	return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetName(), b.GetName()))
}
