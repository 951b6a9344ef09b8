package findings

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/measure"
	"github.com/tidemark-autoscaler/tidemark/internal/fields"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
)

// SafetyNet is the share of a replica's capacity that suits an HPA's own target beside a forecast.
// With the tolerance of a tenth, the HPA then grows by itself just before replicas are full.
const SafetyNet = 0.9

// PolicyMetric is the entry of spec.metrics by which an HPA follows a ScalingPolicy.
func PolicyMetric(policy string) string {
	return `{type: External, external: {metric: {name: ` + metricname.PolicyPrefix + policy + `}, target: {type: AverageValue, averageValue: "1"}}}`
}

// BrokenControls lists the parts of a ScalingPolicy that did not compile.
func BrokenControls(problems error) (found []Finding) {
	if problems != nil {
		for problem := range strings.Lines(problems.Error()) {
			found = append(found, InvalidPolicy.Errorf("spec", "of the ScalingPolicy: %s", strings.TrimSpace(problem)))
		}
	}
	return found
}

// Controls lists the parts of a ScalingPolicy that its WPA cannot have. prediction is nil without a decision.
func Controls(policy *decision.Policy, prediction *decision.Prediction) []Finding {
	var found list
	if policy.ZeroAfter > 0 && !policy.CanWake() {
		found.add(ScaleToZeroUnsupported.Errorf("spec.scaleToZero", "of the ScalingPolicy is ignored; give the WPA only External metrics, as no other can be read without pods"))
	}
	var suffix figure.Suffix
	if demand := policy.DemandMetric(); demand >= 0 {
		suffix = policy.Metrics[demand].Suffix
	}
	found.prediction(cmp.Or(prediction, policy.Predict(nil, nil)), suffix, "give the WPA an External metric of total demand, with algorithm: average")
	return found
}

func (l *list) prediction(p *decision.Prediction, suffix figure.Suffix, addTotal string) {
	switch {
	case p == nil:
	case p.State == decision.Unsupported:
		l.add(PredictiveUnsupported.Errorf("spec.predictive",
			"of the ScalingPolicy is ignored, as there is no demand to forecast, and CPU is known only for a Deployment or a StatefulSet; %s", addTotal))
	case p.State == decision.CapacityDoubted:
		expected := "the high watermark"
		if p.OfCPU && p.Expected == p.CPURequest {
			expected, suffix = "a pod's CPU request in cores", ""
		}
		origin := "is " + suffix.Exact(p.Capacity)
		if p.CapacityFrom != measure.Stated {
			origin = "was measured by " + string(p.CapacityFrom) // which moves, and a status repeats this
		}
		l.add(CapacityDoubted.Errorf("spec.predictive.capacityPerReplica", "of the ScalingPolicy %s, over %d times %s, which is %s, so the forecast is not followed; "+
			"set it to what one replica can carry, or if it is right, raise that", origin, decision.CapacityDoubt, expected, suffix.Exact(p.Expected)))
	}
}

// Overload warns where the pods that were really ready have missed the budget, and names the cause.
func Overload(overload forecast.Overload, predictive *decision.Predictive) []Finding {
	if predictive == nil || !overload.Exceeds(predictive.Budget) {
		return nil
	}
	remedy := "lift or ease what that names"
	switch cause := overload.Cause(); decision.Reason(cause) {
	case forecast.TooLittleHeadroom:
		if remedy = "give known rises a schedule, or lower overloadBudgetPercent"; !predictive.Apply {
			remedy = "set mode: Apply"
		}
	case forecast.PodsNotReady:
		remedy = "see why pods are Pending or unready, or state a longer startup"
	case decision.TooManyReplicas:
		remedy = "raise maxReplicas"
	case decision.ScaleUpLimit:
		remedy = "allow larger steps up"
	case decision.BackoffUpscale, decision.UpscaleDelay, hpa.ScaleUpStabilized:
		remedy = "shorten the wait before a scale up"
	default:
	}
	return []Finding{OverBudget.Warningf("", "demand exceeded the ready pods in %.2g%% of recent minutes, against a budget of %s%%, mostly for %.100s; %s",
		100*overload.Share(), figure.Format(100*predictive.Budget), overload.Cause(), remedy)}
}

// ExtendedHPA is a validated HPA with the ScalingPolicy that is in force for it.
type ExtendedHPA struct {
	HPA      *hpa.Policy
	Labels   map[string]string // the HPA's
	Policy   string
	Controls *decision.Controls
	// Prediction is nil for a file. Demand is the index of the HPA's metric that is forecast, or -1.
	Prediction *decision.Prediction
	Demand     int
}

// Findings lists what keeps the HPA from doing as its policy says, the gravest first. No message has a figure that moves.
func (e ExtendedHPA) Findings() []Finding {
	var found list
	switch index := e.HPA.PolicyMetric(e.Policy); {
	case index < 0 && e.Controls.OnlyAdvises(): // there is no count to follow yet
	case index < 0 && e.isKEDAs():
		found.add(PolicyMetricMissing.Errorf("", "the HPA is KEDA's, and does not read the ScalingPolicy; give its ScaledObject a metrics-api trigger for %s%s, "+
			`with valueLocation: items.0.value and targetValue: "1"`, metricname.PolicyPrefix, e.Policy))
	case index < 0:
		found.add(PolicyMetricMissing.Errorf("", "the HPA does not read the ScalingPolicy, so that has no effect; add to the HPA's spec.metrics: %s", PolicyMetric(e.Policy)))
	case !e.HPA.Metrics[index].CountsReplicas():
		found.add(PolicyMetricMissing.Errorf("", "the HPA's %s would not take the ScalingPolicy's count for replicas, so it is not served; "+
			`set its target to {type: AverageValue, averageValue: "1"}`, fields.Metric(index)))
	}
	found.unsupportedByHPA(e)
	found.prediction(e.Prediction, "", "give the HPA an External metric of total demand, with an AverageValue target")
	if e.Controls.Predictive != nil && !e.HPA.HasSafetyNet() {
		found.add(NoSafetyNet.Warningf("", "the HPA has no metric of its own, so it cannot grow while Tidemark or Datadog is down; "+
			"add one, such as CPU with an averageUtilization of %.0f", 100*SafetyNet))
	}
	for i := range e.HPA.Metrics {
		found.targetTooLow(e, i)
	}
	return found
}

