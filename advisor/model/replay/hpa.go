package replay

import (
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
)

// HPA is a HorizontalPodAutoscaler.
type HPA struct {
	Policy hpa.Policy
	Inputs Inputs
}

// Bounds are minReplicas and maxReplicas.
func (a HPA) Bounds() (fewest, most int32) { return a.Policy.Min, a.Policy.Max }

// PerReplica is false only where the HPA itself divides a total by the replicas.
func (a HPA) PerReplica(metric int) bool { return hpaPerReplica(&a.Policy.Metrics[metric]) }

func hpaPerReplica(metric *hpa.Metric) bool {
	return metric.TargetType != autoscalingv2.AverageValueMetricType || metric.PerPod()
}

func (a HPA) start(w *workload) controller {
	const passes = int(time.Minute / hpa.SyncPeriod)
	seen, inputs := &hpa.Observation{Samples: make([]hpa.Sample, len(a.Policy.Metrics))}, make([]Input, len(a.Policy.Metrics))
	for i := range inputs {
		inputs[i] = a.Inputs.of(i, w.demand)
	}
	controller := hpa.NewController(a.Policy, seen)
	return func() Minute {
		replicas, ready := w.current(), w.ready()
		var decided *hpa.Decision
		for pass := 0; pass < passes; {
			ready = min(ready, replicas)
			seen.Replicas, seen.StatusReplicas, seen.Ready = replicas, replicas, ready
			for i := range inputs {
				seen.Samples[i] = w.hpaSample(&a.Policy.Metrics[i], &inputs[i], seen)
			}
			now := w.demand.Start.Add(time.Duration(w.minute()*passes+pass) * hpa.SyncPeriod)
			latest, made := controller.Sync(now, passes-pass-1)
			decided, replicas, pass = latest, latest.Recommended, pass+made
		}
		if replicas < decided.Proposed || decided.Reason == decision.MetricFailed {
			return Minute{Replicas: replicas, HeldBy: string(decided.Reason)}
		}
		return Minute{Replicas: replicas}
	}
}

func (w *workload) hpaSample(metric *hpa.Metric, input *Input, seen *hpa.Observation) hpa.Sample {
	newest, known := w.readInput(input)
	switch {
	case !known:
		return hpa.Sample{Failure: gapFailure}
	case metric.PerPod():
		sampled := min(newest.serving, seen.Ready)
		return hpa.Sample{Value: newest.perReplica(), Pods: sampled, Unready: seen.Replicas - seen.Ready, Missing: seen.Ready - sampled}
	}
	// Tidemark serves the peak, but not so that one which has passed adds replicas.
	peak, steady := w.peak(input, newest), hpa.Reader{Metric: *metric, Replicas: seen.Replicas}.Steady()
	if hpaPerReplica(metric) {
		return hpa.Sample{Value: max(newest.perReplica(), min(peak.perReplica(), steady))}
	}
	return hpa.Sample{Value: max(newest.demand, min(peak.demand, steady))}
}
