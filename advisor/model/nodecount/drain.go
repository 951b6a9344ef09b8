package nodecount

import "slices"

// spareOnceDrained returns the spare nodes that would still be spare if the
// group's nodes that are out of service lost their pods. A node that was added
// to replace one is empty until the drain reaches it, and must not be named.
func (p *packing) spareOnceDrained(seen Observation, waiting demands) []int {
	drained := p.members
	drained.nodes, drained.busy = slices.Clone(p.nodes), nil
	var evicted []demand
	for _, i := range p.busy {
		node := p.nodes[i]
		if inService(node) {
			drained.busy = append(drained.busy, i)
			continue
		}
		for _, pods := range node.Pods {
			if !pods.Terminating && !pods.Shape.Daemon() { // a terminating pod has mostly been replaced already
				evicted = append(evicted, demand{node.Name, pods.Shape, int64(pods.Count)})
			}
		}
		drained.nodes[i], drained.unavailable = node.Holding(nil), append(slices.Clip(drained.unavailable), i)
	}
	if len(evicted) == 0 {
		return p.spare
	}
	slices.SortStableFunc(evicted, packingOrder)
	after := newPacking(drained, seen)
	after.packAll(slices.Concat(evicted, waiting.pending, waiting.recommended))
	if after.overBudget() {
		return nil // the pods that were not placed might take any
	}
	return slices.DeleteFunc(slices.Clone(p.spare), func(node int) bool { return !slices.Contains(after.spare, node) })
}
