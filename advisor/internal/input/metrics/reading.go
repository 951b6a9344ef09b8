package metrics

import (
	"cmp"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/forecaster"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
	"github.com/tidemark-autoscaler/tidemark/provider"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

// Reading is one look at an External metric. A decision, its forecast and its
// findings all go by the same one, so they cannot disagree.
type Reading struct {
	Metric provider.Metric
	read   provider.Reading
}

func (s *Store) read(metric provider.Metric) Reading { return Reading{metric, s.provider.Read(metric)} }

// ReadWPA has a reading for each of a WPA's metrics, which is empty unless that is External.
func (s *Store) ReadWPA(wpa *autoscalers.WPA) []Reading {
	readings := make([]Reading, len(wpa.Policy.Metrics))
	for i, metric := range wpa.External {
		readings[i] = s.read(metric)
	}
	return readings
}

// ReadHPA is ReadWPA for an HPA.
func (s *Store) ReadHPA(stock *autoscalers.HPA) []Reading {
	readings := make([]Reading, len(stock.Policy.Metrics))
	for i, source := range stock.Policy.Metrics {
		if source.Type == autoscalingv2.ExternalMetricSourceType && !metricname.IsPolicy(source.Name) {
			readings[i] = s.read(provider.Metric{Namespace: stock.Namespace, Name: source.Name, Selector: source.Selector})
		}
	}
	return readings
}

// Query is Datadog's, with its variables unexpanded, if there is one.
func (r Reading) Query() string { return r.read.Query }

// FailureReason is empty while the metric does not fail.
func (r Reading) FailureReason() provider.Reason {
	if r.read.Failure == nil {
		return ""
	}
	return r.read.Failure.Reason
}

// Sample is the reading as a WPA's decision takes it, and when that expires, if it does.
func (r Reading) Sample() (sample decision.Sample, expires time.Time) {
	if point := cmp.Or(r.read.Sample, r.read.Outdated); point != nil {
		sample, expires = decision.Sample{
			HasValue: true, Value: point.Value, Time: point.Timestamp, Width: point.BucketWidth, Carried: point.Carried,
			Newer: decision.Bucket{Value: point.Newer.Value, Time: point.Newer.Timestamp, Carried: point.Newer.Carried},
			Peak:  point.Higher.Value, Settled: point.Settled, Doubt: point.DescribeDoubt(),
		}, point.Expires
	}
	if r.read.Failure != nil {
		sample.Failure = r.read.Failure.Message
	}
	return sample, expires
}

// Served is the reading as an HPA's request would be answered. It is nil for a metric
// that only the HPA's status shows: a LiveOnly one, which nothing polls for an HPA, or KEDA's.
func (r Reading) Served(choose provider.Choice) *hpa.Reading {
	if r.read.LiveOnly != "" || r.FailureReason() == provider.ReasonOtherProvider {
		return nil
	}
	reading, failure := &hpa.Reading{Query: r.read.Query}, r.read.Failure
	if r.read.Sample != nil {
		served, refusal := choose(*r.read.Sample)
		reading.HasValue, reading.Value, reading.Time, failure = refusal == nil, served.Value, served.Timestamp, cmp.Or(refusal, failure)
	}
	if failure != nil {
		reading.Failure, reading.FailureReason = failure.Message, string(failure.Reason)
	}
	return reading
}

// fresh leaves out a last good value, which says nothing of the present.
func (r Reading) fresh() *provider.Sample {
	if r.read.Failure != nil {
		return nil
	}
	return r.read.Sample
}

// Identity changes when the metric's past no longer says anything of its future. It is
// empty while a DatadogMetric is missing or invalid. A liveOnly metric has no history.
func (r Reading) Identity() (identity string, liveOnly bool) {
	return cmp.Or(r.read.Query, r.read.LiveOnly), r.read.LiveOnly != ""
}

// Demand is what a forecast may learn from. It is nil for the partial buckets of a metric that has just resumed.
func (r Reading) Demand() *forecaster.Sample {
	if point := r.fresh(); point != nil && point.Doubt != provider.Unsettled {
		return &forecaster.Sample{Value: point.Value, Start: point.Timestamp, Width: point.BucketWidth}
	}
	return nil
}

// Source describes the metric's query, for findings.
func (r Reading) Source(now time.Time) (source findings.Source) {
	if r.FailureReason() == provider.ReasonInvalidMetric {
		source.Problem = r.read.Failure.Message
	} else if r.read.Query == "" {
		return source
	}
	source.Live, source.Plain = true, !strings.Contains(r.Metric.Name, "@")
	source.Tree, source.MaxAge, source.Waivers = query.Parse(r.read.Query), r.read.MaxAge, findings.ParseWaivers(r.read.Waived)
	source.NoData = slices.Contains([]provider.Reason{provider.ReasonNoData, provider.ReasonNoRecentData, provider.ReasonStale, provider.ReasonBadQuery}, r.FailureReason())
	if point := r.fresh(); point != nil {
		source.Bucket, source.Skew = point.BucketWidth, point.Skew
		source.Age = now.Sub(cmp.Or(point.Newer.Timestamp, point.Timestamp))
	}
	return source
}
