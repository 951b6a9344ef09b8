package nodecount

import (
	"cmp"
	"hash/crc32"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
)

// nodeTemplate is an existing node that new nodes are modelled on.
type nodeTemplate struct {
	node, fresh *placement.Node
}

// asNew is made on demand, because most groups only ever need their first few.
func (m *nodeTemplate) asNew() *placement.Node {
	if m.fresh == nil {
		m.fresh = m.node.Fresh("new node") // no real node's name has a space
	}
	return m.fresh
}

// size leaves out the few MiB by which the memory of machines of one type differs.
type size struct{ milliCPU, memoryGiB int64 }

func sizeOf(node *placement.Node) size {
	return size{node.Allocatable.Of(corev1.ResourceCPU), node.Allocatable.Of(corev1.ResourceMemory) >> 30}
}

// templatesOf puts the commonest size first. Where that leaves a choice it errs
// towards more nodes: the smaller size, then the node with more daemon pods.
func templatesOf(nodes []*placement.Node) []*nodeTemplate {
	type ranked struct {
		nodeTemplate
		size
		daemons int32
		// shuffle mixes the zones, which names tend to sort by, so that one in any zone is soon found.
		shuffle uint32
	}
	alike, ranking := map[size]int{}, make([]*ranked, len(nodes))
	for i, node := range nodes {
		ranking[i] = &ranked{nodeTemplate: nodeTemplate{node: node}, size: sizeOf(node), shuffle: crc32.ChecksumIEEE([]byte(node.Name))}
		alike[ranking[i].size]++
		for _, pods := range node.Pods {
			if pods.Shape.Daemon() && !pods.Terminating {
				ranking[i].daemons += pods.Count
			}
		}
	}
	slices.SortStableFunc(ranking, func(a, b *ranked) int {
		return cmp.Or(cmp.Compare(alike[b.size], alike[a.size]), cmp.Compare(a.milliCPU, b.milliCPU), cmp.Compare(a.memoryGiB, b.memoryGiB),
			cmp.Compare(b.daemons, a.daemons), cmp.Compare(a.shuffle, b.shuffle))
	})
	templates := make([]*nodeTemplate, len(ranking))
	for i := range ranking {
		templates[i] = &ranking[i].nodeTemplate
	}
	return templates
}

// firstPassing returns the first template whose new node passes a check. If none
// does, it returns the limit of the node that came nearest.
func firstPassing(templates []*nodeTemplate, check func(*placement.Node) placement.Limit) (*nodeTemplate, placement.Limit) {
	nearest := placement.NodeAffinity
	for _, m := range templates {
		limit := check(m.asNew())
		if limit == "" {
			return m, ""
		}
		if nearness(limit) > nearness(nearest) {
			nearest = limit
		}
	}
	return nil, nearest
}

// How near a pod came to fitting a node, from furthest to nearest.
const (
	unselected = iota
	untolerated
	tooLarge
	keptOutByPods
)

func nearness(limit placement.Limit) int {
	switch limit {
	case placement.NodeAffinity:
		return unselected
	case placement.Taint:
		return untolerated
	case placement.PodAffinity, placement.PodAntiAffinity, placement.TopologySpread:
		return keptOutByPods
	default:
		return tooLarge
	}
}
