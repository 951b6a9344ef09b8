package findings

import (
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/internal/fields"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

// Trigger is a ScaledObject's trigger on CPU, memory or Datadog.
type Trigger struct {
	Field fields.Path
	// Metric is what KEDA puts in its HPA. Its Target is 0 where none is stated, or a formula replaces it.
	Metric hpa.Metric
	// TypeProblem says why the type of the target is not certain, and what to change.
	TypeProblem error

	// A trigger on Datadog names a DatadogMetric, or else has a Query, which KEDA sends itself.
	DatadogMetric types.NamespacedName
	Query         string
	// JoinsSeries is true with a queryAggregator. Reach is the age of the oldest point that KEDA asks for.
	JoinsSeries bool
	Reach       time.Duration
}

// Findings lists the trigger's problems. named is its DatadogMetric's query, if that is known.
func (t Trigger) Findings(target Target, named Source) []Finding {
	var found list
	isExternal, source := t.Metric.Type == autoscalingv2.ExternalMetricSourceType, named
	if isExternal && t.DatadogMetric.Name == "" {
		source.Tree = found.triggerQuery(t)
	}
	switch {
	case t.TypeProblem != nil:
		found.add(TargetTypeMismatch.Warningf(t.Field, "%v", t.TypeProblem))
	case t.Metric.Target == 0:
	case !isExternal:
		found.resourceTarget(t.Field, t.Metric)
	case source.Tree != nil:
		found.externalUnits(t.Field, "a target", float64(t.Metric.Target)/1000, source)
		if t.Metric.TargetType == autoscalingv2.AverageValueMetricType {
			found.averagedTwice(t.Field, source, target, "the default metricType, AverageValue,", "metricType: Value with no metadata.type")
		} else if total := source.total(target); total != "" {
			found.add(MetricCannotMove.Warningf(t.Field, "is %s, so replicas run to their minimum or maximum; "+
				"use metricType: AverageValue, with a target of what one pod can carry", total))
		}
	}
	return found
}

// triggerQuery returns the query's tree, if the trigger's value is that of the query alone.
func (l *list) triggerQuery(t Trigger) *query.Node {
	field := t.Field.Child("metadata").Child("query")
	tree, err := query.CheckUnexpandedList(t.Query)
	if err != nil {
		if tree == nil || !l.pasted(field, tree) {
			l.add(InvalidSpec.Errorf(field, "cannot be used: %v", err))
		}
		return nil
	}
	l.spelling(field, tree)
	l.doubted(field, tree)
	l.countWithoutRollup(field, Source{Summary: query.Summary{Tree: tree}})
	if metric, from := latestMetric(tree); metric != nil && t.Reach <= from.delay {
		l.add(MaxAgeTooShort.Warningf(field, "reads %.200s, which %s normally delivers %.0f minutes late or more, but KEDA looks back %s, so it finds no point; "+
			`set the trigger's age to "%.0f"`, metric.Name, from.name, from.delay.Minutes(), seconds(t.Reach), from.maxAge.Seconds()))
	}
	if !tree.IsList() && tree.OpenGroup() == "" {
		return tree
	}
	if !t.JoinsSeries {
		l.add(SeveralSeries.Warningf(field, "can give several series, and KEDA then refuses it; write one query with no by clause, or set queryAggregator"))
	}
	return nil
}
