package hpa

import (
	"math"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
)

const (
	// MaxValue is the most that the controller can read: it counts thousandths in 64 bits.
	MaxValue = maxMilli / 1000
	// mostAsked is half of what the controller's 32 bits hold, as pods can outnumber the replicas.
	mostAsked = 1 << 30
	// mostPods keeps a huge maxReplicas from capping values that are in use.
	mostPods = 1 << 17
)

// Reader is an HPA as the reader of one of its External metrics. It tells what
// the controller would make of a value.
type Reader struct {
	Policy *Policy
	Metric Metric
	// Replicas is the target's count, and Min the fewest that the HPA can leave.
	Replicas, Min int32
	LastScale     time.Time
}

// PerReplica reports whether the value should fall as replicas are added.
func (r Reader) PerReplica() bool { return r.Metric.TargetType == autoscalingv2.ValueMetricType }

// Steady is the value at which the count stays as it is.
func (r Reader) Steady() float64 {
	if r.PerReplica() {
		return float64(r.Metric.Target) / 1000
	}
	return float64(r.Metric.Target) * float64(r.Replicas) / 1000
}

// Raises reports whether a value asks for more replicas, and could get them.
func (r Reader) Raises(value float64) bool {
	return 0 < r.Replicas && r.Replicas < r.Policy.Max && value > r.Steady()*(1+r.Policy.Up.Tolerance)
}

// Lowers reports whether a value asks for fewer replicas, and could get them.
func (r Reader) Lowers(value float64) bool {
	ratio := value / r.Steady()
	return r.Replicas > r.Min && ratio < 1-r.Policy.Down.Tolerance && math.Ceil(ratio*float64(r.Replicas)) < float64(r.Replicas)
}

// Most is the highest value that is safe from overflow, which would turn the count negative.
func (r Reader) Most() float64 {
	most := float64(r.Metric.Target) / 1000 * mostAsked
	if r.PerReplica() {
		most /= float64(min(max(r.Policy.Max, r.Replicas), mostPods))
	}
	return most
}
