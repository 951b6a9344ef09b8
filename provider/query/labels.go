package query

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// CheckLabels refuses a selector that Datadog would take but Kubernetes would
// not. text is the query that it makes with the metric's name.
func CheckLabels(name string, selector *metav1.LabelSelector, text string) error {
	if _, err := metav1.LabelSelectorAsSelector(selector); err != nil {
		return fmt.Errorf("the selector of metric %q is not made of legal Kubernetes labels, so an autoscaler cannot request it; use a DatadogMetric with the query %s", name, text)
	}
	return nil
}
