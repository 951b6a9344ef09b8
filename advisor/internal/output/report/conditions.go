package report

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

const (
	ableToScale         wpav1alpha1.ConditionType = "AbleToScale"
	scalingActive       wpav1alpha1.ConditionType = "ScalingActive"
	scalingLimited      wpav1alpha1.ConditionType = "ScalingLimited"
	scalingBlocked      wpav1alpha1.ConditionType = "ScalingBlocked"
	aboveHighWatermark  wpav1alpha1.ConditionType = "AboveHighWatermark"
	belowLowWatermark   wpav1alpha1.ConditionType = "BelowLowWatermark"
	convergeToWatermark wpav1alpha1.ConditionType = "ConvergeToWatermark"
	dryRun              wpav1alpha1.ConditionType = "DryRun"

	// These are present only while true.
	metricFailing wpav1alpha1.ConditionType = "MetricFailing"
	scaledToZero  wpav1alpha1.ConditionType = "ScaledToZero"
	specWarning   wpav1alpha1.ConditionType = "SpecWarning"
)

// usualConditions is how many a WPA has when all is well.
const usualConditions = 8

// state is a condition before it has a type and a time.
type state struct {
	holds bool
	Cause
}

func yes(reason decision.Reason, message string) state { return state{true, Cause{reason, message}} }
func no(reason decision.Reason, message string) state  { return state{false, Cause{reason, message}} }

// conditions lists the most important first.
func (r *Report) conditions(previous *wpav1alpha1.Status) []wpav1alpha1.Condition {
	conditions := make([]wpav1alpha1.Condition, 0, usualConditions)
	add := func(kind wpav1alpha1.ConditionType, s state, since time.Time) {
		condition := wpav1alpha1.Condition{
			Type: kind, Status: corev1.ConditionFalse, Reason: string(s.Reason), Message: s.Message, LastTransitionTime: stamp(r.Now),
		}
		if s.holds {
			condition.Status = corev1.ConditionTrue
		}
		if before := find(previous, kind); !since.IsZero() {
			condition.LastTransitionTime = stamp(since)
		} else if before.Status == condition.Status && !before.LastTransitionTime.IsZero() {
			condition.LastTransitionTime = before.LastTransitionTime
		}
		conditions = append(conditions, condition)
	}
	var unset time.Time

	add(ableToScale, r.ableToScale(), unset)
	add(scalingActive, r.scalingActive(), unset)
	if r.decided() {
		add(scalingBlocked, r.scalingBlocked(), unset)
		add(scalingLimited, r.scalingLimited(), unset)
		add(aboveHighWatermark, r.outsideBand(r.History.AboveSince, aboveBand), r.History.AboveSince)
		add(belowLowWatermark, r.outsideBand(r.History.BelowSince, belowBand), r.History.BelowSince)
		add(convergeToWatermark, r.converging(), unset)
	}
	if r.Spec.DryRun {
		add(dryRun, yes("DryRunEnabled", "decisions are reported, and the target is left alone"), unset)
	} else {
		add(dryRun, no("DryRunDisabled", "decisions are applied to the target"), unset)
	}
	if since := r.History.FailingSince; !since.IsZero() {
		add(metricFailing, yes(decision.MetricFailed, "a metric has been failing since this condition's lastTransitionTime; a fallback's delay counts from then"), since)
	}
	if r.History.ScaledToZero {
		add(scaledToZero, yes(decision.ScaleToZero, "Tidemark set the target to zero, and will bring it back"), unset)
	}
	if len(r.Findings) > 0 {
		messages := make([]string, len(r.Findings))
		for i, finding := range r.Findings {
			messages[i] = finding.Message
		}
		add(specWarning, yes(decision.Reason(r.Findings[0].Code), strings.Join(messages, ". ")), unset)
	}
	return conditions
}

