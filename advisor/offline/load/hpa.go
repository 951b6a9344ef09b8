package load

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

// No quantity lies deeper than spec.metrics[i].external.target.value.
const maxQuantityDepth = 5

// HPA reads an HPA of autoscaling/v1, v2beta1, v2beta2 or v2 as v2. It keeps
// the name, labels, annotations and spec, and neither checks the spec nor
// applies defaults: hpa.Compile does.
func HPA(object *unstructured.Unstructured) (*autoscalingv2.HorizontalPodAutoscaler, error) {
	if kind := object.GetKind(); kind != hpa.Kind {
		return nil, fmt.Errorf("kind is %.60q, not %s", kind, hpa.Kind)
	}
	decoded := &autoscalingv2.HorizontalPodAutoscaler{
		TypeMeta: metav1.TypeMeta{APIVersion: autoscalingv2.SchemeGroupVersion.String(), Kind: hpa.Kind},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: object.GetNamespace(), Name: object.GetName(), Labels: object.GetLabels(), Annotations: object.GetAnnotations(),
		},
	}
	var err error
	switch version := object.GetAPIVersion(); version {
	case "autoscaling/v2", "autoscaling/v2beta2":
		err = decodeInto(&decoded.Spec, "spec", object.Object["spec"], kubejson.Unmarshal)
	case "autoscaling/v2beta1":
		err = decodeV2beta1(decoded, object.Object["spec"])
	case "autoscaling/v1":
		err = decodeV1(decoded, object.Object["spec"])
	default:
		err = fmt.Errorf("apiVersion is %.60q; write autoscaling/v2, v2beta2, v2beta1 or v1", version)
	}
	if err != nil {
		return nil, err
	}
	return decoded, nil
}

// decodeInto goes through JSON, which refuses a number too large for its field.
func decodeInto[T any](typed *T, path string, content any, unmarshal func([]byte, any) error) error {
	if err := checkQuantities(path, content, maxQuantityDepth); err != nil {
		return err
	}
	text, err := json.Marshal(content)
	if err == nil {
		err = unmarshal(text, typed)
	}
	if err != nil {
		return fmt.Errorf("%s cannot be read: %.300s; compare it with `kubectl explain hpa.spec --recursive`", path, err.Error())
	}
	return nil
}

func checkQuantities(path string, content any, depth int) error {
	if depth == 0 {
		return nil
	}
	items, _ := content.([]any)
	for i, item := range items {
		if err := checkQuantities(fmt.Sprintf("%s[%d]", path, i), item, depth-1); err != nil {
			return err
		}
	}
	fields, _ := content.(map[string]any)
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		var err error
		switch value := fields[field]; {
		case value == nil, isOneOf(field, "selector", "metricSelector"): // a label may have any name
		case isOneOf(field, "value", "averageValue", "targetValue", "targetAverageValue", "tolerance"):
			_, err = figure.ParseQuantity(path+"."+field, fmt.Sprint(value))
		default:
			err = checkQuantities(fmt.Sprintf("%s.%.60s", path, field), value, depth-1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isOneOf ignores case, as the reading of annotations does.
func isOneOf(field string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(field, name) })
}
