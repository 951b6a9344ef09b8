package recommendations

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

const (
	wideOnly = 1
	none     = "<none>"
	unknown  = "<unknown>"
)

var columns = []metav1.TableColumnDefinition{
	{Name: "Name", Type: "string", Format: "name", Description: "A WPA's name, or hpa:NAME."},
	{Name: "Target", Type: "string", Description: "The workload that the autoscaler scales."},
	{Name: "Current", Type: "integer", Description: "The replica count in the target's spec."},
	{Name: "Ready", Type: "integer", Description: "The target's pods that are ready."},
	{Name: "Proposed", Type: "integer", Description: "The count that the metrics ask for."},
	{Name: "Recommended", Type: "integer", Description: "The count after limits and waits."},
	{Name: "Reason", Type: "string", Description: "The rule that decided."},
	{Name: "Age", Type: "string", Description: "The autoscaler's age."},
	{Name: "Metrics", Type: "string", Priority: wideOnly, Description: "Each metric's value, and its watermarks or target."},
	{Name: "Findings", Type: "string", Priority: wideOnly, Description: "Problems with the autoscaler's settings."},
	{Name: "Message", Type: "string", Priority: wideOnly, Description: "The rule that decided, in words."},
}

func (s *storage) ConvertToTable(_ context.Context, object, options runtime.Object) (*metav1.Table, error) {
	table := &metav1.Table{}
	if asked, ok := options.(*metav1.TableOptions); !ok || asked == nil || !asked.NoHeaders {
		table.ColumnDefinitions = columns
	}
	switch typed := object.(type) {
	case *v1alpha1.Recommendation:
		table.ResourceVersion = typed.ResourceVersion
		table.Rows = append(table.Rows, s.row(typed))
	case *v1alpha1.RecommendationList:
		table.ResourceVersion = typed.ResourceVersion
		for i := range typed.Items {
			table.Rows = append(table.Rows, s.row(&typed.Items[i]))
		}
	default:
		return nil, fmt.Errorf("a %T has no table form", object)
	}
	return table, nil
}

func (s *storage) row(r *v1alpha1.Recommendation) metav1.TableRow {
	deciding := v1alpha1.Step{Reason: none, Message: none}
	if len(r.Steps) > 0 {
		deciding = r.Steps[len(r.Steps)-1]
	}
	target, age := none, unknown
	if r.Target.Name != "" {
		target = r.Target.Kind + "/" + r.Target.Name
	}
	if !r.CreationTimestamp.IsZero() {
		age = duration.HumanDuration(s.clock.Since(r.CreationTimestamp.Time))
	}
	return metav1.TableRow{
		Object: runtime.RawExtension{Object: r},
		Cells: []any{
			r.Name, target,
			int64(r.Replicas.Current), int64(r.Replicas.Ready), int64(r.Replicas.Proposed), int64(r.Replicas.Recommended),
			deciding.Reason, age,
			joined(r.Metrics, describeMetric), joined(r.Findings, func(f v1alpha1.Finding) string { return f.Code }),
			deciding.Message,
		},
	}
}

func joined[T any](items []T, describe func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = describe(item)
	}
	return cmp.Or(strings.Join(parts, ", "), none)
}

// describeMetric gives, for instance, "web.latency=225 (50..100)", or for an HPA "cpu=95% (target 80%)".
func describeMetric(metric v1alpha1.Metric) string {
	value, unit, suffix := unknown, "", figure.Suffix(metric.Suffix)
	if metric.TargetType == string(autoscalingv2.UtilizationMetricType) {
		unit = "%"
	}
	if metric.Value != nil {
		value = suffix.Format(figure.Float(*metric.Value)) + unit
	}
	if metric.Target != nil {
		return fmt.Sprintf("%s=%s (target %s%s)", metric.Name, value, suffix.Exact(figure.Float(*metric.Target)), unit)
	}
	if metric.LowWatermark == nil || metric.HighWatermark == nil {
		return metric.Name + "=" + value
	}
	return fmt.Sprintf("%s=%s (%s..%s)", metric.Name, value, suffix.Exact(figure.Float(*metric.LowWatermark)), suffix.Exact(figure.Float(*metric.HighWatermark)))
}
