package placement

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// fill takes short cuts. Where the order of nodes cannot matter, it must agree
// with placing checked pods one at a time, in any order; and it never stops early.
func TestFillAgreesWithPlacingOneByOne(t *testing.T) {
	compared := 0
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		term := func() string { return app(pick("web", "db"), pick("host", "zone"), "") }
		affine := scene{template: strings.Join([]string{
			cpu(pick("0", "300m", "500m")), pick("affinity: {}", near(term()), apart(term()), apart(term()+","+term())),
			pick(spreadBy(""), spreadBy("", "zone"), spreadBy("", "host"), spreadBy("minDomains: 3", "zone"), spreadBy("", "host", "zone")),
		}, ", ")}
		for range random.IntN(5) {
			affine.pods = append(affine.pods, fmt.Sprint(pick("a1", "a2", "b1", "x"), " app=", pick("web", "db"), " |", pick(cpu("400m"), cpu("0"), apart(term()))))
		}
		cluster, workload := affine.build(t)
		room := RoomFor(cluster, workload)
		if room.LimitedBy == "" {
			t.Fatalf("seed %d: another pod fits: %s", seed, room.Message)
		}
		if strings.Contains(fmt.Sprint(room.NotModelled), "NodeChoice") {
			continue
		}
		simulation := NewSimulation(cluster)
		fit, placed := simulation.Fit(workload.Next), int32(0)
		for before := int32(-1); placed > before; {
			before = placed
			for _, node := range random.Perm(len(cluster.Nodes)) {
				if fit.Check(node) == "" {
					simulation.Place(workload.Next, node)
					placed++
				}
			}
		}
		if compared++; placed != room.Replicas {
			t.Errorf("seed %d: %d were placed, but %s", seed, placed, room.Message)
		}
	}
	if compared < 100 {
		t.Errorf("only %d scenes were compared", compared)
	}
}

func TestCountingStops(t *testing.T) {
	room := RoomFor(scene{template: spreadBy("", "zone"), nodes: byNode{"*": "status: {allocatable: {pods: 1G}}"}}.build(t))
	if room.Replicas != maxPlaced || room.LimitedBy != "" {
		t.Errorf("got %+v", room)
	}
}
