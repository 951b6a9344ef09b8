package delegate

import (
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Why a delegated metric has no value. Each has a remedy of its own.
const (
	// reasonInvalidMetric is a name or selector that Tidemark cannot send, or that the delegate rejects.
	reasonInvalidMetric metav1.StatusReason = "InvalidMetric"
	// reasonNotFound is a metric that the delegate does not know.
	reasonNotFound metav1.StatusReason = "DelegateMetricNotFound"
	// reasonNoData is an answer with no items.
	reasonNoData metav1.StatusReason = "DelegateNoData"
	// reasonUntrusted is a certificate that cannot be read or verified.
	reasonUntrusted metav1.StatusReason = "DelegateUntrusted"
	// reasonNoToken means that the cluster issued no token to show the delegate.
	reasonNoToken metav1.StatusReason = "DelegateNoToken"
	// reasonRefused means that the delegate does not accept the token or the client certificate.
	reasonRefused metav1.StatusReason = "DelegateRefused"
	// reasonUnavailable is a delegate that is down, slow, overloaded or failing.
	reasonUnavailable metav1.StatusReason = "DelegateUnavailable"
	// reasonUnusableReply is an answer from which no value can be taken.
	reasonUnusableReply metav1.StatusReason = "DelegateUnusableReply"
)

// failf returns the external metrics API's answer. Most are 500 whatever the
// delegate said: a client would take its 401 or 403 to be about the client's
// own credentials, and its 429 or 503 to be about the whole APIService.
func failf(reason metav1.StatusReason, format string, args ...any) *apierrors.StatusError {
	status := metav1.Status{Status: metav1.StatusFailure, Reason: reason, Message: fmt.Sprintf(format, args...)}
	switch reason {
	case reasonInvalidMetric:
		status.Code = http.StatusBadRequest
	case reasonNotFound:
		status.Code = http.StatusNotFound
	default:
		status.Code = http.StatusInternalServerError
	}
	return &apierrors.StatusError{ErrStatus: status}
}
