package provider

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Metric is an external metric as an autoscaler or a request names it.
type Metric struct {
	// Namespace is the autoscaler's, or the request's.
	Namespace string
	// Name is a Datadog metric name, or datadogmetric@[namespace:]name.
	Name string
	// Selector filters a plain name by tag. It may be nil.
	Selector *metav1.LabelSelector
}

// GroupedQuery is a Datadog query that returns one series for each value of a
// tag, such as "sum:jobs.running{service:web} by {pod_name}".
type GroupedQuery struct {
	Namespace string
	Query     string
}

// Needs are the values that one autoscaler reads.
type Needs struct {
	Metrics []Metric
	Grouped []GroupedQuery
	// OnRequest are fetched only when asked for. They give a request's name its case back.
	OnRequest []Metric
}

// Reading is what is known of a metric now. With neither Sample nor Failure,
// its first fetch is still under way. With both, the latest refresh failed and
// Sample is the last good value, which has not yet expired.
type Reading struct {
	// Query is the Datadog query with its variables unexpanded, if there is one.
	Query string
	// MaxAge is the age of the oldest point that Query may be served from.
	MaxAge time.Duration
	// Waived is a DatadogMetric's query.WaiveAnnotation.
	Waived string
	// LiveOnly stands in for Query where the source has present values and no
	// history, as a delegate does. It tells such metrics apart.
	LiveOnly string
	Sample   *Sample
	Failure  *Failure
	// Outdated is set, with a Failure and no Sample, where the latest refresh found
	// only a point that is too old to be served.
	Outdated *Sample
}

// Sample is what the latest reply showed of a metric. Recent buckets read low
// until all their data has arrived, so it has one value for adding replicas and
// another for removing them.
type Sample struct {
	// Value is the best estimate of the present, and may add replicas. Timestamp
	// and Carried are as in a Bucket.
	Value     float64
	Timestamp time.Time
	Carried   time.Duration
	// Newer is set where a later bucket reads lower, but may be partial.
	Newer Bucket
	// Higher is set where an earlier bucket reads higher, and is not older than Settled.
	Higher Bucket
	// Settled is the start of the newest bucket that is not expected to rise.
	Settled time.Time
	Doubt   Doubt
	// Shortage has the cause and the remedy of an Overdue sample, where they are known.
	Shortage string

	// BucketWidth is the time that a bucket covers, or 0 where that is unknown.
	BucketWidth time.Duration
	// Expires is when the sample stops being served, unless a newer one arrives.
	Expires time.Time
	// Skew is how far Datadog's clock is ahead. The times here allow for it.
	Skew time.Duration
}

// Bucket is one finite value.
type Bucket struct {
	Value float64
	// Timestamp is the bucket's start.
	Timestamp time.Time
	// Carried is how long before that the value may have been reported, since
	// Datadog carries a gauge forward while its source is silent.
	Carried time.Duration
}

// Peak is the highest bucket since the settled one. Only it may remove
// replicas, and only if the sample has no Doubt.
func (s Sample) Peak() Bucket {
	if s.Higher.Timestamp.IsZero() {
		return Bucket{s.Value, s.Timestamp, s.Carried}
	}
	return s.Higher
}

// DescribeDoubt completes a sentence that begins with the metric's name. It is empty without a Doubt.
func (s Sample) DescribeDoubt() string {
	if s.Shortage == "" {
		return s.Doubt.String()
	}
	return s.Doubt.String() + ": " + s.Shortage
}

// Doubt is a reason why a Sample may not remove replicas. The zero value is none.
type Doubt int

// The doubts.
const (
	// Rising has more than doubled since its settled bucket, and may rise on.
	Rising Doubt = iota + 1
	// Restored has no settled bucket, but is back at its level from before a gap.
	Restored
	// Unsettled has no settled bucket: the metric has just begun or resumed.
	Unsettled
	// Overdue is past its maximum age, and is kept only because quota is short.
	Overdue
)

// String completes a sentence that begins with the metric's name.
func (d Doubt) String() string {
	switch d {
	case Rising:
		return "is rising, and its newest buckets may be partial"
	case Restored, Unsettled:
		return "has only just begun or resumed, so its buckets may be partial"
	case Overdue:
		return "is past its maximum age, as a shortage of quota slows its refreshes"
	}
	return ""
}

// GroupedReading is what is known of a GroupedQuery now.
type GroupedReading struct {
	// Samples holds each group that has an unexpired point, by the value of its
	// tag. It is empty before the first fetch and after a failed refresh.
	Samples map[string]Sample
	Failure *Failure
}
