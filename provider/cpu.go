package provider

import (
	"maps"
	"slices"
	"sync"

	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/provider/history"
)

// cpuReaders are the consumers of workloads' CPU, whose queries change with the cluster's name.
type cpuReaders struct {
	// mutex is taken before that of tracking.
	mutex     sync.Mutex
	workloads map[autoscaler.Ref]history.Workload
}

// TrackCPU is Track for a consumer that needs only ReadCPU. The zero Workload forgets the consumer.
func (p *Provider) TrackCPU(consumer autoscaler.Ref, workload history.Workload) {
	p.cpu.mutex.Lock()
	defer p.cpu.mutex.Unlock()
	if workload.Name == "" {
		delete(p.cpu.workloads, consumer)
	} else {
		p.cpu.workloads[consumer] = workload
		p.locator.Need()
	}
	p.Track(consumer, p.needsFor(workload))
}

func (p *Provider) retrackCPU() {
	p.cpu.mutex.Lock()
	for consumer, workload := range p.cpu.workloads {
		p.Track(consumer, p.needsFor(workload))
	}
	consumers := slices.Collect(maps.Keys(p.cpu.workloads))
	p.cpu.mutex.Unlock()
	for _, consumer := range consumers {
		p.notifyOne(consumer)
	}
}

func (p *Provider) needsFor(workload history.Workload) (needs Needs) {
	if grouped, _ := p.cpuQuery(workload); grouped != nil { // ReadCPU has the failure
		needs.Grouped = []GroupedQuery{*grouped}
	}
	return needs
}

// cpuQuery returns neither while the cluster is first looked for.
func (p *Provider) cpuQuery(workload history.Workload) (*GroupedQuery, *Failure) {
	own := p.locator.Latest()
	text, err := own.Cluster.LiveCPU(workload)
	switch {
	case err != nil:
		return nil, failf(ReasonInvalidMetric, "%v", err)
	case own.Known:
		return &GroupedQuery{Namespace: workload.Namespace, Query: text}, nil
	case own.Err != nil:
		return nil, failf(ReasonNotReady, "%v", own.Err)
	}
	return nil, nil
}

// ReadCPU returns what is in memory of the cores that a workload uses.
func (p *Provider) ReadCPU(workload history.Workload) Reading {
	grouped, failure := p.cpuQuery(workload)
	if grouped == nil {
		return Reading{Failure: failure}
	}
	reading := p.ReadGrouped(*grouped)
	sample, found := reading.Samples[workload.Name]
	if !found {
		return Reading{Failure: reading.Failure}
	}
	sample.Value /= history.Nanocores
	sample.Newer.Value /= history.Nanocores
	sample.Higher.Value /= history.Nanocores
	return Reading{Sample: &sample}
}

// anyNamespace is empty while no CPU is read.
func (r *cpuReaders) anyNamespace() string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, workload := range r.workloads {
		return workload.Namespace
	}
	return ""
}
