package nodecount

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomApps(r *rand.Rand) (apps []*placement.Shape) {
	for i := range 4 {
		apps = append(apps, pod(fmt.Sprint("app", i), 1+r.Int64N(4), pick(r, func(*corev1.Pod) {}, selecting("zone", "b"), beside("app0"), beside("agent"),
			apartBy(corev1.LabelHostname), apartBy("zone"), spreadBy("zone"), spreadBy(corev1.LabelHostname))))
	}
	return apps
}

func randomScene(r *rand.Rand, apps []*placement.Shape) *scene {
	s, plain := newScene(), func(*corev1.Node) {}
	s.group.Target, s.group.MinStep = pick[int64](r, 100, 100, 90, 33, 1), 1+r.Int64N(3)
	s.group.MaxStep = s.group.MinStep + r.Int64N(10)
	for i := range 1 + r.IntN(8) {
		group := labelled("pool", pick(r, "general", "general", "b"))
		if i == 0 {
			group = plain
		}
		s.node(pick[int64](r, 4, 4, 8), group, labelled("zone", pick(r, "a", "b", "c")),
			pick(r, plain, plain, plain, plain, plain, plain, cordoned, unready, tainted, aged(time.Duration(r.IntN(900))*time.Second))).with(agent)
		if r.IntN(2) == 0 {
			s.with(times(1, pick(r, apps...)))
		}
	}
	for _, app := range apps {
		if r.IntN(3) == 0 {
			s.pending(r.IntN(6), app).wish(app, Wish{Recommended: r.Int32N(10), Max: r.Int32N(20)})
		}
	}
	return s
}

func forSeeds(t *testing.T, check func(r *rand.Rand, s *scene, apps []*placement.Shape, require func(bool, string))) {
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 1))
		apps := randomApps(r)
		s := randomScene(r, apps)
		check(r, s, apps, func(holds bool, claim string) {
			t.Helper()
			if !holds {
				t.Fatalf("seed %d breaks %q: %s", seed, claim, summary(s.advise()))
			}
		})
	}
}

func TestAdviceIsConsistent(t *testing.T) {
	forSeeds(t, func(r *rand.Rand, s *scene, _ []*placement.Shape, require func(bool, string)) {
		status := s.advise()
		needed, present, desired, step := status.NeededNodes, *status.PresentNodes, *status.DesiredNodes, *status.Step
		within := func(nodes int64) bool { return Reservation(needed.Total, nodes) <= float64(s.group.Target) }
		require(within(desired) && (desired == 0 || !within(desired-1)), "desired is the fewest within the target")
		require(needed.Pending >= 0 && needed.Recommended >= 0 && status.AtMaxReplicas.NeededNodes >= needed.Total, "more pods need no fewer nodes")
		require(step <= 0 || (desired > present && step >= s.group.MinStep && step <= s.group.MaxStep), "a step out is wanted, and within its sizes")
		held := status.ScaleIn.ProtectedNodes - needed.Running
		require((step == 0) == (desired+held == present || status.WarmingUpUntil != nil), "only a warm-up or a drain holds a step")
		require(held == 0 || slices.ContainsFunc(s.Cluster.Nodes, func(n *placement.Node) bool { return holdsWorkload(n) && !inService(n) }), "an empty node is protected only for a drain")
		require(step >= 0 || held-step == present-desired, "each surplus node is named or protected")
		require(int64(len(status.ScaleIn.RemovableNodes)) == max(-step, 0) && present+step >= min(present, desired), "a step in names its nodes, and leaves enough")
		for _, node := range s.Cluster.Nodes {
			if slices.Contains(status.ScaleIn.RemovableNodes, node.Name) {
				require(node.Labels["pool"] == "general" && len(node.Pods) == 1, "a removable node is the group's, and has only its daemon pod")
			}
		}
		r.Shuffle(len(s.Cluster.Pending), func(i, j int) {
			s.Cluster.Pending[i], s.Cluster.Pending[j] = s.Cluster.Pending[j], s.Cluster.Pending[i]
		})
		slices.Reverse(s.Wishes)
		require(cmp.Equal(status, s.advise()), "the order of pods and wishes does not matter")
	})
}

// Like pods on like nodes have an exact answer, and following it settles the matter.
func TestFollowingTheAdviceEndsIt(t *testing.T) {
	forSeeds(t, func(r *rand.Rand, s *scene, _ []*placement.Shape, require func(bool, string)) {
		*s = *newScene()
		size, cpu, pods := 5+r.Int64N(30), 1+r.Int64N(4), r.Int64N(200)
		s.group.Target = 1 + r.Int64N(100)
		s.node(size).with(agent).wish(pod("app", cpu), Wish{Recommended: int32(pods)})
		status := s.advise()
		require(status.NeededNodes.Total == divideUp(pods, (size-1)/cpu), "needed is pods over pods a node")
		if step := *status.Step; step > 0 && step < 40 {
			for range step {
				s.node(size).with(agent)
			}
			require(*s.advise().Step == 0, "no second step is advised")
		}
	})
}

func TestANewNodeIsJudgedAsIfAdded(t *testing.T) {
	forSeeds(t, func(r *rand.Rand, s *scene, apps []*placement.Shape, require func(bool, string)) {
		simulation, node := placement.NewSimulation(s.Cluster), pick(r, s.Cluster.Nodes...).Fresh("new")
		fit := simulation.Fit(pick(r, apps...))
		require(fit.Admits(node) == fit.Check(simulation.AddNode(node)), "Admits agrees with Check")
	})
}

// BenchmarkAdvise has 1,000 nodes and 30,000 pods of 1,000 autoscalers, a fifth of them with spread or anti-affinity.
func BenchmarkAdvise(b *testing.B) {
	for _, size := range []struct {
		name string
		most int32
	}{{"at rest", 30}, {"max twice today's", 60}, {"max two billion", math.MaxInt32}} {
		b.Run(size.name, func(b *testing.B) {
			s, apps := newScene(), make([]*placement.Shape, 1000)
			for i := range apps {
				option := map[int]podOption{0: spreadBy("zone"), 1: apartBy(corev1.LabelHostname)}[i%10]
				if option == nil {
					option = selecting("pool", "general")
				}
				apps[i] = pod(fmt.Sprint("app", i), 1+int64(i%3), option)
				s.wish(apps[i], Wish{Recommended: 30 + int32(i%50/49*10), Max: size.most})
			}
			for i := range 1000 {
				s.node(64, labelled("zone", fmt.Sprint(i%3))).with(agent)
				for j := range 30 {
					s.with(times(1, apps[(i+31*j)%len(apps)]))
				}
			}
			for b.Loop() {
				s.advise()
			}
		})
	}
}
