package measure

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

const (
	// fewestMinutes of history are needed to learn a capacity from it.
	fewestMinutes = 6 * 60
	// closeTracking is the least share of CPU's variance that demand must explain.
	closeTracking = 0.8
)

// Evidence is what is known of a workload. Any part may be missing.
type Evidence struct {
	// Stated is the user's capacity.
	Stated float64
	// Request is one pod's request of the resource that is the demand; 0 for any other demand.
	Request float64
	// CPURequest is one pod's, in cores.
	CPURequest float64
	// Demand and CPU, in cores, are totals over the Ready replicas.
	Demand, CPU, Ready timeseries.Series
}

// Capacity is the demand that one replica can carry. The zero value is unknown.
type Capacity struct {
	PerReplica float64
	From       Source
}

// CapacityOf takes the first that there is of Stated, Request, CPUFit and MostCarried.
func CapacityOf(e Evidence) Capacity {
	switch {
	case e.Stated > 0:
		return Capacity{e.Stated, Stated}
	case e.Request > 0:
		return Capacity{e.Request, Request}
	}
	if load := e.loadAtCPURequest(); load > 0 {
		return Capacity{load, CPUFit}
	}
	if load := Busiest(e.Demand, e.Ready); load > 0 {
		return Capacity{load, MostCarried}
	}
	return Capacity{}
}

// Busiest is the most demand for each ready replica, or 0 with too little history.
// It leaves out the top minute in a thousand, which may be a glitch or an overload.
func Busiest(demand, ready timeseries.Series) float64 {
	var loads []float64
	for minute, value := range demand.Values {
		if replicas, _ := sameMinute(ready, demand, minute); replicas >= 1 && !math.IsNaN(value) {
			loads = append(loads, value/replicas)
		}
	}
	if len(loads) < fewestMinutes {
		return 0
	}
	slices.Sort(loads)
	return loads[len(loads)-1-len(loads)/1000]
}

// loadAtCPURequest is 0 unless CPU tracks demand closely. It charges all CPU to
// the load, as an autoscaler keeps replicas too near to demand for a fit to tell
// a pod's idle use apart. That errs low, and least in the hottest minutes.
func (e Evidence) loadAtCPURequest() float64 {
	type point struct{ demand, cpu, heat float64 }
	var points []point
	var mean point
	for minute, demand := range e.Demand.Values {
		if cpu, _ := sameMinute(e.CPU, e.Demand, minute); cpu > 0 && !math.IsNaN(demand) {
			replicas, _ := sameMinute(e.Ready, e.Demand, minute)
			points = append(points, point{demand, cpu, cpu / max(replicas, 1)})
			mean.demand, mean.cpu = mean.demand+demand, mean.cpu+cpu
		}
	}
	if len(points) < fewestMinutes {
		return 0
	}
	var both, ofDemand, ofCPU float64
	for _, p := range points {
		demand, cpu := p.demand-mean.demand/float64(len(points)), p.cpu-mean.cpu/float64(len(points))
		both, ofDemand, ofCPU = both+demand*cpu, ofDemand+demand*demand, ofCPU+cpu*cpu
	}
	if correlation := both / math.Sqrt(ofDemand) / math.Sqrt(ofCPU); !(correlation >= math.Sqrt(closeTracking)) {
		return 0
	}
	slices.SortFunc(points, func(a, b point) int { return cmp.Compare(b.heat, a.heat) })
	loadPerCore := make([]float64, len(points)/4)
	for i := range loadPerCore {
		loadPerCore[i] = points[i].demand / points[i].cpu
	}
	return e.CPURequest * lowerMedian(loadPerCore)
}

// sameMinute reads one series at a minute of another.
func sameMinute(series, other timeseries.Series, minute int) (float64, bool) {
	return series.At(minute + int(other.Start.Sub(series.Start)/time.Minute))
}
