package nodecount

import (
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
)

// members classifies a cluster's nodes from the point of view of one group.
type members struct {
	// nodes are all of the cluster's nodes. Those of the group that are warming up appear as they will be once ready.
	nodes []*placement.Node
	// These are indexes into nodes. Busy and idle nodes are the ones present.
	busy, idle, unavailable, outside []int
	// warmUntil is zero if no node is warming up.
	warmUntil time.Time
}

func membersOf(group Group, cluster *placement.Cluster, now time.Time) members {
	m := members{nodes: slices.Clone(cluster.Nodes)}
	for i, node := range cluster.Nodes {
		if !group.Selector.Matches(node.Labels) {
			m.outside = append(m.outside, i)
			continue
		}
		// Rounded up, because a status holds whole seconds.
		warm := node.Created.Add(group.Warmup + time.Second - 1).Truncate(time.Second)
		young, leaving := group.Warmup > 0 && now.Before(warm), node.Cordoned || node.Deleting
		if young && warm.After(m.warmUntil) {
			m.warmUntil = warm
		}
		// Count a starting node as ready, or the pods that it was added for would ask for another.
		if young && !leaving {
			m.nodes[i] = node.Fresh(node.Name).Holding(node.Pods)
			m.nodes[i].Labels = node.Labels
		}
		switch {
		case holdsWorkload(node):
			m.busy = append(m.busy, i)
		case !inService(m.nodes[i]):
			m.unavailable = append(m.unavailable, i)
		default:
			m.idle = append(m.idle, i)
		}
	}
	return m
}

func inService(node *placement.Node) bool { return node.Ready && !node.Cordoned && !node.Deleting }

// holdsWorkload counts a pod that is terminating, as it may still be at work.
func holdsWorkload(node *placement.Node) bool {
	return slices.ContainsFunc(node.Pods, func(pods placement.Group) bool { return !pods.Shape.Daemon() })
}

func (m *members) present() int64 { return int64(len(m.busy) + len(m.idle)) }

func (m *members) at(indexes ...[]int) (nodes []*placement.Node) {
	for _, i := range slices.Concat(indexes...) {
		nodes = append(nodes, m.nodes[i])
	}
	return nodes
}

// ofOtherGroups returns the nodes outside this group that some other one selects.
func (m *members) ofOtherGroups(groups []Group) []*placement.Node {
	return slices.DeleteFunc(m.at(m.outside), func(node *placement.Node) bool {
		return !slices.ContainsFunc(groups, func(other Group) bool { return other.Selector.Matches(node.Labels) })
	})
}
