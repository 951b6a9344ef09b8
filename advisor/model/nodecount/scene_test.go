package nodecount

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
)

var (
	noon   = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	shapes placement.Shapes
)

func cores(count int64) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: *resource.NewQuantity(count, resource.DecimalSI)}
}

type podOption func(*corev1.Pod)

// pod returns the shape of an app's pods.
func pod(app string, cpu int64, options ...podOption) *placement.Shape {
	p := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Labels: map[string]string{"app": app}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: cores(cpu)}}}, Affinity: &corev1.Affinity{}},
	}
	for _, option := range options {
		option(p)
	}
	return shapes.OfPod(p)
}

func ofDaemonSet(p *corev1.Pod) {
	p.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "DaemonSet", Controller: ptr.To(true)}}
}
func mirror(p *corev1.Pod) { p.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "x"} }
func gated(p *corev1.Pod)  { p.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "queue"}} }

func selecting(key, value string) podOption {
	return func(p *corev1.Pod) { p.Spec.NodeSelector = map[string]string{key: value} }
}

func terms(app, key string) []corev1.PodAffinityTerm {
	return []corev1.PodAffinityTerm{{TopologyKey: key, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}}}
}

func apartBy(key string) podOption {
	return func(p *corev1.Pod) {
		p.Spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms(p.Labels["app"], key)}
	}
}

func beside(app string) podOption {
	return func(p *corev1.Pod) {
		p.Spec.Affinity.PodAffinity = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms(app, corev1.LabelHostname)}
	}
}

func spreadBy(key string) podOption {
	return func(p *corev1.Pod) {
		p.Spec.TopologySpreadConstraints = append(p.Spec.TopologySpreadConstraints, corev1.TopologySpreadConstraint{
			TopologyKey: key, MaxSkew: 1, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: &metav1.LabelSelector{MatchLabels: p.Labels},
		})
	}
}

type nodeOption func(*corev1.Node)

func cordoned(n *corev1.Node) { n.Spec.Unschedulable = true }
func unready(n *corev1.Node)  { n.Status.Conditions[0].Status = corev1.ConditionFalse }
func deleting(n *corev1.Node) { n.DeletionTimestamp = &metav1.Time{Time: noon} }
func tainted(n *corev1.Node) {
	n.Spec.Taints = []corev1.Taint{{Key: "dedicated", Effect: corev1.TaintEffectNoSchedule}}
}

func aged(age time.Duration) nodeOption {
	return func(n *corev1.Node) { n.CreationTimestamp.Time = noon.Add(-age) }
}
func labelled(key, value string) nodeOption { return func(n *corev1.Node) { n.Labels[key] = value } }

func times(count int32, shape *placement.Shape) placement.Group {
	return placement.Group{Shape: shape, Count: count}
}

// scene is a cluster, seen by the group of the nodes with pool=general.
type scene struct {
	Observation
	group Group
}

func pool(name string) Group {
	return Group{Selector: labels.SelectorFromSet(labels.Set{"pool": name}), Target: 100, MinStep: 1, MaxStep: largestStep, Warmup: defaultWarmup}
}

func newScene() *scene {
	return &scene{Observation{Cluster: &placement.Cluster{}, Groups: []Group{pool("general")}}, pool("general")}
}

// node adds n0, then n1 and so on: an hour old and in the group, unless options say otherwise.
func (s *scene) node(cpu int64, options ...nodeOption) *scene {
	name := fmt.Sprint("n", len(s.Cluster.Nodes))
	n := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name, "pool": "general", "zone": "a"}},
		Status:     corev1.NodeStatus{Allocatable: cores(cpu), Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}
	n.Status.Allocatable[corev1.ResourcePods] = resource.MustParse("110")
	for _, option := range append([]nodeOption{aged(time.Hour)}, options...) {
		option(n)
	}
	s.Cluster.Nodes = append(s.Cluster.Nodes, placement.NewNode(n))
	return s
}

// with puts pods on the last node.
func (s *scene) with(pods ...placement.Group) *scene {
	last := &s.Cluster.Nodes[len(s.Cluster.Nodes)-1]
	*last = (*last).Holding(slices.Concat((*last).Pods, pods))
	return s
}

// full adds nodes of four cores, each with four pods of web.
func (s *scene) full(nodes int) *scene {
	for range nodes {
		s.node(4).with(times(4, web))
	}
	return s
}

func (s *scene) pending(count int, shape *placement.Shape) *scene {
	for i := range count {
		s.Cluster.Pending = append(s.Cluster.Pending, placement.PendingPod{Name: fmt.Sprint(shape.Labels["app"], "-", i), Shape: shape})
	}
	return s
}

func (s *scene) wish(shape *placement.Shape, wish Wish) *scene {
	wish.Source, wish.Workload = "HPA "+shape.Labels["app"], placement.Workload{Next: shape, Own: sets.New(shape)}
	s.Wishes = append(s.Wishes, wish)
	return s
}

func (s *scene) set(change func(*scene)) *scene {
	change(s)
	return s
}

func (s *scene) advise() v1alpha1.CapacityProviderStatus {
	status, atMax := Advise(s.group, s.Observation, noon)
	if atMax != nil {
		status.AtMaxReplicas = atMax()
	}
	return status
}

// summary reads "needed for running+pending+recommended/present=reservation", and then whatever else there is.
func summary(status v1alpha1.CapacityProviderStatus) string {
	advice, needed := status.Conditions[1].Reason, status.NeededNodes
	if needed == nil {
		return advice
	}
	parts := []string{fmt.Sprintf("%d+%d+%d/%d=%d desired %d %s %+d", needed.Running, needed.Pending, needed.Recommended,
		*status.PresentNodes, *status.Reservation, *status.DesiredNodes, advice, *status.Step)}
	add := func(applies bool, format string, arguments ...any) {
		if applies {
			parts = append(parts, fmt.Sprintf(format, arguments...))
		}
	}
	atMax := status.AtMaxReplicas
	add(len(status.ScaleIn.RemovableNodes) > 0, "remove %v protect %d", status.ScaleIn.RemovableNodes, status.ScaleIn.ProtectedNodes)
	add(status.UnavailableNodes > 0, "unavailable %d", status.UnavailableNodes)
	add(status.WaitingPods.Shared > 0, "shared %d", status.WaitingPods.Shared)
	add(atMax.NeededNodes != needed.Total, "max %d", atMax.NeededNodes)
	add(atMax.UnrunnablePods > 0, "%d unrunnable at max", atMax.UnrunnablePods)
	add(atMax.Estimated, "estimated")
	for _, left := range status.UncountedPods {
		add(true, "%s: %d %s", left.Source, left.Pods, left.Reason)
	}
	return strings.Join(parts, "; ")
}
