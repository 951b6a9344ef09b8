package nodecount

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
)

var (
	web   = pod("web", 1)
	db    = pod("db", 1, apartBy("zone"))
	agent = times(1, pod("agent", 1, ofDaemonSet))
)

type story struct {
	name  string
	scene *scene
	want  string
}

func tell(t *testing.T, stories []story) {
	t.Helper()
	for _, story := range stories {
		if got := summary(story.scene.advise()); got != story.want {
			t.Errorf("%s:\n got %s\nwant %s", story.name, got, story.want)
		}
	}
}

func target(percent int64) func(*scene) { return func(s *scene) { s.group.Target = percent } }
func steps(least, most int64) func(*scene) {
	return func(s *scene) { s.group.MinStep, s.group.MaxStep = least, most }
}

func TestTheArithmeticOfECS(t *testing.T) {
	tell(t, []story{
		{"every node has a pod", newScene().full(2).node(4).with(times(1, web)), "3+0+0/3=100 desired 3 Keep +0"},
		{"pending pods fit in the gaps", newScene().full(2).node(4).with(times(1, web)).pending(3, web), "3+0+0/3=100 desired 3 Keep +0"},
		{"three pods do not", newScene().full(3).pending(3, web), "3+1+0/3=133 desired 4 ScaleOut +1"},
		{"a node has only daemon pods", newScene().full(2).node(4).with(agent, times(1, pod("static", 1, mirror))),
			"2+0+0/3=66 desired 2 ScaleIn -1; remove [n2] protect 2"},
		{"running pods are never moved", newScene().node(4).with(times(1, web)).node(4).with(times(1, web)), "2+0+0/2=100 desired 2 Keep +0"},
		{"a target of 50 doubles", newScene().full(3).set(target(50)), "3+0+0/3=100 desired 6 ScaleOut +3"},
		{"a target of 90 rounds up", newScene().full(10).set(target(90)), "10+0+0/10=100 desired 12 ScaleOut +2"},
		{"spare nodes stay", newScene().full(1).node(4).node(4).set(target(50)), "1+0+0/3=33 desired 2 ScaleIn -1; remove [n1] protect 1"},
		{"nothing runs", newScene().node(4), "0+0+0/1=0 desired 0 ScaleIn -1; remove [n0] protect 0"},
		{"a lower target keeps one", newScene().node(4).set(target(99)), "0+0+0/1=0 desired 1 Keep +0"},
		{"none present, none needed", newScene().node(4, cordoned), "0+0+0/0=100 desired 0 Keep +0; unavailable 1"},
		{"none present, some needed", newScene().node(4, cordoned).pending(9, web), "0+3+0/0=200 desired 3 ScaleOut +3; unavailable 1"},

		{"the minimum step", newScene().full(1).pending(1, web).set(steps(3, 5)), "1+1+0/1=200 desired 2 ScaleOut +3"},
		{"the maximum step", newScene().full(1).pending(40, web).set(steps(3, 5)), "1+10+0/1=1100 desired 11 ScaleOut +5"},
		{"neither bounds a step in", newScene().node(4).node(4).set(steps(1, 1)), "0+0+0/2=0 desired 0 ScaleIn -2; remove [n0 n1] protect 0"},
		{"warm-up holds a step out", newScene().node(4, aged(299*time.Second)).pending(5, web), "0+2+0/1=200 desired 2 WarmingUp +0"},
		{"and a step in", newScene().node(4).node(4, aged(time.Minute)), "0+0+0/2=0 desired 0 WarmingUp +0"},
		{"until it ends", newScene().node(4, aged(5*time.Minute)).pending(5, web), "0+2+0/1=200 desired 2 ScaleOut +1"},
		{"another group's does not", newScene().node(4).node(4, aged(0), labelled("pool", "b")), "0+0+0/1=0 desired 0 ScaleIn -1; remove [n0] protect 0"},
	})
}

