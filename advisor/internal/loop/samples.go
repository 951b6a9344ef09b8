package loop

import (
	"cmp"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/metrics"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/output/report"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/spec"
	"github.com/tidemark-autoscaler/tidemark/internal/poller"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

const (
	// replyLife is how long a polled reply outlasts failing calls, as a Datadog value does by default.
	replyLife = 2 * time.Minute
	// maxReplyAge is when a reply's own timestamp makes it stale, so that it can only add replicas.
	maxReplyAge = 10 * time.Minute
)

func (l *Loop) readSamples(e *evaluation, pods []*workload.Pod) {
	e.Samples, e.Origins = make([]decision.Sample, len(e.Policy.Metrics)), make([]report.Origin, len(e.Policy.Metrics))
	for i, metric := range e.Policy.Metrics {
		switch metric.Source {
		case decision.Recommender:
			e.Samples[i] = l.adviceSample(e)
		case decision.Resource:
			e.Samples[i] = l.resourceSample(e, e.Spec.Metrics[i].Resource, pods)
		case decision.External:
			e.Samples[i], e.Origins[i] = l.externalSample(e, externalMetric(e.wpa.Namespace, e.Spec.Metrics[i].External))
		}
		if e.Samples[i] = e.Samples[i].Checked(metric.Source); e.Samples[i].Failure == decision.NegativeValue {
			e.Origins[i].FailureReason = string(provider.ReasonNegative)
		}
	}
}

func (l *Loop) externalSample(e *evaluation, metric provider.Metric) (sample decision.Sample, origin report.Origin) {
	if l.isDelegated(metric) {
		return l.delegatedSample(e, metric), origin
	}
	reading := l.config.Provider.Read(metric)
	origin.Query = reading.Query
	if failure := reading.Failure; failure != nil {
		sample.Failure, origin.FailureReason = failure.Message, string(failure.Reason)
	}
	if point := cmp.Or(reading.Sample, reading.Outdated); point != nil {
		sample.HasValue, sample.Value, sample.Time, sample.Width = true, point.Value, point.Timestamp, point.BucketWidth
		sample.Carried, sample.Newer = point.Carried, decision.Bucket{Value: point.Newer.Value, Time: point.Newer.Timestamp, Carried: point.Newer.Carried}
		sample.Peak, sample.Settled, sample.Doubt = point.Higher.Value, point.Settled, point.DescribeDoubt()
		e.expires = decision.Earlier(e.expires, point.Expires)
	}
	return sample, origin
}

func (l *Loop) resourceSample(e *evaluation, source *wpav1alpha1.ResourceMetricSource, pods []*workload.Pod) decision.Sample {
	result := l.usage.Get(e.wpa.Namespace)
	if result.Awaited() {
		return decision.Sample{}
	}
	query := metrics.Query{Resource: source.Name, WarmUp: spec.Seconds(e.Spec.ReadinessDelaySeconds)}
	if source.MetricSelector != nil {
		query.Selector, _ = metav1.LabelSelectorAsSelector(source.MetricSelector) // checked by spec.Compile
	}
	sample := result.Value.Sample(query, pods, e.Now)
	if result.Err != nil {
		sample.Failure = result.Err.Error()
	}
	return sample
}

// sampleOf fills in all but the value. stamped is the time that the reply itself gives.
func sampleOf[V any](result poller.Result[V], stamped, now time.Time) decision.Sample {
	sample := decision.Sample{HasValue: now.Sub(result.Fetched) < replyLife, Time: result.Fetched}
	switch {
	case result.Err != nil:
		sample.Failure = result.Err.Error()
	case sample.HasValue && now.Sub(stamped) > maxReplyAge:
		sample.Failure = fmt.Sprintf("its reply is dated %s, over %s ago; check the source behind it", stamped.UTC().Format(time.RFC3339), maxReplyAge)
	}
	return sample
}
