package history

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
)

// ParseMetric reads NAME or NAME{tag=value,…}, and takes Datadog's tag:value too.
func ParseMetric(text string) (*v1alpha1.MetricIdentifier, error) {
	if text == "" {
		return nil, nil
	}
	malformed := fmt.Errorf("cannot read the replicas metric %.200q; write NAME, NAME{tag=value,…} with each tag once, or datadogmetric@NAME", text)
	name, rest, hasFilter := strings.Cut(strings.TrimSpace(text), "{")
	filter, closed := strings.CutSuffix(rest, "}")
	metric := &v1alpha1.MetricIdentifier{Name: strings.TrimSpace(name)}
	if metric.Name == "" || hasFilter != closed {
		return nil, malformed
	}
	if filter = strings.TrimSpace(filter); filter == "" || filter == "*" {
		return metric, nil
	}
	tags := map[string]string{}
	for tag := range strings.SplitSeq(filter, ",") {
		at := strings.IndexAny(tag, "=:")
		if at < 0 {
			return nil, malformed
		}
		key, value := strings.TrimSpace(tag[:at]), strings.TrimSpace(tag[at+1:])
		if key == "" || value == "" || tags[key] != "" {
			return nil, malformed
		}
		tags[key] = value
	}
	metric.Selector = &metav1.LabelSelector{MatchLabels: tags}
	return metric, nil
}