func (r *Report) ableToScale() state {
	decided := &r.Decision
	waiting := slices.ContainsFunc(decided.Steps, func(step decision.Step) bool {
		return step.Reason == decision.BackoffUpscale || step.Reason == decision.BackoffDownscale
	})
	until := func(opens time.Time) string { return " until " + opens.UTC().Format(time.RFC3339) }
	switch {
	case !r.decided():
		return state{Cause: r.Fault}
	case r.ScaleError != "":
		return no(recommendationv1alpha1.ReasonFailedScale, r.ScaleError)
	case r.Scaled || (r.showsLastScale() && !waiting):
		if r.Spec.DryRun {
			return yes("SuccessfulScale", "the dry run would have scaled the target")
		}
		return yes("SuccessfulScale", "the target was scaled")
	case !decided.UpOpens.IsZero() && !decided.DownOpens.IsZero():
		return no("BackoffBoth", "the forbidden windows allow no scale up"+until(decided.UpOpens)+" and no scale down"+until(decided.DownOpens))
	case !decided.UpOpens.IsZero():
		return no(decision.BackoffUpscale, "the forbidden window allows no scale up"+until(decided.UpOpens))
	case !decided.DownOpens.IsZero():
		return no(decision.BackoffDownscale, "the forbidden window allows no scale down"+until(decided.DownOpens))
	case decided.Unusable != nil:
		return yes("SucceededGetScale", r.describeTarget(""))
	}
	return yes("ReadyForScale", r.describeTarget(", and no forbidden window is in force"))
}

func (r *Report) describeTarget(ending string) string {
	if r.Spec.ScaleTargetRef.APIVersion == "" {
		ending = " (its apiVersion was resolved from the kind)" + ending
	}
	return "found " + r.Target.APIVersion + " " + r.Target.Kind + " " + r.Target.Name + ending
}

func (r *Report) scalingActive() state {
	if !r.decided() {
		return state{Cause: r.Fault}
	}
	unusable := r.Decision.Unusable
	if unusable != nil && unusable.Reason == decision.ScalingDisabled {
		return no(unusable.Reason, unusable.Message)
	}
	for i, sample := range r.Samples {
		if sample.Failure != "" {
			return no(r.failedGet(i), r.Policy.Metrics[i].Name+": "+sample.Failure)
		}
	}
	if unusable != nil {
		return no(r.failedGet(0), unusable.Message)
	}
	return yes("ValidMetricFound", r.Decision.Steps[0].Message)
}

func (r *Report) failedGet(metric int) decision.Reason {
	if metric < len(r.Policy.Metrics) && r.Policy.Metrics[metric].Source == decision.Resource {
		return "FailedGetResourceMetric"
	}
	return "FailedGetExternalMetric"
}

func (r *Report) scalingBlocked() state {
	switch holds := r.Decision.Holds; {
	case len(holds) > 0:
		return yes(holds[0].Reason, holds[0].Message)
	case r.LifecycleControl:
		return no("DatadogMonitorOK", "the DatadogMonitor of the same name is OK")
	}
	return no("NotBlocked", "nothing blocks scaling")
}

func (r *Report) scalingLimited() state {
	if limit := r.Decision.Limit; limit != nil {
		return yes(limit.Reason, limit.Message)
	}
	return no("DesiredWithinRange", "the count asked for is within minReplicas, maxReplicas and the limit factors")
}

// side is the wording of one side of the band, which all WPAs share.
type side struct{ outside, inside state }

func sideOf(reason decision.Reason, where string) side {
	return side{yes(reason, "a metric is "+where+" watermark"), no("Not"+reason, "no metric is known to be "+where+" watermark")}
}

var aboveBand, belowBand = sideOf(decision.AboveHighWatermark, "above its high"), sideOf(decision.BelowLowWatermark, "below its low")

func (r *Report) outsideBand(since time.Time, side side) state {
	switch {
	case !since.IsZero() && r.predicting():
		return yes(side.outside.Reason, "the forecast is used instead of the watermarks, and asks for a different count")
	case !since.IsZero():
		return side.outside
	case r.proposes(decision.ZeroDistrusted):
		return no(decision.ZeroDistrusted, "a metric is exactly 0, which is treated as a broken metric; set tolerateZero if 0 is a real value")
	}
	return side.inside
}

func (r *Report) converging() state {
	switch {
	case r.Policy.Converge == decision.NoConvergence:
		return no("ConvergenceDisabled", "convergeTowardsWatermark is not in use")
	case r.Decision.Steps[0].Reason == decision.Converging:
		return yes(decision.Converging, "the metrics are between their watermarks, and the count moves them towards the "+r.Spec.ConvergeTowardsWatermark)
	}
	return no("NotConverging", "no change of the count would move the metrics closer and keep them between their watermarks")
}

func (r *Report) proposes(reason decision.Reason) bool {
	return slices.ContainsFunc(r.Decision.Proposals, func(p decision.Proposal) bool { return p.Reason == reason })
}
