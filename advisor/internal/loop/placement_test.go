package loop

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/nodes"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
)

// withNodes turns placement on, in a cluster with no nodes. addNode returns once its node is seen.
func (r *rig) withNodes() (addNode func(slots int64)) {
	kube, events := fake.NewSimpleClientset(), apiwatch.NewFake()
	kube.PrependWatchReactor("nodes", clienttesting.DefaultWatchReactor(events, nil))
	r.inventory = nodes.New(kube, nil)
	r.inventory.OnChange(r.wakeCapped)
	r.workloads = workload.NewStore(r.kube, r.config.Dynamic, r.clock, nil, workload.Listeners{
		Target: func(workload.Reference) {}, Reader: func(types.NamespacedName) {}, Pod: r.inventory.PodChanged,
	})
	watches := watch.Group{r.inventory, r.workloads}
	go watches.Run(r.t.Context())
	r.await(watches.HasSynced)
	return func(slots int64) {
		before, _ := r.inventory.Snapshot()
		events.Add(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(len(before.Nodes))}, Status: corev1.NodeStatus{
			Allocatable: corev1.ResourceList{"pods": *resource.NewQuantity(slots, resource.DecimalSI)},
			Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		}})
		r.await(func() bool { now, _ := r.inventory.Snapshot(); return len(now.Nodes) > len(before.Nodes) })
	}
}

func TestACappedWPAIsDecidedAgainWhenRoomAppears(t *testing.T) {
	r := newRig(t, "placement: {mode: Cap}", "")
	addNode := r.withNodes()
	r.step(500, "") // no room at all, yet nothing is removed
	for r.queue.Len() > 0 {
		name, _ := r.queue.Get()
		r.queue.Done(name)
	}

	addNode(4)
	r.await(func() bool { r.clock.Step(roomRecheck); return r.queue.Len() > 0 })
	r.step(500, "status, scale 4")
}

func TestUnknownRoomHoldsNothingBack(t *testing.T) {
	r := newRig(t, "placement: {mode: Cap}", "")
	r.step(500, "status, scale 5")
	if got, _ := r.Recommendation(web.Namespace, web.Name); got.Placement.Schedulable != nil || got.Findings[len(got.Findings)-1].Code != codeCapNotApplied {
		t.Errorf("got %+v and %+v", got.Placement, got.Findings)
	}
}

func TestRoomIsWorkedOutOnlyForAScaleUpUnderACap(t *testing.T) {
	for _, c := range []struct {
		policy, writes string
		load           float64
	}{{"placement: {mode: Cap}", "", 150}, {"placement: {mode: Advise}", "status, scale 5", 500}} {
		r := newRig(t, c.policy, "")
		r.withNodes()
		wpa, _ := r.view.WPAs.Get(web.Namespace, web.Name)
		if r.step(c.load, c.writes); r.evaluate(wpa, memory{}).sizing != nil {
			t.Errorf("%s at a load of %v looked at the nodes", c.policy, c.load)
		}
	}
}

func TestCappedWPAsTakeTurns(t *testing.T) {
	var capped cappedWPAs
	wake := func(now time.Time, names ...string) (delays []time.Duration) {
		for _, name := range names {
			capped.add(types.NamespacedName{Name: name})
		}
		capped.wake(now, func(_ types.NamespacedName, delay time.Duration) { delays = append(delays, delay) })
		slices.Sort(delays)
		return delays
	}
	start := time.Unix(0, 0)
	for _, c := range []struct {
		at    time.Duration
		names []string
		want  string
	}{
		{0, []string{"a", "b", "c"}, "[1s 1.1s 1.2s]"},
		{0, nil, "[]"},
		{500 * time.Millisecond, []string{"a", "b", "c"}, "[500ms 600ms 700ms]"},
		{time.Minute, []string{"c"}, "[1s]"},
	} {
		if got := fmt.Sprint(wake(start.Add(c.at), c.names...)); got != c.want {
			t.Errorf("after %s: got %s, want %s", c.at, got, c.want)
		}
	}
}
