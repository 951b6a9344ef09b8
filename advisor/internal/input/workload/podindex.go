package workload

import (
	"iter"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
)

// podIndex finds pods by selector, and readers by pod, each at a cost that does
// not grow with the namespace. Pods of one shape have the same labels, so
// it is shapes that are indexed and matched.
type podIndex struct {
	mu     sync.RWMutex
	pods   map[*placement.Shape]map[string]*Pod // by name
	shapes labelIndex[*placement.Shape]

	readers   labelIndex[autoscaler.Ref] // their names
	following map[autoscaler.Ref]following
}

// following is a reader's selector, and the labels that it is indexed under.
type following struct {
	selector labels.Selector
	indexed  []label
}

// label with no key stands for its whole namespace.
type label struct{ namespace, key, value string }

func labelsOf(shape *placement.Shape) iter.Seq[label] {
	return func(yield func(label) bool) {
		for key, value := range shape.Labels {
			if !yield(label{shape.Namespace, key, value}) {
				return
			}
		}
		yield(label{namespace: shape.Namespace})
	}
}

// labelIndex finds things by one of their labels.
type labelIndex[T comparable] map[label]sets.Set[T]

func (s labelIndex[T]) add(under iter.Seq[label], item T) {
	for label := range under {
		if s[label] == nil {
			s[label] = sets.Set[T]{}
		}
		s[label].Insert(item)
	}
}

func (s labelIndex[T]) remove(under iter.Seq[label], item T) {
	for label := range under {
		if delete(s[label], item); len(s[label]) == 0 {
			delete(s, label)
		}
	}
}

// mostSelective returns labels of which every match of a selector has exactly one,
// choosing the requirement with the fewest entries.
func (s labelIndex[T]) mostSelective(namespace string, selector labels.Selector) []label {
	best, least := []label{{namespace: namespace}}, -1
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		if operator := requirement.Operator(); operator != selection.Equals && operator != selection.DoubleEquals && operator != selection.In {
			continue
		}
		var choices []label
		held := 0
		for _, value := range requirement.ValuesUnsorted() {
			if choice := (label{namespace, requirement.Key(), value}); !slices.Contains(choices, choice) {
				choices, held = append(choices, choice), held+len(s[choice])
			}
		}
		if least < 0 || held < least {
			best, least = choices, held
		}
	}
	return best
}

func newPodIndex() *podIndex {
	return &podIndex{
		pods: map[*placement.Shape]map[string]*Pod{}, shapes: labelIndex[*placement.Shape]{},
		readers: labelIndex[autoscaler.Ref]{}, following: map[autoscaler.Ref]following{},
	}
}

// replace indexes a changed pod, and returns the readers to whom it matters.
func (x *podIndex) replace(before, after *Pod) (readers []autoscaler.Ref) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if after != nil {
		if x.pods[after.shape] == nil {
			x.pods[after.shape] = map[string]*Pod{}
			x.shapes.add(labelsOf(after.shape), after.shape)
		}
		x.pods[after.shape][after.Name] = after
		if before == nil || before.podFacts != after.podFacts {
			readers = x.appendReaders(readers, after.shape)
		}
	}
	if before != nil && (after == nil || after.shape != before.shape) {
		if delete(x.pods[before.shape], before.Name); len(x.pods[before.shape]) == 0 {
			delete(x.pods, before.shape)
			x.shapes.remove(labelsOf(before.shape), before.shape)
		}
		readers = x.appendReaders(readers, before.shape)
	}
	return readers
}

func (x *podIndex) appendReaders(readers []autoscaler.Ref, shape *placement.Shape) []autoscaler.Ref {
	for label := range labelsOf(shape) {
		for reader := range x.readers[label] {
			if x.following[reader].selector.Matches(shape.Labels) {
				readers = append(readers, reader)
			}
		}
	}
	return readers
}

// follow sets the pods that a reader hears of; nil means none.
func (x *podIndex) follow(reader autoscaler.Ref, selector labels.Selector) {
	x.mu.Lock()
	defer x.mu.Unlock()
	old, known := x.following[reader]
	if known && selector != nil && sameSelector(old.selector, selector) {
		return
	}
	x.readers.remove(slices.Values(old.indexed), reader)
	if selector == nil {
		delete(x.following, reader)
		return
	}
	indexed := x.readers.mostSelective(reader.Namespace, selector)
	x.readers.add(slices.Values(indexed), reader)
	x.following[reader] = following{selector, indexed}
}

// sameSelector goes by identity, which is enough to make following an unchanged target free.
func sameSelector(a, b labels.Selector) bool {
	first, _ := a.Requirements()
	second, _ := b.Requirements()
	return len(first) > 0 && len(first) == len(second) && &first[0] == &second[0]
}

func (x *podIndex) matching(namespace string, selector labels.Selector) (pods []*Pod) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, label := range x.shapes.mostSelective(namespace, selector) {
		for shape := range x.shapes[label] {
			if siblings := x.pods[shape]; selector.Matches(shape.Labels) {
				pods = slices.AppendSeq(slices.Grow(pods, len(siblings)), maps.Values(siblings))
			}
		}
	}
	return pods
}
