package workload

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/tidemark-autoscaler/tidemark/internal/watch"
)

// podIndex finds pods by selector, and readers by pod. An informer's own index
// cannot say how long a list is without copying it, and picking the rarest of a
// selector's labels is what keeps a decision's cost apart from its namespace's size.
type podIndex struct {
	cache *watch.Cache[*Pod]

	mu        sync.RWMutex
	byLabel   map[label][]*Pod
	selectors map[string]map[string]labels.Selector // by the reader's namespace and name
}

type label struct{ namespace, key, value string }

func newPodIndex(kube kubernetes.Interface, namespaces []string, notify func(types.NamespacedName)) *podIndex {
	index := &podIndex{
		cache:   watch.Builtin(kube, kube.CoreV1().Pods, trimPod, watch.Options[*Pod]{Namespaces: namespaces}),
		byLabel: map[label][]*Pod{}, selectors: map[string]map[string]labels.Selector{},
	}
	index.cache.OnChange(func(before, after *Pod) {
		for _, reader := range index.replace(before, after) {
			notify(reader)
		}
	})
	return index
}

// replace files a change, and returns the readers to whom it matters.
func (x *podIndex) replace(before, after *Pod) (readers []types.NamespacedName) {
	x.mu.Lock()
	defer x.mu.Unlock()
	namespace := cmp.Or(after, before).Namespace
	if before != nil {
		sameName := func(pod *Pod) bool { return pod.Name == before.Name }
		for key, value := range before.Labels {
			filed := label{namespace, key, value}
			if x.byLabel[filed] = slices.DeleteFunc(x.byLabel[filed], sameName); len(x.byLabel[filed]) == 0 {
				delete(x.byLabel, filed)
			}
		}
	}
	if after != nil {
		for key, value := range after.Labels {
			filed := label{namespace, key, value}
			x.byLabel[filed] = append(x.byLabel[filed], after)
		}
	}

	if before != nil && after != nil && before.podFacts == after.podFacts && maps.Equal(before.Labels, after.Labels) {
		return nil
	}
	for name, selector := range x.selectors[namespace] {
		if matches(selector, before) || matches(selector, after) {
			readers = append(readers, types.NamespacedName{Namespace: namespace, Name: name})
		}
	}
	return readers
}

func matches(selector labels.Selector, pod *Pod) bool {
	return pod != nil && selector.Matches(labels.Set(pod.Labels))
}

// follow sets the pods that a reader hears of; nil means none.
func (x *podIndex) follow(reader types.NamespacedName, selector labels.Selector) {
	x.mu.Lock()
	defer x.mu.Unlock()
	neighbours := x.selectors[reader.Namespace]
	switch {
	case selector == nil:
		if delete(neighbours, reader.Name); len(neighbours) == 0 {
			delete(x.selectors, reader.Namespace)
		}
	case neighbours == nil:
		x.selectors[reader.Namespace] = map[string]labels.Selector{reader.Name: selector}
	default:
		neighbours[reader.Name] = selector
	}
}

func (x *podIndex) matching(namespace string, selector labels.Selector) []*Pod {
	candidates, narrowed := x.withRarestLabel(namespace, selector)
	if !narrowed {
		candidates = x.cache.List(namespace)
	}
	return slices.DeleteFunc(candidates, func(pod *Pod) bool { return !matches(selector, pod) })
}

func (x *podIndex) withRarestLabel(namespace string, selector labels.Selector) (pods []*Pod, found bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		if value, exact := selector.RequiresExactMatch(requirement.Key()); exact {
			if filed := x.byLabel[label{namespace, requirement.Key(), value}]; !found || len(filed) < len(pods) {
				pods, found = filed, true
			}
		}
	}
	return slices.Clone(pods), found
}
