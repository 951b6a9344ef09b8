package lint

import (
	"cmp"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/internal/fields"
)

var (
	sourceFields = []string{"containerResource", "external", "object", "pods", "resource"}
	sourceTypes  = []string{"ContainerResource", "External", "Object", "Pods", "Resource"}
	targetTypes  = []string{string(autoscalingv2.AverageValueMetricType), string(autoscalingv2.UtilizationMetricType), string(autoscalingv2.ValueMetricType)}
)

// checkHPAMetrics has the API server's rules that hpa.Compile, which models the
// controller, has no need of.
func (o *object) checkHPAMetrics() {
	written, _, _ := unstructured.NestedFieldNoCopy(o.Object.Object, "spec", "metrics")
	metrics, _ := written.([]any)
	for i, item := range metrics {
		path := fields.Metric(i)
		metric, _ := item.(map[string]any)
		sourceType, _ := metric["type"].(string)
		if len(o.found) >= maxRefusals || o.refusedWithin(path) || !o.checkEnum(path.Child("type"), sourceType, sourceTypes) {
			continue
		}
		own := sourceFields[slices.Index(sourceTypes, sourceType)]
		for _, other := range sourceFields {
			if other != own && metric[other] != nil && metric[own] != nil {
				o.refuse(path.Child(other), "does not go with type %s; make it an item of its own", sourceType)
			}
		}
		source, _ := metric[own].(map[string]any)
		target, _ := source["target"].(map[string]any)
		if target == nil || o.Object.GetAPIVersion() == "autoscaling/v2beta1" {
			continue
		}
		path = path.Child(own).Child("target")
		targetType, _ := target["type"].(string)
		o.checkEnum(path.Child("type"), targetType, targetTypes)
		alternative := map[string]string{"external": "value", "resource": "averageUtilization", "containerResource": "averageUtilization"}[own]
		if target["averageValue"] != nil && alternative != "" && target[alternative] != nil {
			o.refuse(path, "has both averageValue and %s; remove one", alternative)
		}
	}
}

func (o *object) checkEnum(path fields.Path, text string, allowed []string) bool {
	if slices.Contains(allowed, text) {
		return true
	}
	remedy := cmp.Or(findings.Nearest(text, allowed...), "one of "+strings.Join(allowed, ", "))
	o.add(findings.MisspeltValue.Errorf(path, "is %.40q, which the API server refuses; write %s", text, remedy))
	return false
}
