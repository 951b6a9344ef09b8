package placement

import (
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"runtime"
	"slices"
	"sync"
	"weak"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Shapes interns shapes: pods that schedule alike get the same *Shape, for as long as
// anything refers to it. The zero value is ready, and safe for concurrent use.
type Shapes struct {
	// LabelsOnly leaves the spec out, for a process that places nothing.
	LabelsOnly bool

	shapes pool[Shape]
	needs  pool[needs]
}

// OfPod returns the shape of a pod that exists.
func (s *Shapes) OfPod(pod *corev1.Pod) *Shape {
	if s.LabelsOnly {
		return s.intern(&pod.ObjectMeta, &trimmedSpec{})
	}
	return s.intern(&pod.ObjectMeta, trimSpec(pod))
}

// OfTemplate returns the shape of a pod that is yet to be created. claimsVolumes
// is true where its controller adds some, as a StatefulSet's may.
func (s *Shapes) OfTemplate(namespace string, from *corev1.PodTemplateSpec, claimsVolumes bool) *Shape {
	pod := podFrom(namespace, from)
	kept := trimSpec(pod)
	kept.mark(template, true)
	kept.mark(pinned, pod.Spec.NodeName != "")
	kept.mark(hasVolumes, claimsVolumes)
	return s.intern(&pod.ObjectMeta, kept)
}

func (s *Shapes) intern(meta *metav1.ObjectMeta, kept *trimmedSpec) *Shape {
	encoded, _ := kept.spec.Marshal() // sorts its maps, and cannot fail
	needsKey := sha256.Sum256(binary.AppendUvarint(encoded, uint64(kept.traits)))

	text := append(append(make([]byte, 0, 512), needsKey[:]...), meta.Namespace...)
	for _, owner := range meta.OwnerReferences {
		text = append(append(text, 1), owner.UID...)
	}
	for _, key := range slices.Sorted(maps.Keys(meta.Labels)) {
		text = append(append(append(append(text, 0), key...), 0), meta.Labels[key]...)
	}
	return s.shapes.get(sha256.Sum256(text), func() *Shape {
		return &Shape{Namespace: meta.Namespace, Labels: meta.Labels, needs: s.needs.get(needsKey, kept.compile)}
	})
}

type digest = [sha256.Size]byte

// pool holds values weakly, so that nobody has to count references to them.
type pool[T any] struct {
	mu     sync.Mutex
	values map[digest]weak.Pointer[T]
}

func (p *pool[T]) get(key digest, create func() *T) *T {
	p.mu.Lock()
	defer p.mu.Unlock()
	if found := p.values[key].Value(); found != nil {
		return found
	}
	if p.values == nil {
		p.values = map[digest]weak.Pointer[T]{}
	}
	created := create()
	p.values[key] = weak.Make(created)
	runtime.AddCleanup(created, p.release, key)
	return created
}

func (p *pool[T]) release(key digest) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.values[key].Value() == nil { // or else it has been made again
		delete(p.values, key)
	}
}
