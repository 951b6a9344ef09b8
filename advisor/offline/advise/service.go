// Package advise says what to change in a service's autoscaler, and what that
// saves, from its history. It has no client, and each result depends on its arguments alone.
package advise

import (
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/measure"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

// Service is a workload, with its autoscaler if it has one.
type Service struct {
	Namespace string
	Target    autoscalingv2.CrossVersionObjectReference
	// Autoscaler is nil where there is none.
	Autoscaler *Reference
	// ManagedBy names what would undo a change made in the cluster, such as a Helm release.
	ManagedBy string
	// Problem, if set, says why there can be no advice.
	Problem error

	// Subject is the autoscaler or, without one, an HPA that keeps today's replicas.
	Subject load.Subject
	Pod     load.Pod
	Starts  []measure.PodStart
	// StartsInOrder is true where each pod waits until the one before is ready, as in most StatefulSets.
	StartsInOrder bool
	// Fewest is the least minimum with which PodDisruptionBudgets let a pod be evicted.
	Fewest  int32
	History History
}

// History is a service's past. Any series may be empty, and those that are not start together.
type History struct {
	// Metrics has the values of each of the autoscaler's, and CPU, by load.Metric.Key. A resource's is a sum over the pods.
	Metrics map[string]Past
	// Replicas is the count in the workload's spec.
	Replicas, Ready timeseries.Series
	CPURequests     timeseries.Series
	// Periods are those of CPU limits, and Throttled the ones in which a limit was reached.
	Periods, Throttled timeseries.Series
	// Min, Max and Target are an HPA's settings.
	Min, Max, Target timeseries.Series
	// Err is why one of the series besides Metrics could not be fetched.
	Err error
	// Settling is how long the server of External metrics waits before it believes a fall.
	Settling time.Duration
}

// Past is one metric's history.
type Past struct {
	timeseries.Series
	Query string
	// Lag is how late its values come.
	Lag time.Duration
	Err error
}

// Options are the user's. Only the prices and Headroom are meant to be set by default.
type Options struct {
	// Budget is the share of minutes that may be overloaded. Without one, it is today's.
	Budget *float64
	// Headroom is the share by which a replica may carry less than thought.
	Headroom float64
	Capacity float64
	Startup  time.Duration
	// Totals says that every External metric is a total, whatever its target takes it for.
	Totals bool

	CoreHourPrice, GiBHourPrice float64
}

// DefaultOptions have the prices that Datadog assumes.
func DefaultOptions() Options {
	return Options{Headroom: 0.1, CoreHourPrice: 0.0295, GiBHourPrice: 0.0053}
}
