package spec

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/internal/fields"
)

// Decode reads a WPA's spec from its unstructured form. After an error the
// result still names the target, so that the WPA can be shown.
func Decode(object *unstructured.Unstructured) (wpav1alpha1.Spec, error) {
	var spec wpav1alpha1.Spec
	err := decodeSpec(object, &spec)
	if err == nil {
		return spec, nil
	}
	target := func(field string) string {
		value, _, _ := unstructured.NestedString(object.Object, "spec", "scaleTargetRef", field)
		return value
	}
	return wpav1alpha1.Spec{ScaleTargetRef: wpav1alpha1.CrossVersionObjectReference{
		APIVersion: target("apiVersion"), Kind: target("kind"), Name: target("name"),
	}}, err
}

// ScalingPolicy is the spec of one.
type ScalingPolicy struct {
	policyv1alpha1.ScalingPolicySpec
	// statesStartup tells a start-up of 0s from none, which the API's type cannot.
	statesStartup bool
}

// DecodePolicy reads the spec of a ScalingPolicy, which may come from a file that no API server has checked.
func DecodePolicy(policy *unstructured.Unstructured) (written ScalingPolicy, err error) {
	_, written.statesStartup, _ = unstructured.NestedString(policy.Object, "spec", "predictive", "startup")
	err = decodeSpec(policy, &written.ScalingPolicySpec)
	return written, err
}

func decodeSpec(object *unstructured.Unstructured, into any) error {
	return fields.Field{Path: "spec", Value: object.Object["spec"]}.Decode(into)
}
