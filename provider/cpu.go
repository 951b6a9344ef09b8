package provider

import (
	"maps"
	"slices"

	"github.com/tidemark-autoscaler/tidemark/provider/history"
)

// CPUQuery is what to Track for ReadCPU.
func (p *Provider) CPUQuery(workload history.Workload) (GroupedQuery, error) {
	text, err := p.history.LiveCPU(workload)
	return GroupedQuery{Namespace: workload.Namespace, Query: text}, err
}

// ReadCPU returns what is in memory of the cores that a workload uses. It never adds up two clusters.
func (p *Provider) ReadCPU(workload history.Workload) Reading {
	grouped, err := p.CPUQuery(workload)
	if err != nil {
		return Reading{Failure: failf(ReasonInvalidMetric, "%v", err)}
	}
	clusters := p.ReadGrouped(grouped)
	if len(clusters.Samples) > 1 {
		return Reading{Failure: failf(ReasonInvalidMetric, "%v", &history.ClustersError{Names: slices.Sorted(maps.Keys(clusters.Samples))})}
	}
	for _, sample := range clusters.Samples {
		sample.Value /= history.Nanocores
		sample.Newer.Value /= history.Nanocores
		sample.Higher.Value /= history.Nanocores
		return Reading{Sample: &sample}
	}
	return Reading{Failure: clusters.Failure}
}
