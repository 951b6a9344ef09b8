package provider

import (
	"fmt"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Reason names one kind of Failure. Each has a remedy of its own.
type Reason string

// Reasons that last until someone edits an object.
const (
	// ReasonInvalidMetric is a name or selector that cannot become a query.
	ReasonInvalidMetric Reason = "InvalidMetric"
	// ReasonOtherProvider is a metric that belongs to KEDA, or the history of a delegate's.
	ReasonOtherProvider Reason = "OtherProvider"
	// ReasonNotFound is a reference to a DatadogMetric that does not exist.
	ReasonNotFound Reason = "DatadogMetricNotFound"
	// ReasonPolicyNotFound is a ScalingPolicy that does not exist, or whose HPA does not.
	ReasonPolicyNotFound Reason = "ScalingPolicyNotFound"
	// ReasonCrossNamespace is a refused reference to another namespace.
	ReasonCrossNamespace Reason = "CrossNamespaceReference"
	// ReasonBadQuery is a query or DatadogMetric that Tidemark or Datadog refuses.
	ReasonBadQuery Reason = "BadQuery"
	// ReasonSeveralSeries is a query that does not give exactly one value.
	ReasonSeveralSeries Reason = "SeveralSeries"
)

// Reasons that can pass by themselves.
const (
	// ReasonNoData is a metric that a wider look has confirmed to be absent.
	ReasonNoData Reason = "NoData"
	// ReasonNoRecentData is an empty window whose metric may only be late.
	ReasonNoRecentData Reason = "NoRecentData"
	// ReasonStale is a metric whose points are older than its maximum age.
	ReasonStale Reason = "Stale"
	// ReasonBadKeys means that Datadog refuses the API or application key.
	ReasonBadKeys Reason = "BadKeys"
	// ReasonNoQuota means that the rate limit, or an allowance within it, is spent.
	ReasonNoQuota Reason = "NoQuota"
	// ReasonOutage means that Datadog gave no usable answer.
	ReasonOutage Reason = "Outage"
	// ReasonUnusableReply is an answer that cannot be trusted, such as one with NaN.
	ReasonUnusableReply Reason = "UnusableReply"
	// ReasonUnsettled is a value that may not remove replicas, and would.
	ReasonUnsettled Reason = "Unsettled"
	// ReasonNegative is a value below zero, which no autoscaler's arithmetic can take.
	ReasonNegative Reason = "NegativeValue"
	// ReasonTooLarge is a value that overflows one HPA's arithmetic, and that cannot be capped without shrinking another.
	ReasonTooLarge Reason = "ValueTooLarge"
	// ReasonNotReady means that the answer was not known yet when the request ended.
	ReasonNotReady Reason = "NotReady"
)

// Failure says why a metric has no fresh value.
type Failure struct {
	Reason Reason
	// Message names the cause and the remedy. It holds no key and no expanded variable.
	Message string
}

func failf(reason Reason, format string, args ...any) *Failure {
	return &Failure{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func (f *Failure) Error() string { return f.Message }

// Status is the external metrics API's answer.
//
// KEDA turns 422 into a value, so only a confirmed absence has it. Trouble at
// Datadog is 500, with the cause in the reason: clients take 401 and 403 to be
// about their own credentials, 429 to be an order to retry, and 503 to mean
// that the whole APIService is down.
func (f *Failure) Status() metav1.Status {
	code, ok := statusCodes[f.Reason]
	if !ok {
		code = http.StatusInternalServerError
	}
	return metav1.Status{
		Status:  metav1.StatusFailure,
		Code:    code,
		Reason:  metav1.StatusReason(f.Reason),
		Message: f.Message,
	}
}

var statusCodes = map[Reason]int32{
	ReasonInvalidMetric:  http.StatusBadRequest,
	ReasonCrossNamespace: http.StatusForbidden,
	ReasonPolicyNotFound: http.StatusNotFound,
	ReasonNotFound:       http.StatusNotFound,
	ReasonOtherProvider:  http.StatusNotFound,
	ReasonNoData:         http.StatusUnprocessableEntity,
}
