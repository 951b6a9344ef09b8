package findings

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/spec"
	"github.com/tidemark-autoscaler/tidemark/internal/fields"
)

const maxDroppedFields = 8

// Review lists what a WPA has that is ignored or misread. It depends on the
// object alone, so it is worked out once, and the WPA's status shows it too.
func Review(written *wpav1alpha1.Spec, policy *decision.Policy, annotations map[string]string) []Finding {
	var found list
	if value := written.Algorithm; value != "" && value != "absolute" && value != "average" {
		found.add(MisspeltValue.Warningf("spec.algorithm", `is %.40q, which acts as "absolute"; %s`, value, either(value, "absolute", "average")))
	}
	if value := written.ConvergeTowardsWatermark; value != "" && policy.Converge == decision.NoConvergence {
		found.add(MisspeltValue.Warningf("spec.convergeTowardsWatermark", "is %.40q, which is ignored; %s", value, either(value, "highwatermark", "lowwatermark")))
	}
	found.resources(policy)
	_, ignored := spec.ReadAnnotations(annotations)
	for _, message := range ignored {
		found.add(MisspeltValue.Warningf("", "%s", message))
	}
	return found
}

func (l *list) resources(policy *decision.Policy) {
	for i, metric := range policy.Metrics {
		if metric.Source != decision.Resource {
			continue
		}
		l.add(resourceName(i, metric.Name)...)
		if raw := resourceUnits(metric.Name, metric.High, policy.Average); raw != nil {
			if !policy.Average {
				raw.example += ", with algorithm: average to compare it per pod"
			}
			l.add(PercentAsRawUnits.Warningf(fields.Metric(i), "has a high watermark of %s", raw))
		}
	}
}

func either(value, one, other string) string {
	if meant := Nearest(value, one, other); meant != "" {
		return `write "` + meant + `", in lower case`
	}
	return `write "` + one + `" or "` + other + `", in lower case`
}

func resourceName(index int, name string) []Finding {
	if name == string(corev1.ResourceCPU) || name == string(corev1.ResourceMemory) {
		return nil
	}
	return []Finding{MisspeltValue.Warningf(fields.Metric(index), `has the resource %.40q, but metrics.k8s.io reports "cpu" and "memory"; %s`,
		name, either(name, "cpu", "memory"))}
}

// DroppedFields lists spec fields that the API server dropped from a WPA, as far
// as kubectl's last-applied annotation still shows them.
func DroppedFields(annotations map[string]string) []Finding {
	var applied struct {
		Spec any `json:"spec"`
	}
	if json.Unmarshal([]byte(annotations[corev1.LastAppliedConfigAnnotation]), &applied) != nil {
		return nil
	}
	var found list
	for field := range (fields.Field{Path: "spec", Value: applied.Spec, Type: reflect.TypeFor[wpav1alpha1.Spec]()}).Walk() {
		if field.Type == nil && len(found) < maxDroppedFields {
			found.add(UnknownField.Warningf("", "%.100q is not a field of a WPA, and was dropped; %s", field.Path, Respell(field, "wpa")))
		}
	}
	return found
}

// Respell is the remedy for an unknown field. resource is as kubectl takes it.
func Respell(field fields.Field, resource string) string {
	if meant := Nearest(field.Name, slices.Sorted(maps.Keys(field.Known))...); meant != "" {
		return "write " + meant
	}
	return "remove it, or see `kubectl explain " + resource + " --recursive` for where it belongs"
}
