package nodecount

import (
	"math"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
)

const (
	// fairSample is how many new nodes a demand must have filled before their average is used to extrapolate.
	fairSample = 100
	// mostPerNode bounds the filling of one node. A kubelet's default is 110.
	mostPerNode = 1000
)

// estimate gives the remaining pods new nodes of their own, without placing them.
func (t *packer) estimate() {
	from, limit := firstPassing(t.templates, t.fit.Suits)
	if t.limit = limit; from == nil {
		return
	}
	perNode := float64(t.onOpened) / float64(max(t.opened, 1))
	if t.opened < fairSample {
		perNode = float64(t.fillAlone(from.asNew()))
	}
	t.estimated += float64(t.unplaced) / perNode
	t.inGroup, t.onNewNodes, t.unplaced = t.inGroup+t.unplaced, t.onNewNodes+t.unplaced, 0
}

// fillAlone returns how many pods a node takes when it is the only node, and at least one.
func (t *packer) fillAlone(node *placement.Node) (pods int) {
	alone := placement.NewSimulation(&placement.Cluster{Nodes: []*placement.Node{node}, Namespaces: t.cluster.Namespaces})
	for fit := alone.Fit(t.shape); pods < mostPerNode && fit.Check(0) == ""; pods++ {
		alone.Place(t.shape, 0)
	}
	return max(pods, 1)
}

func wholeNodes(nodes float64) int64 { return int64(math.Ceil(nodes)) }
