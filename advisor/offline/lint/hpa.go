package lint

import (
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var (
	sourceFields = []string{"containerResource", "external", "object", "pods", "resource"}
	sourceTypes  = []string{"ContainerResource", "External", "Object", "Pods", "Resource"}
	targetTypes  = []string{string(autoscalingv2.AverageValueMetricType), string(autoscalingv2.UtilizationMetricType), string(autoscalingv2.ValueMetricType)}
)

// checkHPAMetrics has the API server's rules that hpa.Compile, which models the
// controller, has no need of.
func (c *checker) checkHPAMetrics(object *unstructured.Unstructured) {
	written, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "metrics")
	metrics, _ := written.([]any)
	for i, item := range metrics {
		path := fmt.Sprintf("spec.metrics[%d]", i)
		metric, _ := item.(map[string]any)
		sourceType, _ := metric["type"].(string)
		if c.full() || c.isMistyped(path) || !c.checkEnum(path+".type", sourceType, sourceTypes) {
			continue
		}
		own := sourceFields[slices.Index(sourceTypes, sourceType)]
		for _, other := range sourceFields {
			if other != own && metric[other] != nil && metric[own] != nil {
				c.refuse(path+"."+other, "does not go with type %s; make it an item of its own", sourceType)
			}
		}
		source, _ := metric[own].(map[string]any)
		target, _ := source["target"].(map[string]any)
		if target == nil || object.GetAPIVersion() == "autoscaling/v2beta1" {
			continue
		}
		path += "." + own + ".target"
		targetType, _ := target["type"].(string)
		c.checkEnum(path+".type", targetType, targetTypes)
		rival := map[string]string{"external": "value", "resource": "averageUtilization", "containerResource": "averageUtilization"}[own]
		if target["averageValue"] != nil && rival != "" && target[rival] != nil {
			c.refuse(path, "has both averageValue and %s; remove one", rival)
		}
	}
}
