package replay

import (
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
)

// HPA is a HorizontalPodAutoscaler with one metric.
type HPA struct{ Policy hpa.Policy }

// Bounds are minReplicas and maxReplicas.
func (a HPA) Bounds() (fewest, most int32) { return a.Policy.Min, a.Policy.Max }

// PerReplica is false only where the HPA itself divides a total by the replicas.
func (a HPA) PerReplica() bool {
	metric := a.Policy.Metrics[0]
	return metric.PerPod() || metric.TargetType != autoscalingv2.AverageValueMetricType
}

// syncPeriod is kube-controller-manager's default. It matters: each pass may double the count.
const syncPeriod = 15 * time.Second

func (a HPA) start(w *workload) controller {
	var history hpa.History
	seen := hpa.Observation{Samples: make([]hpa.Sample, 1)}
	return func() Minute {
		minute, ready := Minute{Replicas: w.current()}, w.ready()
		newest, known := w.read()
		for pass := time.Duration(0); pass < time.Minute; pass += syncPeriod {
			now, current := w.now().Add(pass), minute.Replicas
			ready = min(ready, current)
			seen.Replicas, seen.StatusReplicas, seen.Ready = current, current, ready
			if seen.Samples[0] = a.sample(newest, seen); !known {
				seen.Samples[0] = hpa.Sample{Failure: gapFailure}
			}
			var decided hpa.Decision
			decided, history = hpa.Decide(a.Policy, seen, history, now)
			history = history.Scaled(current, decided.Recommended, now)

			minute = Minute{Replicas: decided.Recommended}
			if reason := decided.Steps[len(decided.Steps)-1].Reason; decided.Recommended < decided.Proposed || reason == decision.MetricFailed {
				minute.HeldBy = string(reason)
			}
			// If this sync asks for no change, neither will the minute's others. The stabilization windows need only the last.
			if decided.Proposed == current && decided.Recommended == current {
				pass = max(pass, time.Minute-2*syncPeriod)
			}
		}
		return minute
	}
}

func (a HPA) sample(newest reading, seen hpa.Observation) hpa.Sample {
	switch {
	case a.Policy.Metrics[0].PerPod():
		sampled := min(newest.serving, seen.Ready)
		return hpa.Sample{Value: newest.perReplica(), Pods: sampled, Unready: seen.Replicas - seen.Ready, Missing: seen.Ready - sampled}
	case a.PerReplica():
		return hpa.Sample{Value: newest.perReplica()}
	}
	return hpa.Sample{Value: newest.demand}
}
