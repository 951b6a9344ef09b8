package advisor

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
)

// newPlacingRig turns placement on, in a cluster with no nodes. addNode returns once its node is seen.
func newPlacingRig(t *testing.T, policy string) (r *rig, addNode func(slots int64)) {
	events := apiwatch.NewFake()
	r = newRigWith(t, loadMetric, policy, "", func(options *Options, deps *Dependencies) {
		options.placement = true
		deps.Kube.(*fake.Clientset).PrependWatchReactor("nodes", clienttesting.DefaultWatchReactor(events, nil))
	})
	return r, func(slots int64) {
		before, _ := r.Inputs.Nodes.Snapshot()
		events.Add(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(len(before.Nodes))}, Status: corev1.NodeStatus{
			Allocatable: corev1.ResourceList{"pods": *resource.NewQuantity(slots, resource.DecimalSI)},
			Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		}})
		r.await(func() bool { now, _ := r.Inputs.Nodes.Snapshot(); return len(now.Nodes) > len(before.Nodes) })
	}
}

func TestACappedWPAIsDecidedAgainWhenRoomAppears(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, addNode := newPlacingRig(t, "placement: {mode: Cap}")
		r.step(500, "") // no room at all, yet nothing is removed
		go r.WPAs.Run(t.Context())
		synctest.Wait()

		addNode(4)
		synctest.Wait()
		r.clock.Step(time.Second)
		if synctest.Wait(); !slices.Contains(r.writes, "scale 4") {
			t.Errorf("wrote %q", r.writes)
		}
	})
}

func TestUnknownRoomHoldsNothingBack(t *testing.T) {
	r := newRig(t, "placement: {mode: Cap}", "")
	r.step(500, "status, scale 5")
	if got, _ := r.Recommendation(web.Namespace, web.Name); got.Placement.Schedulable != nil || got.Findings[len(got.Findings)-1].Code != "CapNotApplied" {
		t.Errorf("got %+v and %+v", got.Placement, got.Findings)
	}
}

func TestRoomIsWorkedOutOnlyForAScaleUpUnderACap(t *testing.T) {
	for _, c := range []struct {
		policy, writes string
		load           float64
	}{{"placement: {mode: Cap}", "", 150}, {"placement: {mode: Advise}", "status, scale 5", 500}} {
		r, _ := newPlacingRig(t, c.policy)
		if r.step(c.load, c.writes); r.WPAs.Explain(r.wpa()).Room != nil {
			t.Errorf("%s at a load of %v looked at the nodes", c.policy, c.load)
		}
	}
}