func TestNodes(t *testing.T) {
	tell(t, []story{
		{"no node to copy", newScene().node(4, labelled("pool", "b")).pending(9, web), "NoNodeShape"},
		{"hidden pods", newScene().node(4).set(func(s *scene) { s.Cluster.Partial = true }), "PodsUnseen"},
		{"daemon pods take room on new nodes", newScene().node(4).with(agent, times(3, web)).pending(4, web), "1+2+0/1=300 desired 3 ScaleOut +2"},
		{"a pending daemon pod asks for none", newScene().full(1).pending(1, agent.Shape), "1+0+0/1=100 desired 1 Keep +0"},
		{"a terminating pod protects", newScene().node(4).with(placement.Group{Shape: web, Count: 1, Terminating: true}), "1+0+0/1=100 desired 1 Keep +0"},
		{"busy nodes fill before idle ones", newScene().node(4).node(4).with(times(1, web)).pending(3, web), "1+0+0/2=50 desired 1 ScaleIn -1; remove [n0] protect 1"},
		{"a node that pods are bound for stays", newScene().node(4).node(4).pending(1, web), "0+1+0/2=50 desired 1 ScaleIn -1; remove [n1] protect 0"},
		{"empty nodes out of service are not present", newScene().full(1).node(4, cordoned).node(4, unready).node(4, deleting).pending(1, web),
			"1+1+0/1=200 desired 2 ScaleOut +1; unavailable 3"},
		{"busy ones are, but take no more", newScene().node(4, cordoned).with(times(1, web)).node(4, unready).with(times(1, web)).pending(1, web),
			"2+1+0/2=150 desired 3 ScaleOut +1"},
		{"a node stays for the pods of one that is drained", newScene().node(4, cordoned).with(times(3, web)).node(4),
			"1+0+0/2=50 desired 1 Draining +0"},
		{"or unready, but no more than they need", newScene().node(4, unready).with(times(3, web)).node(4).node(4),
			"1+0+0/3=33 desired 1 ScaleIn -1; remove [n2] protect 2"},
		{"and none if they fit in the gaps", newScene().node(4, deleting).with(times(3, web)).node(4).with(times(1, web)).node(4),
			"2+0+0/3=66 desired 2 ScaleIn -1; remove [n2] protect 2"},
		{"unless waiting pods take those", newScene().node(4, deleting).with(times(3, web)).node(4).with(times(1, web)).node(4).pending(1, web),
			"2+0+0/3=66 desired 2 Draining +0"},
		{"it is one that they can use", newScene().node(4, cordoned).with(times(1, db)).node(4, labelled("zone", "b")).with(times(1, db)).node(4, labelled("zone", "b")).node(4),
			"2+0+0/4=50 desired 2 ScaleIn -1; remove [n2] protect 3"},
		{"a starting node will take pods", newScene().full(1).node(4, unready, aged(time.Minute)).pending(4, web), "1+1+0/2=100 desired 2 Keep +0"},
		{"new nodes are of the commonest size", newScene().full(2).node(8).with(times(8, web)).pending(8, web), "3+2+0/3=166 desired 5 ScaleOut +2"},
		{"or of the smaller", newScene().node(8).with(times(8, web)).full(1).pending(8, web), "2+2+0/2=200 desired 4 ScaleOut +2"},
		{"or of one that the pod fits", newScene().full(2).node(8).with(times(8, web)).pending(1, pod("big", 6)).pending(2, web), "3+1+0/3=133 desired 4 ScaleOut +1"},
		{"an idle node that is too small does not hide the lack", newScene().full(1).node(1).pending(1, pod("big", 3)), "1+2+0/2=150 desired 3 ScaleOut +1"},
	})
}

