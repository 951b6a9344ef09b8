package loop

import (
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/output/report"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

const targetFromStatus decision.Reason = "TargetFromStatus"

// recommendHPA says what the HPA's own controller would do now. It reads only memory.
func (l *Loop) recommendHPA(autoscaler *autoscalers.HPA) recommendationv1alpha1.Recommendation {
	out := decision.NewRecommendation(recommendationv1alpha1.HPAPrefix+autoscaler.Name, autoscalingv2.SchemeGroupVersion.WithKind(hpa.Kind),
		&autoscaler.ObjectMeta, recommendationv1alpha1.TargetReference(autoscaler.Target.CrossVersionObjectReference))
	if target, known := l.hpaTarget(autoscaler, &out); known {
		live := hpa.Live{Policy: autoscaler.Policy, Status: autoscaler.Status, Target: target, Readings: l.hpaReadings(autoscaler)}
		live.Recommend(&out, l.config.Clock.Now())
	}
	if autoscaler.Invalid != nil {
		out.Findings = []findings.Finding{findings.InvalidSpec.Errorf("%v", autoscaler.Invalid)}
	} else {
		out.Findings = l.hpaFindings(autoscaler.Name, autoscaler.Target, &autoscaler.Policy, out.Replicas)
	}
	return out
}

// detailHPA adds what costs too much to work out for a list.
func (l *Loop) detailHPA(autoscaler *autoscalers.HPA, recommendation *recommendationv1alpha1.Recommendation) {
	if target, err := l.workloads.Get(autoscaler.Target); err == nil {
		l.size(target, false).describe(recommendation)
	}
}

// hpaTarget adds a step where the target cannot be seen. No scale is polled for
// an HPA: that would take rights, and requests, for mere advice.
func (l *Loop) hpaTarget(autoscaler *autoscalers.HPA, out *recommendationv1alpha1.Recommendation) (target hpa.Target, known bool) {
	remark := func(reason decision.Reason, replicas int32, message string) {
		out.Replicas = recommendationv1alpha1.Replicas{Current: replicas, Proposed: replicas, Recommended: replicas}
		decision.Remark(out, reason, message)
	}
	found, err := l.workloads.Get(autoscaler.Target)
	watched := strings.HasPrefix(autoscaler.Target.APIVersion, "apps/") &&
		(len(l.config.Namespaces) == 0 || slices.Contains(l.config.Namespaces, autoscaler.Namespace))

	switch status := &autoscaler.Status; {
	case autoscaler.Invalid != nil:
		remark(report.FailedSpecCheck, found.Replicas, autoscaler.Invalid.Error())
	case err == nil:
		target = hpa.Target{Replicas: found.Replicas, StatusReplicas: found.StatusReplicas}
		for _, pod := range l.workloads.Pods(found, true) {
			target.Pods.Add(pod.State)
		}
		return target, true
	case status.Failure.Reason == string(report.FailedGetScale):
		remark(report.FailedGetScale, 0, status.Failure.String())
	case watched:
		remark(report.FailedGetScale, 0, err.Error())
	case !status.Written:
		remark(report.TargetAwaited, 0, "Tidemark does not watch this target, and the HPA's status does not show it yet")
	default:
		remark(targetFromStatus, status.Replicas(), "Tidemark does not watch this target: its count is from the HPA's status, and every pod is taken for ready")
		return hpa.AllReady(status.Replicas()), true
	}
	return target, false
}

// hpaReadings leaves a delegate's metrics to the status, since nothing polls them for an HPA.
func (l *Loop) hpaReadings(autoscaler *autoscalers.HPA) []*hpa.Reading {
	readings := make([]*hpa.Reading, len(autoscaler.Policy.Metrics))
	for i, source := range autoscaler.Policy.Metrics {
		metric := provider.Metric{Namespace: autoscaler.Namespace, Name: source.Name, Selector: source.Selector}
		if source.Type != autoscalingv2.ExternalMetricSourceType || l.isDelegated(metric) {
			continue
		}
		read := l.config.Provider.Read(metric)
		reading := &hpa.Reading{Query: read.Query}
		if failure := read.Failure; failure != nil {
			reading.Failure, reading.FailureReason = failure.Message, string(failure.Reason)
		}
		if read.Sample != nil {
			served, failure := servedValue(metric.Name, *read.Sample, l.readersOf(metric))
			if reading.HasValue, reading.Value, reading.Time = failure == nil, served.Value, served.Timestamp; failure != nil {
				reading.Failure, reading.FailureReason = failure.Message, string(failure.Reason)
			}
		}
		readings[i] = reading
	}
	return readings
}
