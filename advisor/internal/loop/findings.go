package loop

import (
	"cmp"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

// findings returns those of a WPA that its report does not have. They are
// worked out when a Recommendation is read, so a decision never pays for them.
func (l *Loop) findings(e *evaluation) []findings.Finding {
	if e.wpa.Invalid != nil {
		return nil
	}
	extension, policy := l.view.PolicyFor(e.wpa.Key()), e.wpa.Policy
	policy.Controls = extension.Controls
	subject := findings.WPA{Target: e.Spec.ScaleTargetRef, Policy: &policy, Sources: make([]findings.Source, len(policy.Metrics))}
	for i, metric := range policy.Metrics {
		if metric.Source == decision.External {
			subject.Sources[i] = l.findingsSource(externalMetric(e.wpa.Namespace, e.Spec.Metrics[i].External), e.Now)
		}
	}
	if !e.Spec.DryRun {
		subject.Rivals = rivalsOf(l.view.Rivals(workload.Reference{Namespace: e.wpa.Namespace, CrossVersionObjectReference: e.Target}, "WPA "+e.wpa.Name))
	}
	if e.Fault.Reason == "" {
		subject.Live = &findings.Live{
			Decision: &e.Decision, Samples: e.Samples, History: e.History,
			Scales: func() []recommendationv1alpha1.Scale { return l.climbOf(e) },
		}
	}
	return slices.Concat(subject.Findings(), findings.BrokenControls(extension.Problem), findings.Controls(&policy))
}

// climb is the scales since a WPA's metrics last left their band upwards.
type climb struct {
	since, lastScale time.Time
	scales           []recommendationv1alpha1.Scale
}

// climbOf decodes the journal once for each scale, or every list would do so
// for every WPA that is stuck above its band.
func (l *Loop) climbOf(e *evaluation) []recommendationv1alpha1.Scale {
	record, found := l.records.find(e.wpa), climb{since: e.History.AboveSince, lastScale: e.History.LastScale}
	if record == nil {
		return nil
	}
	if known := record.climb.Load(); known != nil && known.since.Equal(found.since) && known.lastScale.Equal(found.lastScale) {
		return known.scales
	}
	for _, scale := range l.journal.Scales(e.wpa.UID) {
		if !scale.Time.Time.Before(found.since.Truncate(time.Second)) {
			scale.Steps = nil
			found.scales = append(found.scales, scale)
		}
	}
	// A follower may learn of a scale before the journal has it.
	if len(found.scales) > 0 && !found.scales[0].Time.Time.Before(found.lastScale.Truncate(time.Second)) || e.Now.Sub(found.lastScale) > watchLag {
		record.climb.Store(&found)
	}
	return found.scales
}

// hpaFindings returns those of a valid HPA.
func (l *Loop) hpaFindings(name string, target workload.Reference, policy *hpa.Policy, replicas recommendationv1alpha1.Replicas) []findings.Finding {
	subject := findings.HPA{
		Target: target.CrossVersionObjectReference, Policy: policy, Sources: make([]findings.Source, len(policy.Metrics)),
		Rivals: rivalsOf(l.view.Rivals(target, "HPA "+name)),
		Live:   &findings.Replicas{Current: replicas.Current, Proposed: replicas.Proposed, Max: policy.Max},
	}
	now := l.config.Clock.Now()
	for i, metric := range policy.Metrics {
		if metric.Type == autoscalingv2.ExternalMetricSourceType {
			subject.Sources[i] = l.findingsSource(provider.Metric{Namespace: target.Namespace, Name: metric.Name, Selector: metric.Selector}, now)
		}
	}
	return subject.Findings()
}

func rivalsOf(names []string) findings.Rivals {
	return findings.Rivals{Names: names, Count: len(names)}
}

func (l *Loop) findingsSource(metric provider.Metric, now time.Time) (source findings.Source) {
	if l.isDelegated(metric) {
		return source
	}
	reading := l.config.Provider.Read(metric)
	source.Live, source.Text, source.Plain = true, reading.Query, !strings.Contains(metric.Name, "@")
	switch failure, sample := reading.Failure, reading.Sample; {
	case failure != nil && failure.Reason == provider.ReasonInvalidMetric:
		source.Problem = failure.Message
	case sample != nil && failure == nil: // in an outage, age says nothing of the metric
		source.Bucket, source.Skew = sample.BucketWidth, sample.Skew
		source.Age = now.Sub(cmp.Or(sample.Newer.Timestamp, sample.Timestamp))
	}
	return source
}
