package workload

import (
	"context"
	"fmt"
	"runtime"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	apiruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/nodes"
)

// fleetPod is one of ten in its workload, and of thirty on its node.
func fleetPod(index, variables int) *corev1.Pod {
	name := fmt.Sprint("workload-", index/10)
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop", Name: fmt.Sprintf("%s-5d8f7c9b6d-%05d", name, index%10), ResourceVersion: fmt.Sprint(1_000_000 + index),
			Labels:          labels.Set{"env": "prod", "name": name, "pod-template-hash": "5d8f7c9b6d"},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: name + "-5d8f7c9b6d", UID: types.UID(fmt.Sprintf("%036d", index/10))}},
		},
		Spec: corev1.PodSpec{NodeName: fmt.Sprint("node-", index/300*10+index%10), Containers: []corev1.Container{{
			Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": *resource.NewMilliQuantity(int64(50+index/10%20*50), resource.DecimalSI)}},
		}}},
		Status: corev1.PodStatus{Phase: corev1.PodRunning, StartTime: new(metav1.Now())},
	}
	for i := range variables {
		pod.Spec.Containers[0].Env = append(pod.Spec.Containers[0].Env, corev1.EnvVar{Name: fmt.Sprint("VARIABLE_", i), Value: pod.Name})
	}
	return pod
}

// BenchmarkPodMemory is the live heap for each pod: in the watch, the index, the shapes and the inventory.
func BenchmarkPodMemory(b *testing.B) {
	const pods = 10_000
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	kube := fake.NewSimpleClientset()
	kube.PrependReactor("list", "pods", func(clienttesting.Action) (bool, apiruntime.Object, error) {
		made, decoded := &corev1.PodList{}, &corev1.PodList{}
		for i := range pods {
			made.Items = append(made.Items, *fleetPod(i, 30))
		}
		wire, _ := made.Marshal() // so that pods share no strings, as from a real watch
		return true, decoded, decoded.Unmarshal(wire)
	})
	for b.Loop() {
		before := heap()
		ctx, stop := context.WithCancel(b.Context())
		store := NewStore(kube, nil, clock.RealClock{}, nil, Listeners{Pod: nodes.New(kube, nil).PodChanged})
		stopped := make(chan struct{})
		go func() { store.Run(ctx); close(stopped) }()
		cache.WaitForCacheSync(ctx.Done(), store.HasSynced)
		b.ReportMetric((heap()-before)/pods, "B/pod")
		stop()
		<-stopped
	}
	b.ReportMetric(0, "ns/op")
}
