package placement

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Workload is a target's pods.
type Workload struct {
	// Next is the shape of the next pod: that of a pod of the current template, or else Template.
	Next *Shape
	// Earlier is the shape of a pod of another template, if a scale up may add such pods
	// too, as it does while a Deployment rolls out.
	Earlier *Shape
	// Template is nil for a kind whose pod template is not known.
	Template *Shape
	// Own are the shapes of the workload's existing pods. Shapes are counted rather than
	// pods, so that a pod that is bound meanwhile is seen the same way throughout.
	Own sets.Set[*Shape]
	// RollingOut is true while some of them are of an earlier template.
	RollingOut bool
}

// Room is how many replicas of a workload a cluster can hold in total.
type Room struct {
	// Known is false where there is no count; Message then says why.
	Known       bool
	Replicas    int32
	LimitedBy   Limit
	Message     string
	NotModelled []string
}

// podCounts holds what RoomFor needs to know of the existing pods.
type podCounts struct {
	placed, unbound int64
	// othersPending is how many pods of other workloads wait for a node.
	othersPending  int
	lowestPriority int32
	// inNamespace are the pods that the namespace's quotas count.
	inNamespace []Group
}

// RoomFor counts the workload's pods that have a node, and those that would get one.
func RoomFor(cluster *Cluster, workload Workload) Room {
	if unknown, found := unknowable(cluster, workload); found {
		return unknown
	}
	room := roomForNext(cluster, workload)
	if workload.Earlier == nil || workload.Earlier.needs == workload.Next.needs {
		return room
	}
	// Try the earlier template too. Otherwise a rollout whose new pods fit nowhere would also stop the old ones from scaling up.
	workload.Next = workload.Earlier
	if earlier := roomForNext(cluster, workload); earlier.Replicas > room.Replicas {
		earlier.Message += fmt.Sprintf("; this count is for pods of the previous template, and with the current one there is room for %d, limited by %s", room.Replicas, room.LimitedBy)
		return earlier
	}
	return room
}

func roomForNext(cluster *Cluster, workload Workload) Room {
	shape, simulation := workload.Next, NewSimulation(cluster)
	seen := countPods(simulation, cluster.Pending, workload)
	fit := simulation.Fit(shape)
	fit.catchUp()
	choiceMatters := fit.neighbours.first() || fit.shapingKeys() > 1
	more := fit.fill()

	room := Room{Known: true, NotModelled: notModelled(cluster, workload, &seen, choiceMatters && more > 0)}
	// A pending pod has been charged to the quota already.
	if allowed := cluster.allowanceFor(shape, seen.inNamespace); seen.unbound+allowed.pods < more {
		more, room.LimitedBy = seen.unbound+allowed.pods, ResourceQuota
		room.Message = fmt.Sprintf("ResourceQuota %s has too little %s left for another pod", allowed.quota, allowed.item)
		if allowed.refused {
			room.Message = fmt.Sprintf("ResourceQuota %s refuses pods whose containers do not all set %s", allowed.quota, allowed.item)
		}
	} else {
		room.LimitedBy, room.Message = fit.obstacles()
	}
	room.Replicas = int32(min(seen.placed+more, math.MaxInt32))
	room.Message = fmt.Sprintf("there is room for %s (%d on nodes now, and %d more); %s", replicas(room.Replicas), seen.placed, more, room.Message)
	return room
}

func countPods(simulation *Simulation, pending []PendingPod, workload Workload) podCounts {
	seen := podCounts{lowestPriority: math.MaxInt32}
	namespace := workload.Next.Namespace
	staying := make([]int32, len(simulation.shapes))
	for _, binding := range simulation.bindings {
		if !binding.terminating {
			staying[binding.shape] += binding.count
		}
	}
	for number, shape := range simulation.shapes {
		if seen.lowestPriority = min(seen.lowestPriority, shape.priority); shape.Namespace != namespace {
			continue
		}
		if seen.inNamespace = append(seen.inNamespace, Group{Shape: shape, Count: staying[number]}); workload.Own.Has(shape) {
			seen.placed += int64(staying[number])
		}
	}
	for _, pod := range pending {
		if pod.Shape.Namespace == namespace {
			seen.inNamespace = append(seen.inNamespace, Group{Shape: pod.Shape, Count: 1})
		}
		if workload.Own.Has(pod.Shape) {
			seen.unbound++
		} else if !pod.Shape.Gated() {
			seen.othersPending++
		}
	}
	return seen
}

// obstacles tallies what keeps one more pod off each node. The limit is the
// commonest among the nodes that the pod may use, if there are any.
func (f *Fit) obstacles() (Limit, string) {
	nodes := map[Limit]int{}
	for node := range f.simulation.nodes {
		nodes[f.Check(node)]++
	}
	switch {
	case len(nodes) == 0:
		return NoNodes, "the cluster has no nodes"
	case nodes[""] > 0:
		return "", "more may fit, but Tidemark counts no further"
	}
	limits := slices.SortedFunc(maps.Keys(nodes), func(a, b Limit) int {
		// In a tie, prefer the limit that is checked later, since those nodes passed the other.
		return cmp.Or(a.remoteness()-b.remoteness(), nodes[b]-nodes[a], slices.Index(checked, b)-slices.Index(checked, a))
	})
	return limits[0], "no more fit: " + describeObstacles(limits, nodes, len(f.simulation.nodes))
}
