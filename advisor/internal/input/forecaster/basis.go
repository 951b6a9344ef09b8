package forecaster

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/klog/v2"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/measure"
	"github.com/tidemark-autoscaler/tidemark/provider"
	"github.com/tidemark-autoscaler/tidemark/provider/history"
)

const (
	// largestMeasuring subjects have three series each, of which a week fits in one answer.
	largestMeasuring = 19
	// remeasure follows what new code costs for each request.
	remeasure = 24 * time.Hour
)

// measuring is what history has shown of a replica's capacity.
type measuring struct {
	measure.Capacity
	// cpuRequest is the one that it was measured at.
	cpuRequest float64
	due        time.Time
}

// at returns the capacity of a pod with another request. Only CPUFit knows that a larger one carries more.
func (m measuring) at(cpuRequest float64) float64 {
	if m.cpuRequest > 0 && cpuRequest > 0 && (m.From == measure.CPUFit || cpuRequest < m.cpuRequest) {
		return m.PerReplica * (cpuRequest / m.cpuRequest)
	}
	return m.PerReplica
}

// updateBasis takes what is stated, or else what is measured. With no pod to show something, it stays as it was.
func (e *entry) updateBasis() {
	basis, stated := &e.basis, e.subject.Goal
	basis.OfCPU, basis.CPURequest = e.subject.OfCPU, cmp.Or(e.origin.CPURequest, basis.CPURequest)
	switch seen := e.origin.Startup; {
	case !e.subject.MeasuresStartup:
		basis.Startup, basis.StartupFrom = stated.Startup, measure.Stated
	case seen.From == measure.Pods || basis.StartupFrom != measure.Pods:
		basis.Startup, basis.StartupFrom = seen.Time, seen.From
	}
	evidence := measure.Evidence{Stated: stated.Capacity}
	if basis.OfCPU {
		evidence.Request = basis.CPURequest
	}
	capacity := cmp.Or(measure.CapacityOf(evidence), measure.Capacity{PerReplica: e.measuring.at(basis.CPURequest), From: e.measuring.From})
	if capacity.PerReplica == 0 && e.origin.OwnTarget > 0 {
		capacity = measure.Capacity{PerReplica: e.origin.OwnTarget, From: forecast.OwnTarget}
	}
	if capacity.PerReplica == 0 {
		return
	}
	basis.Capacity, basis.CapacityFrom = capacity.PerReplica, capacity.From
	if e.goal.Capacity, e.goal.Startup = basis.Capacity, basis.Startup; e.model != nil {
		e.model.Resize(basis.Capacity, basis.Startup)
	}
	if e.relay != nil {
		e.relay.Resize(basis.Capacity)
	}
}

func (e *entry) inheritBasis(former forecast.Basis) {
	if e.basis = former; former.CapacityFrom == measure.CPUFit || former.CapacityFrom == measure.MostCarried {
		e.measuring.Capacity, e.measuring.cpuRequest = measure.Capacity{PerReplica: former.Capacity, From: former.CapacityFrom}, former.CPURequest
	}
}

func (e *entry) wantsMeasuring(now time.Time) bool {
	from := e.basis.CapacityFrom
	return from != measure.Stated && from != measure.Request && e.fresh && !e.subject.LiveOnly && !e.measuring.due.After(now) && e.origin.Workload.Check() == nil
}

// measureBatch reads the last week of some subjects whose capacity is due, and reports whether there were any.
func (f *Forecasts) measureBatch(ctx context.Context) bool {
	now := f.clock.Now()
	request := provider.HistoryRequest{From: now.Add(-forecast.Seed), Until: now, Background: true, Measures: []history.Measure{history.CPU, history.ReadyReplicas}}
	var batch []*entry
	f.mu.RLock()
	for _, e := range f.entries {
		if f.board.Polling() && e.wantsMeasuring(now) {
			batch = append(batch, e)
		}
	}
	// The workloads of a namespace share queries.
	slices.SortFunc(batch, func(a, b *entry) int {
		return cmp.Compare(a.subject.Autoscaler.Namespace, b.subject.Autoscaler.Namespace)
	})
	batch = batch[:min(len(batch), largestMeasuring)]
	evidence := make([]measure.Evidence, len(batch))
	for i, e := range batch {
		if request.Workloads, evidence[i].CPURequest = append(request.Workloads, e.origin.Workload), e.basis.CPURequest; !e.subject.OfCPU {
			request.Metrics = append(request.Metrics, e.origin.Metric)
		}
	}
	f.mu.RUnlock()
	if len(batch) == 0 {
		return false
	}

	past, err := f.source.History(ctx, request)
	if err != nil && ctx.Err() == nil {
		klog.FromContext(ctx).Info("Cannot measure what replicas carry; will retry", "forecasts", len(batch), "cause", err)
	}
	for i, e := range batch {
		if err == nil {
			cpu := past.Workloads[i][0].Series
			if evidence[i].Demand, evidence[i].CPU, evidence[i].Ready = cpu, cpu, past.Workloads[i][1].Series; !e.subject.OfCPU {
				evidence[i].Demand, past.Metrics = past.Metrics[0].Series, past.Metrics[1:]
			}
		}
		f.recordCapacity(e, measuring{measure.CapacityOf(evidence[i]), evidence[i].CPURequest, now.Add(remeasure)})
	}
	return true
}

func (f *Forecasts) recordCapacity(e *entry, measured measuring) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case measured.PerReplica == 0:
		e.measuring.due = f.clock.Now().Add(longestBackoff)
	case measured.From == measure.MostCarried && e.measuring.PerReplica > 0:
		// The budget has replicas carry more than their capacity at times, which must not raise it.
		e.measuring.due = measured.due
	default:
		e.measuring = measured
	}
	if e.updateBasis(); f.entries[e.subject.Autoscaler] == e && f.refresh(e) {
		f.notify(e.subject.Autoscaler)
	}
}