// isKEDAs goes by the label too, as a trigger on CPU or memory makes a metric with no selector.
func (e ExtendedHPA) isKEDAs() bool {
	return e.Labels[metricname.KEDALabel] != "" || slices.ContainsFunc(e.HPA.Metrics, func(m hpa.Metric) bool { return metricname.IsKEDAs(m.Selector) })
}

func (l *list) unsupportedByHPA(e ExtendedHPA) {
	refuse := func(applies bool, field fields.Path, format string, arguments ...any) {
		if applies {
			l.add(UnsupportedByHPA.Errorf(field, "of the ScalingPolicy %s", fmt.Sprintf(format, arguments...)))
		}
	}
	const onlyWPA = "needs a WPA, as an HPA can only be asked for more replicas; remove it, or make a WPA with `kubectl wpa convert`"
	c := e.Controls
	refuse(c.PauseUp && e.HPA.Up.Select != autoscalingv2.DisabledPolicySelect, "spec.pause.scaleUp",
		"does not stop the HPA's own metrics; set the HPA's spec.behavior.scaleUp.selectPolicy to Disabled")
	for _, schedule := range c.Schedules {
		refuse(schedule.Min > e.HPA.Max, "spec.schedules", "has %q with a minReplicas of %d, over the HPA's maximum; raise the HPA's spec.maxReplicas to %[2]d or more", schedule.Name, schedule.Min)
		refuse(schedule.Max > 0 && schedule.Max != e.HPA.Max, "spec.schedules", "has %q with a maxReplicas, but an HPA keeps its own; remove that, and set the HPA's spec.maxReplicas", schedule.Name)
	}
	refuse(c.ZeroAfter > 0, "spec.scaleToZero", onlyWPA)
	refuse(c.CapToRoom, "spec.placement.mode", "is Cap, which "+onlyWPA)
	refuse(c.ProtectsBusyPods, "spec.scaleInProtection", onlyWPA)
}

// targetTooLow compares the load at which a metric keeps replicas with the forecast's mean.
func (l *list) targetTooLow(e ExtendedHPA, index int) {
	p := e.Prediction
	if p == nil || p.State != forecast.Ready {
		return
	}
	metric := e.HPA.Metrics[index]
	full := FullAt(metric, index == e.Demand, p.Basis)
	target := float64(metric.Target) / 1000
	// Advising a higher target would take away all that guards against a capacity in the wrong unit.
	if index == e.Demand && full > decision.CapacityDoubt*target {
		l.add(CapacityDoubted.Warningf("spec.predictive.capacityPerReplica", "of the ScalingPolicy is over %d times the HPA's own target of %s, which decides in the forecast's place; "+
			"set it to what one replica can carry, or if it is right, raise that target", decision.CapacityDoubt, metric.Suffix.Exact(target)))
		return
	}
	if p.Outlook.Replicas <= e.HPA.Min || target >= full*min(p.Outlook.Utilization, SafetyNet-0.05) {
		return
	}
	field, value := "averageValue", roundedDown(decision.Metric{Suffix: metric.Suffix}, SafetyNet*full)
	if metric.TargetType == autoscalingv2.UtilizationMetricType {
		field, value = "averageUtilization", figure.Format(math.Round(SafetyNet*full))
	}
	// The higher target must never decide alone.
	first := ""
	if e.HPA.PolicyMetric(e.Policy) < 0 {
		first = "have the HPA read " + metricname.PolicyPrefix + e.Policy + ", "
	}
	if !e.Controls.Predictive.Apply {
		first += "set mode: Apply, "
	}
	if first != "" {
		first += "and then "
	}
	l.add(TargetTooLow.Warningf("", "the target of the HPA's %s (%.200s) asks for more replicas than the forecast, so the forecast seldom decides and saves nothing; "+
		"if the forecast's capacity is right, %sraise its %s to %s, where it is a safety net", fields.Metric(index), metric.Label(), first, field, value))
}

// FullAt is a metric's value, in the terms of its target, when a replica is full. It is 0 where that is unknown.
func FullAt(metric hpa.Metric, isDemand bool, basis forecast.Basis) float64 {
	var cores float64
	switch {
	case isDemand:
		return basis.Capacity
	case metric.Type != autoscalingv2.ResourceMetricSourceType || metric.Name != string(corev1.ResourceCPU):
		return 0
	case basis.OfCPU:
		cores = basis.Capacity
	case basis.CapacityFrom == measure.CPUFit:
		cores = basis.CPURequest
	}
	if metric.TargetType != autoscalingv2.UtilizationMetricType {
		return cores
	}
	if basis.CPURequest == 0 {
		return 0
	}
	return 100 * cores / basis.CPURequest
}
