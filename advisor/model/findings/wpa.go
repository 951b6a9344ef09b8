package findings

import (
	"math"
	"slices"
	"strings"
	"time"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/internal/fields"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

// WPA is a validated WPA, with the metric sources and other autoscalers that its findings depend on.
type WPA struct {
	Target Target
	// Policy includes the controls of its ScalingPolicy.
	Policy *decision.Policy
	// Sources has an entry for each of the policy's metrics.
	Sources []Source
	Rivals  Rivals
	// Live is nil without a decision, as for a file.
	Live *Live
}

// Live is a WPA's present decision, and its past.
type Live struct {
	Decision *decision.Decision
	Samples  []decision.Sample
	History  decision.History
	// Scales returns the past scales, newest first. It is costly, and seldom called.
	Scales func() []recommendationv1alpha1.Scale
}

// Findings lists the WPA's problems, except those that Review and Controls report.
func (w WPA) Findings() []Finding {
	var found list
	found.sharedTarget(w.Target, w.Rivals)
	found.targetKind(w.Target, strings.EqualFold)
	if lacks, wanted := lacksAPIVersion(w.Target); lacks {
		found.add(TargetWithoutAPIVersion.Warningf("spec.scaleTargetRef", "has no apiVersion, so Tidemark goes by the kind alone; add %s", wanted))
	}
	found.limitFactors(w.Policy)
	for i, metric := range w.Policy.Metrics {
		found.source(i, metric.Name, w.Sources[i])
		found.externalUnits(fields.Metric(i), "a high watermark", metric.High, w.Sources[i])
		if w.Policy.Average {
			found.averagedTwice(fields.Metric(i), w.Sources[i], w.Target, "algorithm: average", "algorithm: absolute")
		}
		found.zeroNotTolerated(w, i)
		// The band and the windows do not matter for a metric that replicas cannot lower.
		if metric.Source != decision.Recommender && !w.forecasts(i) && !found.cannotMove(w, i) {
			found.bandTooNarrow(w, i)
			found.windowsShorterThanLag(w, i)
		}
	}
	switch {
	case w.Live != nil:
		found.wpaPinned(w)
	case len(w.Policy.Schedules) > 0 || w.Policy.ZeroAfter > 0: // the ScalingPolicy moves it
	case len(w.Policy.Metrics) == 0:
		found.add(NoMetrics.Warningf("spec", "has neither metrics nor a recommender, so only minReplicas and maxReplicas apply; add spec.metrics"))
	default:
		found.pinnedByBounds(w.Policy.Min, w.Policy.Max)
	}
	return found
}

// forecasts reports whether a forecast stands in for a metric's watermarks.
func (w WPA) forecasts(metric int) bool {
	if w.Live != nil {
		return w.Live.Decision.Prediction.Replaces(metric)
	}
	return w.Policy.Predicts() && w.Policy.DemandMetric() == metric
}

func (l *list) wpaPinned(w WPA) {
	decided, field := w.Live.Decision, "spec.maxReplicas"
	replicas := Replicas{Current: decided.Current, Proposed: decided.Proposed, Max: decided.Max}
	if !replicas.pinned() {
		return
	}
	if decided.Max != w.Policy.Max {
		field = "the maxReplicas of the schedule in force"
	}
	causes := slices.Clone(*l)
	causes.resources(w.Policy)
	l.pinnedAtMax(replicas, field, causes.runaway(slices.IndexFunc(decided.Proposals, func(p decision.Proposal) bool { return p.Replicas == decided.Proposed })))
}

// zeroNotTolerated is for a metric whose 0 is plainly meant. Scale to zero trusts a 0 that lasts.
func (l *list) zeroNotTolerated(w WPA, index int) {
	if tree := w.Sources[index].Tree; !w.Policy.TolerateZero && w.Policy.ZeroAfter == 0 && measures(tree, isQueue) {
		l.add(ZeroNotTolerated.Warningf(fields.Metric(index), "is the length of a queue, but a WPA takes a value of 0 for a fault, "+
			"and so keeps its replicas while the queue is empty; set spec.tolerateZero to true"))
	}
}

// limitFactors warns of a percentage that was meant as a multiplier. It accepts 1, the usual way
// to say "one replica at a time", and a target so large that a small percentage is a real step.
func (l *list) limitFactors(policy *decision.Policy) {
	suspect := func(factor, under float64) bool {
		return factor > 0 && factor != 1 && factor < under && factor*float64(policy.Min) < 200
	}
	warn := func(field fields.Path, factor, meant float64) {
		l.add(LimitFactorAsMultiplier.Warningf(field, `is %v, which means %[1]v%% and so one replica at a time up to %.0[2]f replicas; write "%[3]s" for %[3]s%%, or "1" if such steps are meant`,
			factor, math.Ceil(200/factor)-1, figure.Format(meant)))
	}
	switch up := policy.Up.LimitPercent; {
	case suspect(up, 1):
		warn("spec.scaleUpLimitFactor", up, 100*up)
	case suspect(up, 5):
		warn("spec.scaleUpLimitFactor", up, 100*(up-1))
	}
	switch down := policy.Down.LimitPercent; {
	case suspect(down, 1):
		warn("spec.scaleDownLimitFactor", down, 100*down)
	case suspect(down, 2.5): // as a divisor
		warn("spec.scaleDownLimitFactor", down, 100-100/down)
	}
}

// windowsShorterThanLag skips algorithm: average, under which an old
// total still says how many replicas are needed.
func (l *list) windowsShorterThanLag(w WPA, index int) {
	lag, why := w.Sources[index].lag()
	if w.Policy.Average || l.has(WindowShorterThanLag) {
		return
	}
	short := func(pace decision.Pace) bool { return pace.LimitPercent > 0 && pace.Window < lag }
	var field fields.Path
	var toSet string
	var window time.Duration
	switch up, down := w.Policy.Up, w.Policy.Down; {
	case short(up) && short(down):
		field, window, toSet = "spec.upscaleForbiddenWindowSeconds", up.Window, "it and downscaleForbiddenWindowSeconds"
	case short(up):
		field, window, toSet = "spec.upscaleForbiddenWindowSeconds", up.Window, "it"
	case short(down):
		field, window, toSet = "spec.downscaleForbiddenWindowSeconds", down.Window, "it"
	default:
		return
	}
	l.add(WindowShorterThanLag.Warningf(field, "is %.0f, but %.200s %s, and after a scale the WPA waits for a newer value; set %s to %.0f, or scale on a total with algorithm: average",
		window.Seconds(), w.Policy.Metrics[index].Name, why, toSet, lag.Seconds()))
}
