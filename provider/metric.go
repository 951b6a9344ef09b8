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

// Consumer is an object that needs values kept fresh.
type Consumer struct {
	// Kind is "hpa" or "wpa", as a DatadogMetric's status lists it.
	Kind      string
	Namespace string
	Name      string
}

// Needs are the values that one Consumer reads.
type Needs struct {
	Metrics []Metric
	Grouped []GroupedQuery
}

// Reading is what is known of a metric now. With neither Sample nor Failure,
// its first fetch is still under way. With both, the latest refresh failed and
// Sample is the last good value, which has not yet expired.
type Reading struct {
	// Query is the Datadog query with its variables unexpanded, if there is one.
	Query   string
	Sample  *Sample
	Failure *Failure
}

// Sample is one finite, unexpired point.
type Sample struct {
	Value float64
	// Timestamp is the start of the point's bucket.
	Timestamp time.Time
	// BucketWidth is the time that the point covers, or 0 where that is unknown.
	BucketWidth time.Duration
	// Expires is when the point stops being served, unless a newer one arrives.
	Expires time.Time
}

// GroupedReading is what is known of a GroupedQuery now.
type GroupedReading struct {
	// Samples holds each group that has an unexpired point, by the value of its
	// tag. It is empty before the first fetch and after a failed refresh.
	Samples map[string]Sample
	Failure *Failure
}
