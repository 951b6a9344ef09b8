package findings

import (
	"math"
	"time"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/internal/fields"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

const (
	// Doubling the pods should halve a value. Within a fifth of where it was, it has not moved.
	unmoved = 0.8
	// A value that has not moved may still vary by this power of the growth in pods: a third at twice the pods, and 2.5 times at ten.
	wander = 0.4
)

// cannotMove reports whether a metric is one that replicas do not lower.
func (l *list) cannotMove(w WPA, index int) bool {
	metric := w.Policy.Metrics[index]
	switch {
	case w.Policy.Average:
	case metric.Source == decision.Resource:
		if resourceUnits(metric.Name, metric.High, false) == nil { // otherwise PercentAsRawUnits gives the same remedy
			l.add(MetricCannotMove.Warningf(fields.Metric(index), "compares the sum of %.40s over all pods with %s, and more pods do not lower a sum, so replicas run to %d or %d; "+
				"set algorithm: average, with watermarks for one pod", metric.Name, amount(metric, metric.High), w.Policy.Min, w.Policy.Max))
		}
		return true
	case w.Sources[index].total() != "":
		l.add(MetricCannotMove.Warningf(fields.Metric(index), "is a sum of %s, which more pods do not lower, so replicas run to %d or %d; "+
			"set algorithm: average, with watermarks for one pod", w.Sources[index].total(), w.Policy.Min, w.Policy.Max))
		return true
	}
	return w.Live != nil && l.didNotMove(w, index)
}

// didNotMove looks for scales that doubled the ready pods while the metric stayed
// level above its band. Under a growing load it comes back into the band between
// scales, and in a surge it is not level.
func (l *list) didNotMove(w WPA, index int) bool {
	live, metric := w.Live, w.Policy.Metrics[index]
	now, since := live.Decision.Proposals[index], live.History.AboveSince
	if now.Position != decision.Above || since.IsZero() || live.History.LastScale.Before(since) || !live.Samples[index].Time.After(live.History.LastScale) {
		return false
	}
	readyBefore, before := live.Decision.Ready, now.Usage
	lowest, highest := before, before
	for _, scale := range live.Scales() {
		if scale.DryRun || scale.To < scale.From || scale.Time.Time.Before(since.Truncate(time.Second)) || index >= len(scale.Metrics) {
			break
		}
		then := scale.Metrics[index]
		if then.Name != metric.Name || then.Position != recommendationv1alpha1.PositionAbove || then.Value == nil {
			break
		}
		readyBefore, before = scale.Ready, figure.Float(*then.Value)
		lowest, highest = min(lowest, before), max(highest, before)
	}
	growth := float64(live.Decision.Ready) / float64(max(readyBefore, 1))
	if growth < 2 || now.Usage < unmoved*before || highest > lowest*math.Pow(growth, wander) {
		return false
	}
	remedy := "if it is a total, set algorithm: average; otherwise scale on a metric that falls as pods are added"
	if w.Policy.Average {
		remedy = "its total grows with the pods, so scale on one that measures demand"
	}
	l.add(MetricCannotMove.Warningf(fields.Metric(index), "did not answer to scaling: %.200s went from %s to %s while the ready pods went from %d to %d; %s",
		metric.Name, amount(metric, before), amount(metric, now.Usage), readyBefore, live.Decision.Ready, remedy))
	return true
}