func TestPods(t *testing.T) {
	zones := func() *scene {
		return newScene().full(1).node(4, labelled("zone", "b")).with(times(4, web)).node(4, labelled("zone", "c")).with(times(4, web))
	}
	other := func(s *scene) { s.Groups = append(s.Groups, pool("b")) }
	tell(t, []story{
		{"large pods go first", newScene().full(1).pending(2, pod("a", 1)).pending(2, pod("b", 3)), "1+2+0/1=300 desired 3 ScaleOut +2"},
		{"small ones fill the gaps that they leave", newScene().node(4).with(times(3, web)).pending(2, pod("a", 2)).pending(1, web), "1+1+0/1=200 desired 2 ScaleOut +1"},
		{"too large", newScene().full(1).pending(2, pod("big", 5)), "1+0+0/1=100 desired 1 Keep +0; Pod shop/big-0: 2 CPU"},
		{"too large beside the daemon", newScene().node(4).with(agent, times(1, web)).pending(1, pod("big", 4)), "1+0+0/1=100 desired 1 Keep +0; Pod shop/big-0: 1 CPU"},
		{"for other nodes", newScene().full(1).pending(1, pod("gpu", 1, selecting("pool", "b"))), "1+0+0/1=100 desired 1 Keep +0; Pod shop/gpu-0: 1 NodeAffinity"},
		{"not tolerant", newScene().node(4, tainted).with(times(1, web)).pending(1, web), "1+0+0/1=100 desired 1 Keep +0; Pod shop/web-0: 1 Taint"},
		{"gated", newScene().full(1).pending(2, pod("job", 1, gated)), "1+0+0/1=100 desired 1 Keep +0; Pod shop/job-0: 2 SchedulingGated"},
		{"one a node", newScene().full(1).pending(3, pod("db", 1, apartBy(corev1.LabelHostname))), "1+3+0/1=400 desired 4 ScaleOut +3"},
		{"one a zone", zones().pending(5, db), "3+3+0/3=200 desired 6 ScaleOut +3; Pod shop/db-0: 2 PodAntiAffinity"},
		{"spread over zones", zones().pending(12, pod("api", 1, spreadBy("zone"))), "3+3+0/3=200 desired 6 ScaleOut +3"},
		{"beside a smaller pod", newScene().full(1).pending(1, pod("app", 2, beside("cache"))).pending(1, pod("cache", 1)), "1+1+0/1=200 desired 2 ScaleOut +1"},
		{"beside a daemon", newScene().node(4).with(agent, times(3, web)).pending(3, pod("app", 1, beside("agent"))), "1+1+0/1=200 desired 2 ScaleOut +1"},

		{"room outside comes before a new node", newScene().full(1).node(4, labelled("pool", "b")).pending(8, web), "1+1+0/1=200 desired 2 ScaleOut +1"},
		{"but after an idle one", newScene().node(4).node(4, labelled("pool", "b")).pending(1, web), "0+1+0/1=100 desired 1 Keep +0"},
		{"either group could grow", newScene().full(1).node(1, labelled("pool", "b")).pending(4, web).set(other), "1+1+0/1=200 desired 2 ScaleOut +1; shared 3"},
		{"only the other could", newScene().full(1).node(8, labelled("pool", "b")).pending(2, pod("big", 5)).set(other),
			"1+0+0/1=100 desired 1 Keep +0; Pod shop/big-0: 1 OtherGroup"},
	})
}

// Of 24 pods that spread over two zones, each zone takes 12, which fill three nodes.
func TestAGroupForEachZone(t *testing.T) {
	api := pod("api", 1, spreadBy("zone"))
	zones := func() *scene {
		return newScene().full(1).node(4, labelled("pool", "b"), labelled("zone", "b")).with(times(4, web))
	}
	other := func(s *scene) { s.Groups = append(s.Groups, pool("b")) }
	tell(t, []story{
		{"each grows by its share", zones().pending(24, api).set(other), "1+3+0/1=400 desired 4 ScaleOut +3; Pod shop/api-0: 12 OtherGroup"},
		{"at maxReplicas too", zones().wish(api, Wish{Max: 24}).set(other), "1+0+0/1=100 desired 1 Keep +0; max 4"},
		{"a zone that cannot grow stops the spread", zones().pending(24, api), "1+1+0/1=200 desired 2 ScaleOut +1; Pod shop/api-0: 23 TopologySpread"},
		{"what another group could run is not unrunnable", zones().node(8, labelled("pool", "b")).wish(pod("big", 5), Wish{Max: 9}).set(other), "1+0+0/1=100 desired 1 Keep +0"},
	})
}

