package nodecount

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
)

// demand is a number of pods of one shape that need a node.
type demand struct {
	source string
	shape  *placement.Shape
	pods   int64
}

// demands sorts all the pods that need a node, each list in packing order. Only dryRun and toMax overlap.
type demands struct {
	pending, recommended, toMax []demand
	gated, dryRun, overQuota    []demand
	// shapeless are the further replicas, up to Max, of targets whose pod shape is unknown.
	shapeless []demand
}

func demandsOf(seen Observation) demands {
	var all demands
	for _, waiting := range pendingByShape(seen.Cluster.Pending) {
		if waiting.shape.Gated() {
			all.gated = append(all.gated, waiting)
		} else {
			all.pending = append(all.pending, waiting)
		}
	}
	existing := countByShape(seen.Cluster)
	for _, wish := range seen.Wishes {
		var has int64
		for shape := range wish.Workload.Own {
			has += existing[shape]
		}
		all.addWish(wish, has, seen.Cluster)
	}
	for _, list := range [][]demand{all.recommended, all.toMax} {
		slices.SortFunc(list, packingOrder)
	}
	return all
}

func (d *demands) addWish(wish Wish, has int64, cluster *placement.Cluster) {
	shape := wish.Workload.Next
	add := func(list *[]demand, from, to int64) {
		if to > from {
			*list = append(*list, demand{wish.Source, shape, to - from})
		}
	}
	recommended := max(has, int64(wish.Recommended))
	most := max(recommended, int64(wish.Max))
	if shape == nil {
		add(&d.shapeless, has, most)
		return
	}
	allowed := min(recommended, has+cluster.Allowance(shape))
	add(&d.recommended, has, allowed)
	add(&d.overQuota, allowed, recommended)
	add(&d.dryRun, recommended, int64(wish.DryRun))
	// A quota can be raised for a big day, so it does not bound the maximum.
	add(&d.toMax, allowed, most)
}

// pendingByShape returns demands in the order of packing.
func pendingByShape(pods []placement.PendingPod) []demand {
	byShape := map[*placement.Shape]demand{}
	for _, pod := range pods {
		if pod.Shape.Daemon() {
			continue // it waits for one node, and a new one would not help it
		}
		group := byShape[pod.Shape]
		if source := "Pod " + pod.Shape.Namespace + "/" + pod.Name; group.pods == 0 || source < group.source {
			group.source = source
		}
		byShape[pod.Shape] = demand{group.source, pod.Shape, group.pods + 1}
	}
	return slices.SortedFunc(maps.Values(byShape), packingOrder)
}

func countByShape(cluster *placement.Cluster) map[*placement.Shape]int64 {
	counts := map[*placement.Shape]int64{}
	for _, node := range cluster.Nodes {
		for _, group := range node.Pods {
			if !group.Terminating {
				counts[group.Shape] += int64(group.Count)
			}
		}
	}
	for _, pod := range cluster.Pending {
		counts[pod.Shape]++
	}
	return counts
}

// packingOrder puts large pods first, so that small ones fill the gaps. A demand
// that would use up the budget by itself comes last, so that the others are still simulated exactly.
func packingOrder(a, b demand) int {
	larger := func(name corev1.ResourceName) int {
		return cmp.Compare(b.shape.Requests().Of(name), a.shape.Requests().Of(name))
	}
	return cmp.Or(cmp.Compare(a.pods/podBudget, b.pods/podBudget), larger(corev1.ResourceCPU), larger(corev1.ResourceMemory), cmp.Compare(a.source, b.source))
}
