package nodes

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
)

func readyNode(name, slots string) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: corev1.NodeStatus{
		Allocatable: corev1.ResourceList{"cpu": resource.MustParse("16"), "memory": resource.MustParse("64Gi"), "pods": resource.MustParse(slots)},
		Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
	}}
}

func start(t testing.TB, kube *fake.Clientset, listeners ...func()) *Inventory {
	inventory := New(kube, nil)
	for _, listener := range listeners {
		inventory.OnChange(listener)
	}
	go inventory.Run(t.Context())
	await(t, inventory.HasSynced)
	return inventory
}

func await(t testing.TB, done func() bool) {
	t.Helper()
	if err := wait.PollUntilContextTimeout(t.Context(), time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return done(), nil }); err != nil {
		t.Fatal(err)
	}
}

// picture is such as "a:2 b:0 pending:1".
func picture(inventory *Inventory) string {
	snapshot, err := inventory.Snapshot()
	if err != nil {
		return err.Error()
	}
	return pictureOf(snapshot)
}

func pictureOf(snapshot *Snapshot) (text string) {
	for _, node := range snapshot.Nodes {
		var pods int32
		for _, group := range node.Pods {
			pods += group.Count
		}
		text += fmt.Sprintf("%s:%d ", node.Name, pods)
	}
	return fmt.Sprint(text, "pending:", len(snapshot.Pending))
}

func TestPodsAndNodesInEitherOrder(t *testing.T) {
	kube, nodes := fake.NewSimpleClientset(readyNode("a", "9")), apiwatch.NewFake()
	kube.PrependWatchReactor("nodes", clienttesting.DefaultWatchReactor(nodes, nil))
	inventory := start(t, kube)
	shape := new(placement.Shapes).OfPod(&corev1.Pod{})
	waiting, bound := Pod{Name: "p", Shape: shape}, Pod{Name: "p", Shape: shape, Node: "b"}
	shows := func(want string) { t.Helper(); await(t, func() bool { return picture(inventory) == want }) }

	inventory.PodChanged(Pod{}, waiting)
	early, _ := inventory.Snapshot()
	inventory.PodChanged(waiting, bound)
	shows("a:0 pending:0")
	nodes.Add(readyNode("b", "9"))
	shows("a:0 b:1 pending:0")
	nodes.Delete(readyNode("b", "9"))
	shows("a:0 pending:0")
	if inventory.PodChanged(bound, Pod{}); len(inventory.hosts) != 1 {
		t.Errorf("%d hosts are kept for one node", len(inventory.hosts))
	}
	if got := pictureOf(early); got != "a:0 pending:1" || !inventory.Outdated(early) {
		t.Errorf("an old snapshot must stay as it was, and be outdated; it shows %s", got)
	}
}

func TestHeartbeatsChangeNothing(t *testing.T) {
	kube, nodes := fake.NewSimpleClientset(readyNode("a", "9")), apiwatch.NewFake()
	kube.PrependWatchReactor("nodes", clienttesting.DefaultWatchReactor(nodes, nil))
	var changes atomic.Int32
	inventory := start(t, kube, func() { changes.Add(1) })
	const atStart = 5 // the node, and each watch as it syncs
	await(t, func() bool { return changes.Load() == atStart })

	for i := range 20 {
		beat := readyNode("a", "9")
		beat.ResourceVersion, beat.Status.Conditions[0].LastHeartbeatTime = fmt.Sprint(i+10), metav1.Now()
		nodes.Modify(beat)
	}
	nodes.Add(readyNode("b", "9"))
	await(t, func() bool { return picture(inventory) == "a:0 b:0 pending:0" && changes.Load() > atStart })
	if got := changes.Load() - atStart; got != 1 {
		t.Errorf("%d changes for 20 heartbeats and a new node", got)
	}
}

func TestMissingRBACIsSaidUntilItIsGranted(t *testing.T) {
	kube := fake.NewSimpleClientset(readyNode("a", "9"))
	var granted atomic.Bool
	kube.PrependReactor("list", "nodes", func(clienttesting.Action) (bool, runtime.Object, error) {
		return !granted.Load(), nil, apierrors.NewForbidden(corev1.Resource("nodes"), "", errors.New("no"))
	})
	inventory := start(t, kube)
	if got := picture(inventory); !strings.Contains(got, "RBAC does not let Tidemark list and watch nodes") {
		t.Errorf("got %s", got)
	}
	granted.Store(true)
	await(t, func() bool { return picture(inventory) == "a:0 pending:0" })
}
