package provider

import (
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"

	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// tracking records who needs what. Its lock is taken before the poller's, and
// never to read a value.
type tracking struct {
	mutex     sync.Mutex
	consumers map[autoscaler.Ref]subscription
	referrers map[types.NamespacedName]sets.Set[autoscaler.Ref]
	// active has the source of each DatadogMetric that is kept fresh.
	active map[types.NamespacedName]source
	holds  map[store.Key][]hold
}

func newTracking() tracking {
	return tracking{
		consumers: map[autoscaler.Ref]subscription{},
		referrers: map[types.NamespacedName]sets.Set[autoscaler.Ref]{},
		active:    map[types.NamespacedName]source{},
		holds:     map[store.Key][]hold{},
	}
}

// hold is one reason to keep a key fresh: a consumer, or else a DatadogMetric.
type hold struct {
	source   source
	consumer autoscaler.Ref
	object   types.NamespacedName
}

func (h hold) namespace() string {
	if h.source.fromObject {
		return h.object.Namespace
	}
	return h.consumer.Namespace
}

// subscription is what a consumer's Needs resolve to.
type subscription struct {
	sources   []source
	objects   []types.NamespacedName
	spellings []spelling
	refusals  []Failure
}

func (s subscription) equal(other subscription) bool {
	return slices.Equal(s.sources, other.sources) && slices.Equal(s.objects, other.objects) &&
		slices.Equal(s.spellings, other.spellings) && slices.Equal(s.refusals, other.refusals)
}

// Track replaces what a consumer needs, and starts to fetch what is new. Empty
// Needs forget the consumer. It waits for no I/O.
func (p *Provider) Track(consumer autoscaler.Ref, needs Needs) {
	after := p.subscribe(consumer, p.trackDelegated(consumer, needs))
	objects, changed := p.replaceSubscription(consumer, after)
	if !changed {
		return
	}
	for _, refusal := range after.refusals {
		klog.InfoS("An autoscaler has a metric that cannot be served", "kind", consumer.Kind,
			"autoscaler", klog.KRef(consumer.Namespace, consumer.Name), "reason", refusal.Reason, "message", refusal.Message)
	}
	for _, name := range objects {
		p.statuses.Review(name)
	}
}

func (p *Provider) subscribe(consumer autoscaler.Ref, needs Needs) subscription {
	var s subscription
	accepted := func(failure *Failure) bool {
		if failure != nil && failure.Reason != ReasonOtherProvider {
			s.refusals = append(s.refusals, *failure)
		}
		return failure == nil
	}
	for _, metric := range needs.Metrics {
		if metricname.IsReference(metric.Name) {
			if name, failure := p.parseReference(metric); accepted(failure) {
				s.objects = append(s.objects, name)
			}
			continue
		}
		filter, failure := filterOf(metric)
		if !accepted(failure) {
			continue
		}
		if from, failure := p.plainSource(metric.Name, filter, metric.Selector); accepted(failure) {
			s.sources = append(s.sources, from)
			s.spellings = append(s.spellings, spellingOf(consumer, metric, filter, from))
		}
	}
	for _, metric := range needs.OnRequest {
		if filter, failure := filterOf(metric); failure == nil && !metricname.IsReference(metric.Name) {
			s.spellings = append(s.spellings, spellingOf(consumer, metric, filter, source{}))
		}
	}
	for _, grouped := range needs.Grouped {
		if from, failure := p.groupedSource(grouped); accepted(failure) {
			s.sources = append(s.sources, from)
		}
	}
	return s
}

// replaceSubscription adds before it removes, so that a query in both keeps its
// value. It returns the DatadogMetrics whose references may have changed.
func (p *Provider) replaceSubscription(consumer autoscaler.Ref, after subscription) (objects []types.NamespacedName, changed bool) {
	t := &p.tracking
	t.mutex.Lock()
	defer t.mutex.Unlock()
	before := t.consumers[consumer]
	if before.equal(after) {
		return nil, false
	}
	if t.consumers[consumer] = after; after.equal(subscription{}) {
		delete(t.consumers, consumer)
	}
	p.spellings.replace(before.spellings, after.spellings)

	for _, from := range after.sources {
		p.addHold(hold{source: from, consumer: consumer})
	}
	for _, name := range after.objects {
		if t.referrers[name] == nil {
			t.referrers[name] = sets.New[autoscaler.Ref]()
		}
		t.referrers[name].Insert(consumer)
		p.activate(name)
	}
	for _, from := range before.sources {
		p.dropHold(hold{source: from, consumer: consumer})
	}
	for _, name := range before.objects {
		if slices.Contains(after.objects, name) {
			continue
		}
		if t.referrers[name].Delete(consumer).Len() == 0 {
			delete(t.referrers, name)
		}
		p.activate(name)
	}
	return slices.Concat(before.objects, after.objects), true
}

func (p *Provider) addHold(h hold) {
	p.tracking.holds[h.source.key] = append(p.tracking.holds[h.source.key], h)
	p.poller.Retain(h.source.key, h.namespace())
	if len(p.tracking.holds[h.source.key]) == 1 {
		p.startSharing(h.source.key)
	}
}

func (p *Provider) dropHold(h hold) {
	holds := p.tracking.holds[h.source.key]
	index := slices.Index(holds, h)
	if p.tracking.holds[h.source.key] = slices.Delete(holds, index, index+1); len(holds) == 1 {
		delete(p.tracking.holds, h.source.key)
		p.board.Leave(p.noticeOf(h.source.key))
	}
	p.poller.Release(h.source.key, h.namespace())
}

func (p *Provider) resultsChanged(changes []store.Change) {
	consumers, objects := p.affectedBy(changes)
	p.notify(consumers)
	for _, name := range objects {
		p.statuses.Review(name)
	}
	for _, change := range changes {
		p.share(change.Key, change.After)
	}
}

func (p *Provider) affectedBy(changes []store.Change) (consumers sets.Set[autoscaler.Ref], objects []types.NamespacedName) {
	t := &p.tracking
	t.mutex.Lock()
	defer t.mutex.Unlock()
	consumers = sets.New[autoscaler.Ref]()
	for _, change := range changes {
		for _, h := range t.holds[change.Key] {
			switch {
			case !h.source.noticesChange(change):
			case h.source.fromObject:
				objects = append(objects, h.object)
				maps.Copy(consumers, t.referrers[h.object])
			default:
				consumers.Insert(h.consumer)
			}
		}
	}
	return consumers, objects
}

func (p *Provider) notify(consumers sets.Set[autoscaler.Ref]) {
	for consumer := range consumers {
		p.notifyOne(consumer)
	}
}

func (p *Provider) notifyOne(consumer autoscaler.Ref) {
	for _, listener := range p.listeners {
		listener(consumer)
	}
}
