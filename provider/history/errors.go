package history

import (
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// NoQuotaError is a wait for quota that is longer than the caller's patience.
type NoQuotaError struct {
	// Wait is how long until the call is worth making again.
	Wait     time.Duration
	shortage store.Shortage
}

func (e *NoQuotaError) Error() string {
	return fmt.Sprintf("no quota is left for history; ask again in %s", e.Wait.Round(time.Second))
}

func (e *NoQuotaError) Unwrap() error {
	return faultError{store.Fault{Kind: store.NoQuota, Shortage: e.shortage}}
}

// ClusterError refuses all workloads, since they might be another cluster's.
type ClusterError struct {
	Cause   metav1.CauseType
	message string
}

// The causes of a ClusterError, which its API status has too.
const (
	// UnknownCluster is mended by the cluster's name.
	UnknownCluster metav1.CauseType = "UnknownCluster"
	// SharedName is a name that would add up several clusters.
	SharedName metav1.CauseType = "SharedClusterName"
)

func clusterErrorf(cause metav1.CauseType, format string, args ...any) error {
	return &ClusterError{cause, fmt.Sprintf(format, args...)}
}

// IsClusterError recognises one that has come through the API too.
func IsClusterError(err error) bool {
	return apierrors.HasStatusCause(err, UnknownCluster) || apierrors.HasStatusCause(err, SharedName)
}

func (e *ClusterError) Error() string { return e.message }

// Status makes it a bad request.
func (e *ClusterError) Status() metav1.Status {
	status := apierrors.NewBadRequest(e.message).Status()
	status.Details = &metav1.StatusDetails{Causes: []metav1.StatusCause{{Type: e.Cause, Field: "spec.clusterName"}}}
	return status
}

// faultError is a failure at Datadog. The server words its Fault as it does a live value's.
type faultError struct{ fault store.Fault }

func (e faultError) Fault() store.Fault { return e.fault }

func (e faultError) Error() string {
	switch fault := e.fault; fault.Kind {
	case store.SeveralSeries:
		return fmt.Sprintf("the query returns %d series; remove its by clause, or narrow its filter to one group", fault.Series)
	case store.Rejected:
		return fmt.Sprintf("Datadog rejects the query, saying \"%s\"; correct it", fault.Detail)
	case store.TooLarge:
		return fmt.Sprintf("the reply is over the limit of %d MiB; narrow the query's filter", datadog.MaxReplyBytes>>20)
	case store.BadKeys:
		return fmt.Sprintf("Datadog refuses the keys (%s); check them, their site and the timeseries_query scope", fault.Detail)
	default:
		return fmt.Sprintf("Datadog gave no history: %s; try again, and check that any proxy lets POST %s through", fault.Detail, datadog.V2.Endpoint())
	}
}
