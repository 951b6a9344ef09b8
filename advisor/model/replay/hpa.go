package replay

import (
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
)

// HPA is a HorizontalPodAutoscaler.
type HPA struct {
	Policy hpa.Policy
	Inputs Inputs
	// Controls are those of the ScalingPolicy that the last metric reads, or nil if it reads none.
	Controls *decision.Controls
}

// DemandMetric is the index of the input that a forecast is of: the first total, or else
// the pods' CPU. For an HPA that has neither, the input of the policy's metric is that CPU.
func (a HPA) DemandMetric() int {
	metrics := a.Policy.Metrics
	if total := slices.IndexFunc(metrics, func(m hpa.Metric) bool { return m.IsTotal() && !m.IsPolicy() }); total >= 0 {
		return total
	}
	return slices.IndexFunc(metrics, func(m hpa.Metric) bool {
		return m.Type == autoscalingv2.ResourceMetricSourceType && m.Name == string(corev1.ResourceCPU) || m.IsPolicy()
	})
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
	var server *policyServer
	if a.Controls != nil {
		server, inputs = a.newPolicyServer(w), inputs[:len(inputs)-1]
	}
	controller := hpa.NewController(a.Policy, seen)
	return func() Minute {
		if server != nil {
			server.startMinute()
		}
		replicas, ready := w.current(), w.ready()
		var decided *hpa.Decision
		for pass := 0; pass < passes; {
			ready = min(ready, replicas)
			seen.Replicas, seen.StatusReplicas, seen.Ready = replicas, replicas, ready
			for i := range inputs {
				seen.Samples[i] = w.hpaSample(&a.Policy.Metrics[i], &inputs[i], seen)
			}
			now := w.demand.Start.Add(time.Duration(w.minute()*passes+pass) * hpa.SyncPeriod)
			if server != nil {
				server.serve(seen, now)
			}
			latest, made := controller.Sync(now, passes-pass-1)
			decided, replicas, pass = latest, latest.Recommended, pass+made
		}
		minute := Minute{Replicas: replicas, Forecast: server != nil && server.inForce}
		if replicas < decided.Proposed || decided.Reason == decision.MetricFailed {
			minute.HeldBy = string(decided.Reason)
		}
		return minute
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
