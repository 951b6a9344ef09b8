package findings

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/tidemark-autoscaler/tidemark/internal/fields"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

// TriggerQuery lists the problems of a query that KEDA sends to Datadog itself, so
// Tidemark's limits and maxAge do not apply. joinsSeries is set by a queryAggregator.
func TriggerQuery(field fields.Path, tree *query.Node, joinsSeries bool) []Finding {
	var found list
	if found.pasted(field, tree) {
		return found
	}
	found.spelling(field, tree)
	found.doubted(field, tree)
	found.countWithoutRollup(field, Source{Summary: query.Summary{Tree: tree}})
	if tag := tree.OpenGroup(); tag != "" && !joinsSeries {
		found.add(SeveralSeries.Warningf(field, "gives a series for each %.200s, and KEDA refuses more than one; remove its by clause, or set queryAggregator", tag))
	}
	return found
}

// TriggerTarget lists what keeps the target of a ScaledObject's trigger from working with its query.
func TriggerTarget(field fields.Path, s Source, target Target, targetType autoscalingv2.MetricTargetType) []Finding {
	var found list
	if targetType == autoscalingv2.AverageValueMetricType {
		found.averagedTwice(field, s, target, "its metricType, which is AverageValue by default,", "metricType: Value")
	} else if total := s.total(target); total != "" && targetType == autoscalingv2.ValueMetricType {
		found.add(MetricCannotMove.Warningf(field, "is %s, so replicas run to their minimum or maximum; "+
			"use metricType: AverageValue, with a target of what one pod can carry", total))
	}
	return found
}
