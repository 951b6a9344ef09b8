// Package workload finds autoscalers' targets and their pods, and scales them.
package workload

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/nodes"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
	"github.com/tidemark-autoscaler/tidemark/internal/poller"
)

// Store reads targets from memory: built-in kinds from watches, and others from
// polls of their scale subresource. It is safe for concurrent use.
type Store struct {
	kube    kubernetes.Interface
	dynamic dynamic.Interface

	builtins map[string]*builtinKind // by lower-case kind
	pods     *podIndex
	kinds    *poller.Set[struct{}, []Kind]
	scales   *poller.Set[scaleKey, Target]
	watches  watch.Group
	rescaled func(before, after Target)
}

// Listeners are told of changes. They must not block.
type Listeners struct {
	// Target is called when a built-in workload changes.
	Target func(Reference)
	// Reader is called when something that a reader follows may have changed.
	Reader func(autoscaler.Ref)
	// Pod is called for every pod that changes. Without it, nothing is kept for placement.
	Pod func(before, after nodes.Pod)
}

// NewStore returns a store for the given namespaces, or all for none.
func NewStore(kube kubernetes.Interface, dynamic dynamic.Interface, clock clock.Clock, namespaces []string, listeners Listeners) *Store {
	shapes := &placement.Shapes{LabelsOnly: listeners.Pod == nil}
	s := &Store{
		kube: kube, dynamic: dynamic,
		builtins: watchBuiltins(kube, namespaces, shapes, listeners.Target),
		pods:     newPodIndex(),
		kinds:    poller.NewSet[struct{}, []Kind](clock, listeners.Reader),
		scales:   poller.NewSet[scaleKey, Target](clock, listeners.Reader),
	}
	pods := watch.Builtin(kube, kube.CoreV1().Pods, func(pod *corev1.Pod) *Pod { return trimPod(pod, shapes) }, watch.Options[*Pod]{Namespaces: namespaces})
	pods.OnChange(func(before, after *Pod) {
		readers := s.pods.replace(before, after)
		if listeners.Pod != nil {
			listeners.Pod(before.forPlacement(), after.forPlacement())
		}
		for _, reader := range readers {
			s.scales.Refresh(reader) // its status replicas have probably moved too
			listeners.Reader(reader)
		}
	})
	s.watches = watch.Group{pods}
	for _, kind := range s.builtins {
		s.watches = append(s.watches, kind.cache)
	}
	return s
}

// Run keeps the store current until ctx ends.
func (s *Store) Run(ctx context.Context) { s.watches.Run(ctx) }

// HasSynced reports whether the watches have their first full lists.
func (s *Store) HasSynced() bool { return s.watches.HasSynced() }

// Follow keeps a reference's target and pods current for a reader. What that
// takes depends on what is found, so call it again after each notification.
func (s *Store) Follow(ctx context.Context, reader autoscaler.Ref, reference Reference) {
	if s.builtinFor(reference) != nil {
		s.kinds.Leave(reader)
	} else {
		s.kinds.Follow(ctx, reader, s.discoverKinds, struct{}{})
	}
	if kind, err := s.resolve(reference); err != nil || s.builtinOf(kind) != nil {
		s.scales.Leave(reader)
	} else {
		s.scales.Follow(ctx, reader, s.pollScale, scaleKey{kind, reference.Namespace, reference.Name})
	}
	target, _ := s.Get(reference)
	s.pods.follow(reader, target.Selector)
}

// Leave undoes Follow.
func (s *Store) Leave(reader autoscaler.Ref) {
	s.kinds.Leave(reader)
	s.scales.Leave(reader)
	s.pods.follow(reader, nil)
}

// Refresh asks for a new look at a reader's target, after a write to it.
func (s *Store) Refresh(reader autoscaler.Ref) { s.scales.Refresh(reader) }

// Get returns a followed target, or ErrAwaited, or an error that says what to mend.
func (s *Store) Get(reference Reference) (Target, error) {
	kind, err := s.resolve(reference)
	if err != nil {
		return Target{}, err
	}
	if builtin := s.builtinOf(kind); builtin != nil {
		found, exists := builtin.cache.Get(reference.Namespace, reference.Name)
		if !exists {
			return Target{}, notFound(kind, reference.Namespace, reference.Name)
		}
		return found.target(kind), nil
	}
	switch polled := s.scales.Get(scaleKey{kind, reference.Namespace, reference.Name}); {
	case polled.Awaited():
		return Target{}, ErrAwaited
	case polled.Err != nil:
		return Target{}, polled.Err
	default:
		return polled.Value, nil
	}
}

func (s *Store) builtinFor(reference Reference) *builtinKind {
	return s.builtin(reference.group(), reference.Kind)
}

func (s *Store) builtinOf(kind Kind) *builtinKind { return s.builtin(kind.Resource.Group, kind.Name) }

func (s *Store) builtin(group, kind string) *builtinKind {
	if group != "apps" {
		return nil
	}
	return s.builtins[lowerKind(kind)]
}
