package metrics

import (
	"strings"

	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/provider/history"
)

// cpuOf starts the kind under which an autoscaler tracks its workload's CPU, apart from its own metrics.
const cpuOf = "CPU of "

// Reader returns the autoscaler behind a consumer of the provider's.
func Reader(consumer autoscaler.Ref) autoscaler.Ref {
	consumer.Kind = autoscaler.Kind(strings.TrimPrefix(string(consumer.Kind), cpuOf))
	return consumer
}

// TrackCPU keeps a workload's CPU in Datadog fresh for an autoscaler. The zero Workload ends that.
func (s *Store) TrackCPU(reader autoscaler.Ref, workload history.Workload) {
	reader.Kind = cpuOf + reader.Kind
	s.provider.TrackCPU(reader, workload)
}

// ReadCPU is in cores.
func (s *Store) ReadCPU(workload history.Workload) Reading {
	return Reading{read: s.provider.ReadCPU(workload)}
}
