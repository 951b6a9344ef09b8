package findings

import (
	"cmp"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/internal/fields"
)

const (
	// hpaSyncPeriod is how often the controller decides, and the period of its default policies.
	hpaSyncPeriod    = 15 * time.Second
	longestHPAWindow = time.Hour
)

// HPA is a validated HPA, with the metric sources and other autoscalers that its findings depend on.
type HPA struct {
	Target Target
	Policy *hpa.Policy
	// Sources has an entry for each of the policy's metrics.
	Sources []Source
	Rivals  Rivals
	// Live is nil for a file.
	Live *Replicas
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
		found.externalUnits(i, "a target", float64(metric.Target)/1000, h.Sources[i])
		switch isResource := metric.PerPod() && metric.Type != autoscalingv2.PodsMetricSourceType; {
		case isResource:
			found.hpaResource(i, metric)
		case metric.TargetType != autoscalingv2.ValueMetricType: // an old total still says how many replicas are needed
		case h.Sources[i].total() != "":
			found.add(MetricCannotMove.Warningf(fields.Metric(i), "is a sum of %s, which more pods do not lower, so replicas run to %d or %d; "+
				"use an AverageValue target, of what one pod can carry", h.Sources[i].total(), h.Policy.Min, h.Policy.Max))
		default:
			found.compounds(h, i)
		}
	}
	if h.Live != nil {
		found.pinnedAtMax(*h.Live, "spec.maxReplicas")
	} else {
		found.pinnedByBounds(h.Policy.Min, h.Policy.Max)
	}
	return found
}

func (l *list) hpaResource(index int, metric hpa.Metric) {
	l.add(resourceName(index, metric.Name)...)
	if raw := resourceUnits(metric.Name, float64(metric.Target)/1000, true); raw != nil && metric.TargetType == autoscalingv2.AverageValueMetricType {
		l.add(PercentAsRawUnits.Warningf(fields.Metric(index), "has an averageValue of %s, or a Utilization target", raw))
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
