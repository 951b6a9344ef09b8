package nodecount

import (
	"fmt"
	"slices"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
)

// packer packs the pods of one demand.
type packer struct {
	*packing
	*outcome
	fit  *placement.Fit
	asks request
	// The nodes that may yet take one of these pods.
	open, openSpare, openOutside []int
	// opened is how many nodes were added for these pods, and onOpened how many they took.
	opened, onOpened int64
	firstOpened      int
}

// sweep fills each node, and reports whether any took a pod. It drops full nodes from the
// list, but not those that topology spread blocks, as a pod placed elsewhere can unblock them.
func (t *packer) sweep(nodes *[]int, inGroup bool) bool {
	before := t.unplaced
	*nodes = slices.DeleteFunc(*nodes, func(node int) bool {
		for t.unplaced > 0 && !t.overBudget() {
			if limit := t.check(node); limit != "" {
				return limit != placement.TopologySpread
			}
			t.place(node, inGroup)
		}
		return false
	})
	return t.unplaced < before
}

func (t *packer) check(node int) placement.Limit {
	t.checks++
	// Room only shrinks, and most nodes are full, so this saves most checks.
	switch refused := t.refused[node]; {
	case refused.milliCPU > 0 && t.asks.milliCPU >= refused.milliCPU:
		return placement.CPU
	case refused.memory > 0 && t.asks.memory >= refused.memory:
		return placement.Memory
	}
	limit := t.fit.Check(node)
	switch limit {
	case placement.CPU:
		t.refused[node].milliCPU = t.asks.milliCPU
	case placement.Memory:
		t.refused[node].memory = t.asks.memory
	default:
	}
	return limit
}

func (t *packer) place(node int, inGroup bool) {
	t.simulation.Place(t.shape, node)
	t.placed++
	t.unplaced--
	switch isNew := node >= len(t.nodes); {
	case inGroup && isNew:
		t.inGroup, t.onNewNodes = t.inGroup+1, t.onNewNodes+1
		if node >= t.firstOpened {
			t.onOpened++
		}
	case inGroup:
		t.inGroup++
	case isNew:
		t.onOtherGroups++
	}
}

func (t *packer) takeSpare() (taken bool) {
	t.openSpare = slices.DeleteFunc(t.openSpare, func(node int) bool {
		if taken {
			return false
		}
		limit := t.check(node)
		if taken = limit == ""; taken {
			t.spare = slices.DeleteFunc(t.spare, func(other int) bool { return other == node })
			t.use(node)
		}
		return limit != placement.TopologySpread
	})
	return taken
}

func (t *packer) addNode() {
	var from *nodeTemplate
	if from, t.limit = firstPassing(t.templates, t.admits); from != nil {
		t.added, t.opened = t.added+1, t.opened+1
		t.use(t.simulation.AddNode(from.node.Fresh(fmt.Sprint("new node ", t.added))))
	} else if t.limit == placement.TopologySpread {
		t.growOtherGroup()
	}
}

// growOtherGroup lets the other groups take their share of a spread. With a group for
// each zone, each would otherwise stop at maxSkew, waiting for the rest.
func (t *packer) growOtherGroup() {
	if from, _ := firstPassing(t.otherTemplates, t.admits); from != nil {
		t.addedOutside, t.limit = t.addedOutside+1, ""
		node := t.simulation.AddNode(from.node.Fresh(fmt.Sprint("new node outside ", t.addedOutside)))
		t.openOutside = append(t.openOutside, node)
		t.place(node, false)
	}
}

func (t *packer) admits(node *placement.Node) placement.Limit {
	t.checks++
	return t.fit.Admits(node)
}

func (t *packer) use(node int) {
	t.inUse, t.open = append(t.inUse, node), append(t.open, node)
	t.place(node, true)
}
