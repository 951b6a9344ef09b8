package provider

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadogmetric"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/telemetry"
)

// snapshot leaves out ad-hoc queries, so that callers cannot mint Prometheus series.
func (p *Provider) snapshot() telemetry.Snapshot {
	snapshot := telemetry.Snapshot{
		Pace:           p.poller.Stats(),
		Skew:           p.client.Skew(),
		Values:         map[string]telemetry.Value{},
		DatadogMetrics: map[types.NamespacedName]datadogmetric.State{},
	}
	for shown, from := range p.heldSources() {
		reading := p.current(from)
		var value telemetry.Value
		if reading.Sample != nil {
			value = telemetry.Value{Value: reading.Sample.Value, Timestamp: reading.Sample.Timestamp, Fresh: reading.Failure == nil}
		}
		snapshot.Values[shown] = value
	}
	for _, object := range p.objects.List(metav1.NamespaceAll) {
		if !object.Generated() {
			snapshot.DatadogMetrics[object.NamespacedName()] = p.stateOf(object)
		}
	}
	return snapshot
}

// heldSources has one source for each query's text: of several, the one with
// the shortest window, so that a series does not jump between them.
func (p *Provider) heldSources() map[string]source {
	p.tracking.mutex.Lock()
	defer p.tracking.mutex.Unlock()
	sources := make(map[string]source, len(p.tracking.holds))
	for key, holds := range p.tracking.holds {
		for _, h := range holds {
			if other, taken := sources[h.source.shown]; !key.Grouped && (!taken || key.Window < other.key.Window) {
				sources[h.source.shown] = h.source
			}
		}
	}
	return sources
}
