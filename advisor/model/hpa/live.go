package hpa

import (
	"cmp"
	"math"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

// Target is a workload as the controller sees it.
type Target struct {
	Replicas, StatusReplicas int32
	Pods                     Pods
}

// Pods counts those that match a target's selector, whoever owns them.
type Pods struct {
	// Ready includes pods that are being deleted; the other counts do not.
	Ready int32
	// Serving are Running and Ready, Unready only Running.
	Serving, Unready, Pending int32
}

// Add counts one more.
func (p *Pods) Add(pod decision.PodState) {
	ready := pod.Phase == corev1.PodRunning && pod.Ready
	if ready {
		p.Ready++
	}
	switch {
	case pod.Terminating || pod.Finished():
	case ready:
		p.Serving++
	case pod.Phase == corev1.PodPending:
		p.Pending++
	default:
		p.Unready++
	}
}

// AllReady stands for a target of which only the count is known.
func AllReady(replicas int32) Target {
	return Target{Replicas: replicas, StatusReplicas: replicas, Pods: Pods{Ready: replicas, Serving: replicas}}
}

// Reading is an External metric as its provider has it now.
type Reading struct {
	Query string
	// HasValue with a Failure is the last good value, which the controller is still served.
	HasValue               bool
	Value                  float64
	Time                   time.Time
	Failure, FailureReason string
}

// Live is what can be seen of an HPA that a real controller runs.
type Live struct {
	Policy Policy
	Status Status
	Target Target
	// Readings has one entry for each of the policy's metrics; nil for one that only the status shows.
	Readings []*Reading
}

func (l *Live) observe() Observation {
	seen := Observation{
		Replicas: l.Target.Replicas, StatusReplicas: l.Target.StatusReplicas, Ready: l.Target.Pods.Ready, Samples: make([]Sample, len(l.Readings)),
	}
	for i, reading := range l.Readings {
		switch failure := l.Status.Failure; {
		case failure.Reason == "AmbiguousSelector" || failure.Reason == "InvalidSelector": // it then reads no metric at all
			seen.Samples[i].Failure = failure.String()
		case reading == nil:
			seen.Samples[i] = l.statusSample(i)
		case reading.HasValue:
			seen.Samples[i].Value = reading.Value
		default:
			seen.Samples[i].Failure = cmp.Or(reading.Failure, "its first value has not arrived")
		}
	}
	return seen
}

// Failure says why the controller has no value of a metric that only its status shows. It reads none at 0 replicas.
func (l *Live) Failure(index int) string {
	if !l.Status.Written || l.Target.Replicas == 0 {
		return ""
	}
	return l.statusSample(index).Failure
}

func (l *Live) statusSample(index int) Sample {
	status, metric, pods := &l.Status, l.Policy.Metrics[index], l.Target.Pods
	sample := Sample{Value: status.figures[index], Replicas: status.Measured}
	if !metric.PerPod() && metric.TargetType == autoscalingv2.AverageValueMetricType {
		sample.Value = l.total(sample.Value)
	}
	// A controller that fails with every figure in place has left them from an earlier pass.
	outdated := status.Failure.Reason != "" && status.Failure.Reason != "FailedUpdateScale" && !slices.ContainsFunc(status.figures, math.IsNaN)
	switch {
	case status.Failure.Reason != "" && (outdated || math.IsNaN(sample.Value)):
		return Sample{Failure: status.Failure.String()}
	case math.IsNaN(sample.Value):
		return Sample{Failure: "the HPA's status shows no value for it; see `kubectl describe hpa`"}
	case status.Measured != l.Target.Replicas:
		// Today's pods are not those that were measured. Multiplying by them would answer one load twice.
		sample.Pods = status.Measured
		return sample
	case !metric.PerPod():
		return sample
	case metric.Name == string(corev1.ResourceCPU): // which is high while a pod starts
		sample.Pods, sample.Unready = pods.Serving, pods.Pending+pods.Unready
	default:
		sample.Pods, sample.Unready = pods.Serving+pods.Unready, pods.Pending
	}

	// Which pods had no sample is not shown, but what came of it may be.
	if status.direct {
		sample.AtMost = status.Desired
		if len(l.Policy.Metrics) == 1 {
			sample.AtLeast = status.Desired
		}
	}
	return sample
}

// total is what the controller shared among the pods that existed, a rollout's surge included; NaN for no pods.
func (l *Live) total(average float64) float64 {
	pods := l.Status.Measured
	if pods == l.Target.Replicas {
		pods = l.Target.StatusReplicas
	}
	if pods <= 0 {
		return math.NaN()
	}
	return totalBehind(milliOf(average), float64(pods)) / 1000
}