func TestWishes(t *testing.T) {
	quota := func(s *scene) {
		s.Cluster.Quotas = map[string][]*placement.Quota{"shop": {placement.NewQuota(&corev1.ResourceQuota{Status: corev1.ResourceQuotaStatus{Hard: cores(8), Used: cores(4)}})}}
	}
	tell(t, []story{
		{"pods that exist count once", newScene().full(1).pending(4, web).wish(web, Wish{Recommended: 16, Max: 40}), "1+1+2/1=400 desired 4 ScaleOut +3; max 10"},
		{"a scale down frees nothing yet", newScene().full(2).wish(web, Wish{Recommended: 1, Max: 2}), "2+0+0/2=100 desired 2 Keep +0"},
		{"a dry run", newScene().full(1).wish(web, Wish{Recommended: 4, DryRun: 9}), "1+0+0/1=100 desired 1 Keep +0; HPA web: 5 DryRun"},
		{"a quota", newScene().full(1).wish(web, Wish{Recommended: 20, Max: 20}).set(quota), "1+0+1/1=200 desired 2 ScaleOut +1; max 5; HPA web: 12 ResourceQuota"},
		{"another group's autoscaler", newScene().full(1).wish(pod("gpu", 1, selecting("pool", "b")), Wish{DryRun: 3, Max: 50}), "1+0+0/1=100 desired 1 Keep +0"},
		{"more than nodes can help", newScene().full(1).wish(db, Wish{Max: math.MaxInt32}),
			"1+0+0/1=100 desired 1 Keep +0; max 2; 2147483646 unrunnable at max"},
		{"two billion", newScene().full(1).wish(web, Wish{Max: 2e9}).wish(pod("db", 4), Wish{Max: 2e9}),
			"1+0+0/1=100 desired 1 Keep +0; max 2500000000; estimated"},
		{"no shape", newScene().full(1).set(func(s *scene) { s.Wishes = []Wish{{Source: "HPA x", Recommended: 2, Max: 5}} }),
			"1+0+0/1=100 desired 1 Keep +0; HPA x: 5 NoPodShape"},
	})
}

func TestListsAreBounded(t *testing.T) {
	s := newScene()
	for i := range 150 {
		s.node(4).pending(1, pod(fmt.Sprint("big", i), 5))
	}
	status := s.advise()
	if *status.Step != -150 || len(status.ScaleIn.RemovableNodes) != 100 || status.WaitingPods.Unrunnable != 150 || len(status.UncountedPods) != 20 {
		t.Errorf("got %s", summary(status))
	}
}

func TestCompile(t *testing.T) {
	if group, err := Compile(&v1alpha1.CapacityProviderSpec{}); err != nil || fmt.Sprint(group.Target, group.MinStep, group.MaxStep, group.Warmup) != "100 1 10000 5m0s" {
		t.Errorf("the defaults are %+v, %v", group, err)
	}
	for field, spec := range map[string]v1alpha1.CapacityProviderSpec{
		"nodeSelector":           {NodeSelector: metav1.LabelSelector{MatchLabels: map[string]string{"pool": "a b"}}},
		"targetCapacity":         {TargetCapacity: -1},
		"minimumScalingStepSize": {MinimumScalingStepSize: 3, MaximumScalingStepSize: 2},
		"instanceWarmupPeriod":   {InstanceWarmupPeriod: &metav1.Duration{Duration: -1}},
	} {
		if _, err := Compile(&spec); err == nil || !strings.Contains(err.Error(), "spec."+field) {
			t.Errorf("a bad %s gave %v", field, err)
		}
	}
}
