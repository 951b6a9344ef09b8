package nodecount

import (
	"cmp"
	"hash/crc32"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
)

// model is a node that new ones may be copies of.
type model struct {
	node, fresh *placement.Node
}

// asNew is made on demand, because most groups only ever need their first few.
func (m *model) asNew() *placement.Node {
	if m.fresh == nil {
		m.fresh = m.node.Fresh("new node") // no real node's name has a space
	}
	return m.fresh
}

// size leaves out the few MiB by which the memory of like machines differs.
type size struct{ milliCPU, memoryGiB int64 }

func sizeOf(node *placement.Node) size {
	return size{node.Allocatable.Of(corev1.ResourceCPU), node.Allocatable.Of(corev1.ResourceMemory) >> 30}
}

// modelsOf puts the commonest size first. Where that leaves a choice it errs
// towards more nodes: the smaller size, then the node with more daemon pods.
func modelsOf(nodes []*placement.Node) []*model {
	type ranked struct {
		model
		size
		daemons int32
		// shuffle mixes the zones, which names tend to sort by, so that one in any zone is soon found.
		shuffle uint32
	}
	alike, ranking := map[size]int{}, make([]*ranked, len(nodes))
	for i, node := range nodes {
		ranking[i] = &ranked{model: model{node: node}, size: sizeOf(node), shuffle: crc32.ChecksumIEEE([]byte(node.Name))}
		alike[ranking[i].size]++
		for _, like := range node.Pods {
			if like.Shape.Daemon() && !like.Terminating {
				ranking[i].daemons += like.Count
			}
		}
	}
	slices.SortStableFunc(ranking, func(a, b *ranked) int {
		return cmp.Or(cmp.Compare(alike[b.size], alike[a.size]), cmp.Compare(a.milliCPU, b.milliCPU), cmp.Compare(a.memoryGiB, b.memoryGiB),
			cmp.Compare(b.daemons, a.daemons), cmp.Compare(a.shuffle, b.shuffle))
	})
	models := make([]*model, len(ranking))
	for i := range ranking {
		models[i] = &ranking[i].model
	}
	return models
}

// firstPassing returns the first model whose copy passes a check. If none does,
// it returns what stopped the copy that came nearest.
func firstPassing(models []*model, check func(*placement.Node) placement.Limit) (*model, placement.Limit) {
	nearest := placement.NodeAffinity
	for _, m := range models {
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

// The pod is not meant for the node; is too much for it; or is kept out only by other pods.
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
