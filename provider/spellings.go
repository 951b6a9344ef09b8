package provider

import (
	"slices"
	"strings"
	"sync"

	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
)

// spellings undoes the lower-casing of metric names by Kubernetes' client, from
// the specs of the autoscalers in the caller's namespace. Its zero value is empty.
type spellings struct {
	mutex  sync.RWMutex
	byCall map[call][]spelling
}

// call is a request as it arrives from an autoscaler.
type call struct{ namespace, lowerName, filter string }

type spelling struct {
	call call
	name string
	// requested is set for an HPA's. A WPA reads without making a request.
	requested bool
	// source is zero unless the metric is kept fresh.
	source source
}

func (s *spellings) replace(before, after []spelling) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.byCall == nil {
		s.byCall = map[call][]spelling{}
	}
	for _, added := range after {
		s.byCall[added.call] = append(s.byCall[added.call], added)
	}
	for _, removed := range before {
		known := s.byCall[removed.call]
		index := slices.Index(known, removed)
		if s.byCall[removed.call] = slices.Delete(known, index, index+1); len(known) == 1 {
			delete(s.byCall, removed.call)
		}
	}
}

// restore returns the name that the caller most likely wrote. One that still
// has a capital letter has not been lower-cased, and so matches no call.
func (s *spellings) restore(namespace, name, filter string) (string, *Failure) {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	best := spelling{name: name}
	for _, candidate := range s.byCall[call{namespace, name, filter}] {
		switch {
		case !best.requested && (candidate.requested || best.call == call{} || candidate.name == name):
			best = candidate
		case candidate.requested && candidate.name != best.name:
			return "", failf(ReasonInvalidMetric,
				"HPAs in namespace %s use both %s and %s, which Kubernetes requests by the same name; spell them alike, or give one a DatadogMetric",
				namespace, best.name, candidate.name)
		}
	}
	return best.name, nil
}

// tracked returns the source of a metric that is kept fresh, which saves building and checking its query at each read.
func (s *spellings) tracked(metric Metric, filter string) (_ source, found bool) {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	for _, candidate := range s.byCall[callOf(metric, filter)] {
		if candidate.name == metric.Name && candidate.source != (source{}) {
			return candidate.source, true
		}
	}
	return source{}, false
}

func callOf(metric Metric, filter string) call {
	return call{metric.Namespace, strings.ToLower(metric.Name), filter}
}

func spellingOf(consumer autoscaler.Ref, metric Metric, filter string, from source) spelling {
	return spelling{
		call:      callOf(metric, filter),
		source:    from,
		name:      metric.Name,
		requested: consumer.Kind == autoscaler.KindHPA,
	}
}
