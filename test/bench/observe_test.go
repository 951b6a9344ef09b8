package bench

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/cache"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
	"github.com/tidemark-autoscaler/tidemark/test/fleet"
	"github.com/tidemark-autoscaler/tidemark/test/stack"
)

// moments records when something first happened to each member, by name.
type moments struct {
	mu    sync.Mutex
	first map[string]time.Time
}

func (m *moments) mark(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.first == nil {
		m.first = map[string]time.Time{}
	}
	if _, seen := m.first[name]; !seen {
		m.first[name] = time.Now()
	}
}

// of returns the moments that are known, in the members' order.
func (m *moments) of(members []fleet.Member) (known []time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, member := range members {
		if moment, seen := m.first[member.Name()]; seen {
			known = append(known, moment)
		}
	}
	return known
}

func (m *moments) count() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.first)
}

func earliest(times []time.Time) time.Time { return slices.MinFunc(times, time.Time.Compare) }
func latest(times []time.Time) time.Time   { return slices.MaxFunc(times, time.Time.Compare) }

// observer sees the fleet as a user does, through watches on kube-apiserver.
type observer struct{ active, below, scaled moments }

func observe(b *testing.B, cluster *stack.Stack) *observer {
	o := &observer{}
	identity := func(object metav1.Object) *metav1.ObjectMeta { return new(watch.Identity(object)) }
	watches := watch.Group{
		watch.Custom(cluster.Dynamic, wpav1alpha1.Resource, func(wpa *unstructured.Unstructured) *metav1.ObjectMeta {
			if holds(wpa, "ScalingActive") {
				o.active.mark(wpa.GetName())
			}
			if holds(wpa, "BelowLowWatermark") {
				o.below.mark(wpa.GetName())
			}
			return identity(wpa)
		}, watch.Options[*metav1.ObjectMeta]{}),
		watch.Builtin(cluster.Kube, cluster.Kube.AppsV1().Deployments, func(deployment *appsv1.Deployment) *metav1.ObjectMeta {
			if *deployment.Spec.Replicas > fleet.PodsEach {
				o.scaled.mark(deployment.Name)
			}
			return identity(deployment)
		}, watch.Options[*metav1.ObjectMeta]{}),
	}
	ctx, stop := context.WithCancel(b.Context())
	var running sync.WaitGroup
	running.Go(func() { watches.Run(ctx) })
	b.Cleanup(func() { stop(); running.Wait() })
	cache.WaitForCacheSync(ctx.Done(), watches.HasSynced)
	return o
}

func holds(wpa *unstructured.Unstructured, conditionType string) bool {
	field, _, _ := unstructured.NestedFieldNoCopy(wpa.Object, "status", "conditions")
	conditions, _ := field.([]any)
	return slices.ContainsFunc(conditions, func(entry any) bool {
		condition, _ := entry.(map[string]any)
		return condition["type"] == conditionType && condition["status"] == "True"
	})
}
