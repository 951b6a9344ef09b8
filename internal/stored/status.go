package stored

import (
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// Status decodes an object's status, without the fields in ignored. A CRD's
// schema admits times that Go cannot read or write again; each costs only its
// own field. A status that does not fit T otherwise reads as none, and so is
// written afresh.
func Status[T any](object *unstructured.Unstructured, ignored ...string) T {
	fields, _ := object.Object["status"].(map[string]any)
	fields = withoutBadTimes(fields)
	for _, name := range ignored {
		delete(fields, name)
	}
	if conditions, listed := fields["conditions"].([]any); listed {
		conditions = slices.Clone(conditions)
		for i, condition := range conditions {
			if condition, isObject := condition.(map[string]any); isObject && hasBadTime(condition) {
				conditions[i] = withoutBadTimes(condition)
			}
		}
		fields["conditions"] = conditions
	}
	var status, none T
	if runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &status) != nil {
		return none
	}
	return status
}

// DatedConditions drops the conditions that have no lastTransitionTime, which
// the schema requires and meta.SetStatusCondition would not restore.
func DatedConditions(conditions []metav1.Condition) []metav1.Condition {
	return slices.DeleteFunc(conditions, func(c metav1.Condition) bool { return c.LastTransitionTime.IsZero() })
}

func withoutBadTimes(fields map[string]any) map[string]any {
	fields = maps.Clone(fields)
	maps.DeleteFunc(fields, isBadTime)
	return fields
}

func hasBadTime(fields map[string]any) bool {
	for name, value := range fields {
		if isBadTime(name, value) {
			return true
		}
	}
	return false
}

// isBadTime goes by Kubernetes' convention that the name of a time ends in "Time".
func isBadTime(name string, value any) bool {
	if !strings.HasSuffix(name, "Time") {
		return false
	}
	text, _ := value.(string)
	moment, err := time.Parse(time.RFC3339, text)
	return err != nil || !IsTime(moment)
}
