package provider

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadogmetric"
)

func (p *Provider) objectChanged(before, after *datadogmetric.Object) {
	name := cmp.Or(after, before).NamespacedName()
	if before != nil && after != nil && before.Spec == after.Spec {
		p.statuses.ReviewStored(name)
		return
	}
	p.tracking.mutex.Lock()
	p.activate(name)
	referrers := p.tracking.referrers[name].Clone()
	p.tracking.mutex.Unlock()

	p.notify(referrers)
	p.statuses.Review(name)
}

// activate keeps a DatadogMetric's present query fresh while the object is
// active, and no longer. The caller holds the tracking lock.
func (p *Provider) activate(name types.NamespacedName) {
	t := &p.tracking
	var wanted source
	if object, found := p.objects.Get(name.Namespace, name.Name); found && isActive(object, len(t.referrers[name])) {
		if from, failure := p.objectSource(object); failure == nil {
			wanted = from
		}
	}
	held, wasHeld := t.active[name]
	if wanted == held {
		return
	}
	delete(t.active, name)
	if wanted != (source{}) {
		t.active[name] = wanted
		p.addHold(hold{source: wanted, object: name})
	}
	if wasHeld {
		p.dropHold(hold{source: held, object: name})
	}
}

func isActive(object *datadogmetric.Object, referrers int) bool {
	return referrers > 0 || object.Spec.AlwaysActive
}

// referrersOfMissing returns the consumers whose DatadogMetric does not exist.
// No event says so, but the end of the first list changes their readings.
func (p *Provider) referrersOfMissing() sets.Set[autoscaler.Ref] {
	p.tracking.mutex.Lock()
	defer p.tracking.mutex.Unlock()
	consumers := sets.New[autoscaler.Ref]()
	for name, referrers := range p.tracking.referrers {
		if _, found := p.objects.Get(name.Namespace, name.Name); !found {
			maps.Copy(consumers, referrers)
		}
	}
	return consumers
}

func (p *Provider) stateOf(object *datadogmetric.Object) datadogmetric.State {
	var state datadogmetric.State
	p.tracking.mutex.Lock()
	for consumer := range p.tracking.referrers[object.NamespacedName()] {
		state.References = append(state.References, strings.ToLower(string(consumer.Kind))+":"+consumer.NamespacedName().String())
	}
	p.tracking.mutex.Unlock()
	slices.Sort(state.References)
	state.Active = isActive(object, len(state.References))

	from, failure := p.objectSource(object)
	if failure == nil && state.Active {
		reading := p.current(from)
		failure, state.Pending = reading.Failure, reading.Sample == nil && reading.Failure == nil
		if reading.Sample != nil {
			state.Value, state.Timestamp = reading.Sample.Value, reading.Sample.Timestamp
		}
	}
	if failure != nil {
		state.Reason, state.Message = string(failure.Reason), failure.Message
	}
	return state
}
