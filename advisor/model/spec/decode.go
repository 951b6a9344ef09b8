package spec

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

// Decode reads a WPA's spec from its unstructured form. After an error the
// result still names the target, so that the WPA can be shown.
func Decode(object *unstructured.Unstructured) (wpav1alpha1.Spec, error) {
	var spec wpav1alpha1.Spec
	content, _ := object.Object["spec"].(map[string]any)
	err := cmp.Or(checkCounts(content), checkQuantities("spec", content))
	if err == nil {
		if err = runtime.DefaultUnstructuredConverter.FromUnstructured(content, &spec); err == nil {
			return spec, nil
		}
		err = fmt.Errorf("spec cannot be read: %w; compare it with `kubectl explain wpa.spec`", nameField(content, err))
	}
	target := func(field string) string {
		value, _, _ := unstructured.NestedString(content, "scaleTargetRef", field)
		return value
	}
	return wpav1alpha1.Spec{ScaleTargetRef: wpav1alpha1.CrossVersionObjectReference{
		APIVersion: target("apiVersion"), Kind: target("kind"), Name: target("name"),
	}}, err
}

// nameField improves on the converter's error for a wrong type, which names no field.
func nameField(content map[string]any, err error) error {
	encoded, _ := json.Marshal(content) // without it, err stands
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](kubejson.Unmarshal(encoded, new(wpav1alpha1.Spec))); ok {
		return fmt.Errorf("spec.%.100s takes %s, not %.40s", wrong.Field, wrong.Type, wrong.Value)
	}
	return err
}

// checkCounts refuses what the API server may store and the converter would
// wrap round: a maxReplicas of 4294967297 would become 1.
func checkCounts(content map[string]any) error {
	for _, field := range slices.Sorted(maps.Keys(content)) {
		if count, isWhole := content[field].(int64); isWhole && count != int64(int32(count)) && !strings.HasSuffix(field, "LimitFactor") {
			return fmt.Errorf("spec.%.60s is %d; write a number of at most %d", field, count, math.MaxInt32)
		}
	}
	return nil
}

func checkQuantities(path string, content map[string]any) error {
	for _, field := range []string{"tolerance", "scaleUpLimitFactor", "scaleDownLimitFactor", "highWatermark", "lowWatermark"} {
		if value, set := content[field]; set && value != nil {
			if _, err := figure.ParseQuantity(path+"."+field, fmt.Sprint(value)); err != nil {
				return err
			}
		}
	}
	for _, field := range []string{"external", "resource", "recommender"} {
		if nested, set := content[field].(map[string]any); set {
			if err := checkQuantities(path+"."+field, nested); err != nil {
				return err
			}
		}
	}
	metrics, _ := content["metrics"].([]any)
	for i, metric := range metrics {
		nested, _ := metric.(map[string]any)
		if err := checkQuantities(fmt.Sprintf("%s.metrics[%d]", path, i), nested); err != nil {
			return err
		}
	}
	return nil
}
