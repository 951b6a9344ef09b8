package findings

import (
	"cmp"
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
	// An HPA under a growing load scales just past its tolerance, and then rests. One that
	// runs away stays this far over its target, and scales again within this gap.
	runawayRatio, runawayGap = 1.2, 5 * time.Minute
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
	case w.Sources[index].total(w.Target) != "":
		l.add(MetricCannotMove.Warningf(fields.Metric(index), "is %s, so replicas run to %d or %d; "+
			"set algorithm: average, with watermarks for one pod", w.Sources[index].total(w.Target), w.Policy.Min, w.Policy.Max))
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
	course := course{index: index, name: metric.Name, value: now.Usage, ready: live.Decision.Ready}
	if !course.stayedLevel(live.Scales(), func(scale recommendationv1alpha1.Scale) bool {
		return !scale.Time.Time.Before(since.Truncate(time.Second))
	}) {
		return false
	}
	remedy := "if it is a total, set algorithm: average; otherwise scale on a metric that falls as pods are added"
	if w.Policy.Average {
		remedy = "its total grows with the pods, so scale on one that measures demand"
	}
	l.add(course.finding(metric, remedy))
	return true
}

// hpaDidNotMove does the same for a Value target. An HPA does not record since when a
// metric has been above its target, so the scales must have come in quick succession.
func (l *list) hpaDidNotMove(h HPA, index int) bool {
	if index >= len(h.Live.Metrics) {
		return false
	}
	now, floor := h.Live.Metrics[index], runawayRatio*float64(h.Policy.Metrics[index].Target)/1000
	if now.Value == nil || now.Timestamp == nil || figure.Float(*now.Value) < floor {
		return false
	}
	scales := h.Scales()
	if len(scales) == 0 || !now.Timestamp.After(scales[0].Time.Time) {
		return false
	}
	course, next := course{index: index, name: now.Name, value: figure.Float(*now.Value), ready: h.Live.Replicas.Ready}, scales[0].Time
	if !course.stayedLevel(scales, func(scale recommendationv1alpha1.Scale) bool {
		gap := next.Sub(scale.Time.Time)
		next = scale.Time
		return gap <= runawayGap && figure.Float(*scale.Metrics[index].Value) >= floor
	}) {
		return false
	}
	l.add(course.finding(decision.Metric{}, "if it is a total or a queue, use an AverageValue target, of what one pod can carry; otherwise scale on a metric that falls as pods are added"))
	return true
}

// course is a metric's value and the ready pods, now and before a run of scales up.
type course struct {
	index              int
	name               string
	value, before      float64
	ready, readyBefore int32
}

// stayedLevel goes back through the scales, newest first, for as long as they are in the run.
func (c *course) stayedLevel(scales []recommendationv1alpha1.Scale, inRun func(recommendationv1alpha1.Scale) bool) bool {
	c.before, c.readyBefore = c.value, c.ready
	lowest, highest := c.value, c.value
	for _, scale := range scales {
		if scale.DryRun || scale.To < scale.From || c.index >= len(scale.Metrics) {
			break
		}
		then := scale.Metrics[c.index]
		if then.Name != c.name || then.Position != recommendationv1alpha1.PositionAbove || then.Value == nil || !inRun(scale) {
			break
		}
		c.readyBefore, c.before = cmp.Or(scale.Ready, scale.From), figure.Float(*then.Value) // an HPA's status does not count the ready pods
		lowest, highest = min(lowest, c.before), max(highest, c.before)
	}
	growth := float64(c.ready) / float64(max(c.readyBefore, 1))
	return growth >= 2 && c.value >= unmoved*c.before && highest <= lowest*math.Pow(growth, wander)
}

func (c *course) finding(metric decision.Metric, remedy string) Finding {
	return MetricCannotMove.Warningf(fields.Metric(c.index), "did not answer to scaling: %.200s went from %s to %s while the ready pods went from %d to %d; %s",
		c.name, amount(metric, c.before), amount(metric, c.value), c.readyBefore, c.ready, remedy)
}
