package findings

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/internal/fields"
)

const (
	// hpaSyncPeriod is how often the controller decides, and the period of its default policies.
	hpaSyncPeriod    = 15 * time.Second
	longestHPAWindow = time.Hour
	// lowUtilization is a percentage of the request that a pod may use while it is idle.
	lowUtilization = 10
)

// HPA is a validated HPA, with the metric sources and other autoscalers that its findings depend on.
type HPA struct {
	Target Target
	Policy *hpa.Policy
	// Sources has an entry for each of the policy's metrics.
	Sources []Source
	Rivals  Rivals
	// Live is nil for a file.
	Live *recommendationv1alpha1.Recommendation
	// Scales returns a live HPA's past scales, newest first. It is costly, and seldom called.
	Scales func() []recommendationv1alpha1.Scale
}

// Findings lists the HPA's problems.
func (h HPA) Findings() []Finding {
	var found list
	found.sharedTarget(h.Target, h.Rivals)
	// The controller knows a kind as it is spelt, and in lower case.
	found.targetKind(h.Target, func(written, kind string) bool { return written == kind || written == strings.ToLower(kind) })
	if lacks, wanted := lacksAPIVersion(h.Target); lacks {
		found.add(TargetWithoutAPIVersion.Errorf("spec.scaleTargetRef", "has no apiVersion, without which an HPA cannot find its target; add %s", wanted))
	}
	for i, metric := range h.Policy.Metrics {
		found.source(i, metric.Name, h.Sources[i])
		found.externalUnits(fields.Metric(i), "a target", float64(metric.Target)/1000, h.Sources[i])
		found.targetType(i, metric)
		switch isResource := metric.PerPod() && metric.Type != autoscalingv2.PodsMetricSourceType; {
		case isResource:
			found.resourceTarget(fields.Metric(i), metric)
			found.add(resourceName(i, metric.Name)...)
		case metric.WrittenType != "": // the rest depends on which of the two was meant
		case metric.TargetType == autoscalingv2.AverageValueMetricType: // an old total still says how many replicas are needed
			found.averagedTwice(fields.Metric(i), h.Sources[i], h.Target, "an AverageValue target", "a Value target")
		case h.Sources[i].total(h.Target) != "":
			found.add(MetricCannotMove.Warningf(fields.Metric(i), "is %s, so replicas run to %d or %d; "+
				"use an AverageValue target, of what one pod can carry", h.Sources[i].total(h.Target), h.Policy.Min, h.Policy.Max))
		case h.Live == nil || !found.hpaDidNotMove(h, i):
			found.compounds(h, i)
		}
	}
	if h.Live != nil {
		found.hpaPinned(h)
	} else {
		found.pinnedByBounds(h.Policy.Min, h.Policy.Max)
	}
	return found
}

func (l *list) hpaPinned(h HPA) {
	replicas := Replicas{Current: h.Live.Replicas.Current, Proposed: h.Live.Replicas.Proposed, Max: h.Policy.Max}
	if !replicas.pinned() {
		return
	}
	driver := slices.IndexFunc(h.Live.Metrics, func(m recommendationv1alpha1.Metric) bool { return m.Proposed == replicas.Proposed })
	remedy := l.runaway(driver)
	if driver >= 0 && h.Policy.Metrics[driver].TargetType == autoscalingv2.ValueMetricType {
		remedy = cmp.Or(l.runaway(driver, TargetTypeMismatch), fmt.Sprintf("the Value target of %s multiplies the replicas for as long as the metric is over it, "+
			"so use an AverageValue target if that is a total or a queue, and allow more replicas only if they lower it", fields.Metric(driver)))
	}
	l.pinnedAtMax(replicas, "spec.maxReplicas", remedy)
}

var fieldOf = map[autoscalingv2.MetricTargetType]string{
	autoscalingv2.ValueMetricType: "value", autoscalingv2.AverageValueMetricType: "averageValue", autoscalingv2.UtilizationMetricType: "averageUtilization",
}

// targetType warns of a target whose field is that of another type. The API server takes it.
func (l *list) targetType(index int, metric hpa.Metric) {
	if fieldOf[metric.WrittenType] == "" { // the two agree, or the API server refuses the type
		return
	}
	field := fieldOf[metric.TargetType]
	remedy := fmt.Sprintf("set the type to %s", metric.TargetType)
	if metric.Allows(metric.WrittenType) {
		remedy = fmt.Sprintf("write %s in place of %s, or %s", fieldOf[metric.WrittenType], field, remedy)
	}
	if metric.Type == autoscalingv2.ObjectMetricSourceType { // only here does the controller heed the type
		l.add(TargetTypeMismatch.Errorf(fields.Metric(index), "has a target of type %s with the field %s, so the HPA cannot use it; %s", metric.WrittenType, field, remedy))
		return
	}
	l.add(TargetTypeMismatch.Warningf(fields.Metric(index), "has a target of type %s with the field %s, and Kubernetes goes by the field, so it acts as a target of type %s; %s",
		metric.WrittenType, field, metric.TargetType, remedy))
}

func (l *list) resourceTarget(field fields.Path, metric hpa.Metric) {
	if percent := metric.Target / 1000; metric.TargetType == autoscalingv2.UtilizationMetricType && percent <= lowUtilization {
		l.add(TargetTooLow.Warningf(field, "has a Utilization target of %d, which keeps pods at %[1]d%% of their request, and which idle pods can exceed; "+
			"write the percentage at which to add pods, such as 70", percent))
	}
	if raw := resourceUnits(metric.Name, float64(metric.Target)/1000, true); raw != nil && metric.TargetType == autoscalingv2.AverageValueMetricType {
		l.add(PercentAsRawUnits.Warningf(field, "has an AverageValue target of %s, or a Utilization target", raw))
	}
}

// compounds warns of a Value target that can scale twice on one sample. It multiplies
// the replicas by the same ratio each time that the controller sees the same value.
func (l *list) compounds(h HPA, index int) {
	lag, why := h.Sources[index].lag()
	for _, direction := range []struct {
		field fields.Path
		rules hpa.Rules
	}{{"spec.behavior.scaleUp", h.Policy.Up}, {"spec.behavior.scaleDown", h.Policy.Down}} {
		pace := paceOf(direction.rules)
		if direction.rules.Select != autoscalingv2.DisabledPolicySelect && pace < min(lag, longestHPAWindow) && (pace < hpaSyncPeriod || lag > usualLag) {
			l.add(WindowShorterThanLag.Warningf(direction.field, "allows a scale every %s, but %.200s %s, so its Value target compounds on a repeated sample; "+
				"set stabilizationWindowSeconds to %.0f, or use a total with an AverageValue target",
				seconds(pace), h.Policy.Metrics[index].Name, why, min(lag, longestHPAWindow).Seconds()))
		}
	}
}

// paceOf is the least time between two scales in one direction.
func paceOf(rules hpa.Rules) time.Duration {
	if len(rules.Rates) == 0 {
		return max(rules.Window, hpaSyncPeriod)
	}
	byPeriod := func(a, b autoscalingv2.HPAScalingPolicy) int { return cmp.Compare(a.PeriodSeconds, b.PeriodSeconds) }
	rate := slices.MinFunc(rules.Rates, byPeriod)
	if rules.Select == autoscalingv2.MinChangePolicySelect {
		rate = slices.MaxFunc(rules.Rates, byPeriod)
	}
	return max(rules.Window, time.Duration(rate.PeriodSeconds)*time.Second)
}
