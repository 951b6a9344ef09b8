package load

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/internal/fields"
)

// HPA reads an HPA of autoscaling/v1, v2beta1, v2beta2 or v2 as v2. It keeps
// the name, labels, annotations and spec, and neither checks the spec nor
// applies defaults: hpa.Compile does.
func HPA(object *unstructured.Unstructured) (*autoscalingv2.HorizontalPodAutoscaler, error) {
	if kind := object.GetKind(); kind != hpa.Kind {
		return nil, fields.Errorf("kind", "is %.60q, not %s", kind, hpa.Kind)
	}
	decoded := &autoscalingv2.HorizontalPodAutoscaler{
		TypeMeta: metav1.TypeMeta{APIVersion: autoscalingv2.SchemeGroupVersion.String(), Kind: hpa.Kind},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: object.GetNamespace(), Name: object.GetName(), Labels: object.GetLabels(), Annotations: object.GetAnnotations(),
		},
	}
	var err error
	spec := fields.Field{Path: "spec", Value: object.Object["spec"]}
	switch version := object.GetAPIVersion(); version {
	case "autoscaling/v2", "autoscaling/v2beta2":
		err = spec.Decode(&decoded.Spec)
	case "autoscaling/v2beta1":
		err = decodeV2beta1(decoded, spec)
	case "autoscaling/v1":
		err = decodeV1(decoded, spec)
	default:
		err = fields.Errorf("apiVersion", "is %.60q; write autoscaling/v2, v2beta2, v2beta1 or v1", version)
	}
	if err != nil {
		return nil, err
	}
	return decoded, nil
}
