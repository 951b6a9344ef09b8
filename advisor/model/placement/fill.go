package placement

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// maxPlaced bounds the pods that are placed one at a time. It is the most that Kubernetes supports in a cluster.
const maxPlaced = 150_000

// candidate is a node that has room, and what has been put on it.
type candidate struct {
	node        int
	left, taken int32
	free        float64
	// turn is how many candidates come before this one in one of its topology domains.
	turn int
}

// domainQueue is the candidates in one topology domain, which get pods in turn.
type domainQueue struct {
	candidates []*candidate
	next       int
}

// fill places pods until no more fit, and returns how many did. It leaves the simulation's other Fits stale.
func (f *Fit) fill() (placed int64) {
	f.catchUp()
	candidates := f.candidates()
	if f.shapingKeys() == 0 {
		for _, c := range candidates {
			if f.spreadAllows(c.node) {
				c.taken = c.left
			}
		}
	} else {
		f.placeRoundRobin(f.domainQueues(candidates))
	}
	for _, c := range candidates {
		if placed += int64(c.taken); c.taken > 0 {
			f.simulation.nodes[c.node].take(f.shape, c.taken)
		}
	}
	return placed
}

// candidates come emptiest first, which is how the scheduler prefers them by default.
func (f *Fit) candidates() []*candidate {
	var candidates []*candidate
	for index := range f.simulation.nodes {
		node := &f.simulation.nodes[index]
		if room, _ := f.room(index); room > 0 && f.neighbours.check(node.Labels) == "" {
			candidates = append(candidates, &candidate{node: index, left: int32(room), free: f.freeShare(node)})
		}
	}
	slices.SortFunc(candidates, func(a, b *candidate) int { return cmp.Or(cmp.Compare(b.free, a.free), a.node-b.node) })
	return candidates
}

func (f *Fit) freeShare(node *simulatedNode) (share float64) {
	for _, name := range [...]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		if whole := node.Allocatable.Of(name); whole > 0 {
			share += float64(whole-node.requested.Of(name)-f.shape.requests.Of(name)) / float64(whole)
		}
	}
	return share
}

// shapingKeys counts the topology keys through which placing one of these pods affects where the next can go.
func (f *Fit) shapingKeys() int {
	var keys []string
	for _, skew := range f.skews {
		if skew.own > 0 {
			keys = append(keys, skew.key)
		}
	}
	for _, term := range f.shape.antiAffinity {
		if term.matches(f.shape, f.shape, f.simulation.namespaces) {
			keys = append(keys, term.key)
		}
	}
	if f.neighbours.first() {
		keys = append(keys, "")
	}
	slices.Sort(keys)
	return len(slices.Compact(keys))
}

// domainQueues groups candidates by the spread rule with fewest domains, so that a
// zone that must wait costs one check, and not one for each of its nodes.
func (f *Fit) domainQueues(candidates []*candidate) (domainQueues []*domainQueue, coarsest *skew) {
	for _, skew := range f.skews {
		if skew.own > 0 && (coarsest == nil || len(skew.count) < len(coarsest.count)) {
			coarsest = skew
		}
	}
	f.interleave(candidates, coarsest)
	byDomain := map[int32]*domainQueue{}
	for _, c := range candidates {
		if slices.ContainsFunc(f.skews, func(s *skew) bool { return (s.own == 0 && !s.allows(c.node)) || s.domainOf[c.node] == outside }) {
			continue // no pod of this shape will ever be allowed here
		}
		var domain int32
		if coarsest != nil {
			domain = coarsest.domainOf[c.node]
		}
		if byDomain[domain] == nil {
			byDomain[domain] = &domainQueue{}
			domainQueues = append(domainQueues, byDomain[domain])
		}
		byDomain[domain].candidates = append(byDomain[domain].candidates, c)
	}
	return domainQueues, coarsest
}

// interleave takes the other rules' domains in turn, so that the next candidate is seldom one that must wait.
func (f *Fit) interleave(candidates []*candidate, coarsest *skew) {
	for _, skew := range f.skews {
		if skew == coarsest || skew.own == 0 {
			continue
		}
		before := make([]int, len(skew.count))
		for _, c := range candidates {
			if domain := skew.domainOf[c.node]; domain != outside {
				c.turn = max(c.turn, before[domain])
				before[domain]++
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return a.turn - b.turn })
}

// placeRoundRobin gives each cell a pod in turn, until a whole round places none.
func (f *Fit) placeRoundRobin(domainQueues []*domainQueue, coarsest *skew) {
	for placed, before := 0, -1; placed > before && placed < maxPlaced; {
		before = placed
		for _, domainQueue := range domainQueues {
			if (coarsest == nil || coarsest.allows(domainQueue.candidates[0].node)) && f.placeIn(domainQueue) {
				placed++
			}
		}
		domainQueues = slices.DeleteFunc(domainQueues, func(domainQueue *domainQueue) bool { return len(domainQueue.candidates) == 0 })
	}
}

func (f *Fit) placeIn(domainQueue *domainQueue) bool {
	for waiting := 0; waiting < len(domainQueue.candidates); {
		if domainQueue.next >= len(domainQueue.candidates) {
			domainQueue.next = 0
		}
		c := domainQueue.candidates[domainQueue.next]
		if !f.spreadAllows(c.node) {
			waiting, domainQueue.next = waiting+1, domainQueue.next+1
			continue
		}
		placed := f.placeOn(c)
		if c.left == 0 {
			domainQueue.candidates = slices.Delete(domainQueue.candidates, domainQueue.next, domainQueue.next+1)
		} else {
			domainQueue.next++
		}
		if placed {
			return true
		}
	}
	return false
}

// placeOn checks affinity only around a node's first pod. A node that can take
// a second lacks every key by which these pods repel each other, so none can bar it later.
func (f *Fit) placeOn(c *candidate) bool {
	if c.taken == 0 {
		node := f.simulation.nodes[c.node].Labels
		if f.neighbours.check(node) != "" {
			c.left = 0
			return false
		}
		if f.neighbours.applyOwnTerms(f.shape, node); f.neighbours.check(node) != "" {
			c.left = 1
		}
	}
	c.left, c.taken = c.left-1, c.taken+1
	for _, skew := range f.skews {
		if skew.own > 0 {
			skew.add(c.node, 1)
		}
	}
	return true
}
