package externalmetrics

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

var expressionOperators = map[selection.Operator]metav1.LabelSelectorOperator{
	selection.Equals:       metav1.LabelSelectorOpIn,
	selection.DoubleEquals: metav1.LabelSelectorOpIn,
	selection.In:           metav1.LabelSelectorOpIn,
	selection.NotEquals:    metav1.LabelSelectorOpNotIn,
	selection.NotIn:        metav1.LabelSelectorOpNotIn,
	selection.Exists:       metav1.LabelSelectorOpExists,
	selection.DoesNotExist: metav1.LabelSelectorOpDoesNotExist,
}

// toLabelSelector restores the selector that an autoscaler's spec had, or nil
// for an empty one. It drops no requirement, as that would widen the query.
func toLabelSelector(selector labels.Selector) (*metav1.LabelSelector, error) {
	requirements, _ := selector.Requirements()
	if len(requirements) == 0 {
		return nil, nil
	}
	restored := &metav1.LabelSelector{}
	for _, requirement := range requirements {
		key, operator, values := requirement.Key(), requirement.Operator(), requirement.Values().List()
		_, repeated := restored.MatchLabels[key]
		if (operator == selection.Equals || operator == selection.DoubleEquals) && !repeated {
			metav1.AddLabelToSelector(restored, key, values[0])
			continue
		}
		expression, known := expressionOperators[operator]
		if !known {
			return nil, fmt.Errorf("labelSelector has %q, but tags cannot be compared as numbers; list the values, as in \"%s in (1,2)\"",
				requirement.String(), key)
		}
		restored.MatchExpressions = append(restored.MatchExpressions,
			metav1.LabelSelectorRequirement{Key: key, Operator: expression, Values: values})
	}
	return restored, nil
}
