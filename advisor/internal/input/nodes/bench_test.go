package nodes

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
)

const benchNodes, benchPods = 1_000, 30_000

func benchPod(app, cpu string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Labels: labels.Set{"app": app, "tier": "front", "pod-template-hash": "abc"}},
		Spec: corev1.PodSpec{NodeSelector: labels.Set{"pool": "general"}, Affinity: &corev1.Affinity{}, Containers: []corev1.Container{{
			Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse(cpu), "memory": resource.MustParse("128Mi")}},
		}}},
	}
}

func selecting(key, value string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: labels.Set{key: value}}
}

func keepApart(pod *corev1.Pod, app string) {
	pod.Spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
		{LabelSelector: selecting("app", app), TopologyKey: corev1.LabelHostname},
	}}
}

func keepNear(pod *corev1.Pod) {
	pod.Spec.Affinity.PodAffinity = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
		{LabelSelector: selecting("tier", "front"), NamespaceSelector: &metav1.LabelSelector{}, TopologyKey: "zone"},
	}}
}

func spread(pod *corev1.Pod, keys ...string) {
	for _, key := range keys {
		pod.Spec.TopologySpreadConstraints = append(pod.Spec.TopologySpreadConstraints, corev1.TopologySpreadConstraint{
			TopologyKey: key, MaxSkew: 1, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: selecting("app", "web"),
		})
	}
}

// BenchmarkPlacement takes a snapshot and places one workload, as a request
// does, after a pod has changed on every node. All pods are in the workload's
// namespace, under a quota, and a third have anti-affinity: each is the costlier case.
func BenchmarkPlacement(b *testing.B) {
	kube := fake.NewSimpleClientset(&corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "all"},
		Status:     corev1.ResourceQuotaStatus{Hard: corev1.ResourceList{"cpu": resource.MustParse("1M"), "memory": resource.MustParse("1Pi")}},
	})
	for i := range benchNodes {
		node := readyNode(fmt.Sprint("node-", i), "110")
		node.Labels = labels.Set{corev1.LabelHostname: node.Name, "zone": fmt.Sprint(i / 250), "rack": fmt.Sprint(i / 25), "pool": "general"}
		if err := kube.Tracker().Add(node); err != nil {
			b.Fatal(err)
		}
	}
	inventory, shapes := start(b, kube), &placement.Shapes{}
	var pods []Pod
	for i := range benchPods {
		pod := benchPod(fmt.Sprint("app-", i/10), "100m")
		if i/10%3 == 0 {
			keepApart(pod, pod.Labels["app"])
		}
		pods = append(pods, Pod{Name: fmt.Sprint(i), Shape: shapes.OfPod(pod), Node: fmt.Sprint("node-", i%benchNodes)})
	}
	for _, i := range rand.New(rand.NewPCG(1, 0)).Perm(benchPods) {
		inventory.PodChanged(Pod{}, pods[i])
	}

	for _, c := range []struct {
		name      string
		constrain func(*corev1.Pod)
	}{
		{"requests", func(*corev1.Pod) {}},
		{"affinity", func(p *corev1.Pod) { keepNear(p); keepApart(p, "web") }},
		{"zones", func(p *corev1.Pod) { spread(p, "zone") }},
		{"zones+racks", func(p *corev1.Pod) { spread(p, "zone", "rack") }},
		{"zones+hosts+affinity", func(p *corev1.Pod) { spread(p, "zone", corev1.LabelHostname); keepNear(p); keepApart(p, "db") }},
	} {
		b.Run(c.name, func(b *testing.B) {
			pod := benchPod("web", "50m")
			c.constrain(pod)
			shape := shapes.OfPod(pod)
			var room placement.Room
			var times []time.Duration
			for b.Loop() {
				for _, changed := range pods[:benchNodes] {
					inventory.PodChanged(changed, Pod{})
					inventory.PodChanged(Pod{}, changed)
				}
				began := time.Now()
				snapshot, err := inventory.Snapshot()
				if err != nil {
					b.Fatal(err)
				}
				room = snapshot.RoomFor("web", placement.Workload{Next: shape, Template: shape, Own: sets.New(shape)})
				times = append(times, time.Since(began))
			}
			slices.Sort(times)
			b.ReportMetric(times[0].Seconds()*1000, "fastest-ms")
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(float64(room.Replicas), "replicas")
		})
	}
}
