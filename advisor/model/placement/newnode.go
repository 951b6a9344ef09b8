package placement

// Admits is Check for a node that is not in the simulation, as it would be
// once added. Adding one to find out would give topology spread an empty domain.
func (f *Fit) Admits(node *Node) Limit {
	f.catchUp()
	if room, limit := f.roomOn(&simulatedNode{Node: node, requested: node.requested, ports: node.ports}); room == 0 {
		return limit
	}
	if limit := f.neighbours.around(node).check(node.Labels); limit != "" {
		return limit
	}
	for _, skew := range f.skews {
		value, labelled := node.Labels[skew.key]
		if domain, known := skew.domains[value]; !labelled || (known && skew.count[domain]+skew.own-skew.floor() > skew.maxSkew) {
			return TopologySpread
		}
	}
	return ""
}

// around returns the affinity state of one node's domains, with that node's own pods added.
func (n *neighbours) around(node *Node) *neighbours {
	near := newNeighbours(n.shape, n.namespaces)
	near.selfAffine = n.first()
	for _, term := range n.shape.affinity {
		if here := (domain{term.key, node.Labels[term.key]}); n.wanted.Has(here) {
			near.wanted.Insert(here)
		}
	}
	for _, key := range n.barredKeys {
		if here := (domain{key, node.Labels[key]}); n.barred.Has(here) {
			near.barred, near.barredKeys = near.barred.Insert(here), append(near.barredKeys, key)
		}
	}
	for _, group := range node.Pods {
		near.applyOwnTerms(group.Shape, node.Labels)
		near.applyTheirTerms(group.Shape, node.Labels)
	}
	return &near
}

// Allowance is how many more pods of a shape the quotas of its namespace let be created.
func (c *Cluster) Allowance(shape *Shape) int64 {
	return c.allowanceFor(shape, nil).pods
}
