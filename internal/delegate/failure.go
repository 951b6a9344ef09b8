package delegate

import (
	"fmt"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Reason names one kind of Failure. Each has a remedy of its own.
type Reason string

const (
	// ReasonInvalidMetric is a name or selector that Tidemark cannot send, or that the delegate rejects.
	ReasonInvalidMetric Reason = "InvalidMetric"
	// ReasonNotFound is a metric that the delegate does not know.
	ReasonNotFound Reason = "DelegateMetricNotFound"
	// ReasonNoData is an answer with no items.
	ReasonNoData Reason = "DelegateNoData"
	// ReasonUntrusted is a certificate that cannot be read or verified.
	ReasonUntrusted Reason = "DelegateUntrusted"
	// ReasonRefused means that the delegate does not accept Tidemark's identity.
	ReasonRefused Reason = "DelegateRefused"
	// ReasonUnavailable is a delegate that is down, slow, overloaded or failing.
	ReasonUnavailable Reason = "DelegateUnavailable"
	// ReasonUnusableReply is an answer from which no value can be taken.
	ReasonUnusableReply Reason = "DelegateUnusableReply"
)

// Failure says why a delegated metric has no value.
type Failure struct {
	Reason Reason
	// Message names the delegate, the cause and the remedy.
	Message string
}

func failf(reason Reason, format string, args ...any) *Failure {
	return &Failure{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func (f *Failure) Error() string { return f.Message }

// Status is the external metrics API's answer. Most are 500 whatever the
// delegate said: a client would take its 401 or 403 to be about the client's
// own credentials, and its 429 or 503 to be about the whole APIService.
func (f *Failure) Status() metav1.Status {
	status := metav1.Status{Status: metav1.StatusFailure, Reason: metav1.StatusReason(f.Reason), Message: f.Message}
	switch f.Reason {
	case ReasonInvalidMetric:
		status.Code = http.StatusBadRequest
	case ReasonNotFound:
		status.Code = http.StatusNotFound
	default:
		status.Code = http.StatusInternalServerError
	}
	return status
}
