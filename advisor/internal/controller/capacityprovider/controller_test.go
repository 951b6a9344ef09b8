package capacityprovider

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic/fake"
	kubefake "k8s.io/client-go/kubernetes/fake"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/nodes"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/nodecount"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/writegate"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
)

// rig runs a leading controller in a bubble's time, on one new node with one pod slot.
type rig struct {
	*Controller
	t      *testing.T
	client *fake.FakeDynamicClient

	node    *placement.Node
	cluster atomic.Pointer[placement.Cluster]
	failure atomic.Pointer[error]
	looks   atomic.Int32
}

func withRig(t *testing.T, dryRun bool, story func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, client: fake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(),
			map[schema.GroupVersionResource]string{v1alpha1.CapacityProviderResource: "CapacityProviderList"})}
		// A selector that matches no namespace must not matter.
		gate, statuses := writegate.NewGate(kubefake.NewClientset(), dryRun, labels.SelectorFromSet(labels.Set{"a": "b"})), statusqueue.New(statusqueue.DefaultBudget)
		r.Controller = New(Config{Dynamic: r.client, Gate: gate, Statuses: statuses, Clock: clock.RealClock{}, Observe: r.observe})
		r.node = placement.NewNode(&corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: "n", CreationTimestamp: metav1.Now()},
			Status: corev1.NodeStatus{
				Allocatable: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1")},
				Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			},
		})
		r.pending(1)
		gate.SetLeading(!dryRun)

		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		defer running.Wait()
		defer stop()
		running.Go(func() { r.Run(ctx) })
		running.Go(func() { statuses.Run(ctx) })
		story(r)
	})
}

func (r *rig) observe() (nodecount.Observation, error) {
	r.looks.Add(1)
	if failure := r.failure.Load(); failure != nil {
		return nodecount.Observation{}, *failure
	}
	return nodecount.Observation{Cluster: r.cluster.Load()}, nil
}

var shape = new(placement.Shapes).OfPod(&corev1.Pod{})

func (r *rig) pending(pods int) {
	cluster := &placement.Cluster{Nodes: []*placement.Node{r.node}}
	for range pods {
		cluster.Pending = append(cluster.Pending, placement.PendingPod{Shape: shape})
	}
	r.cluster.Store(cluster)
	r.Changed()
}

func (r *rig) create(name, spec string) {
	object := &unstructured.Unstructured{}
	text := fmt.Sprintf("apiVersion: tidemark.dev/v1alpha1\nkind: CapacityProvider\nmetadata: {name: %[1]s, uid: %[1]s, resourceVersion: '1'}\nspec: {%s}", name, spec)
	r.must(yaml.Unmarshal([]byte(text), &object.Object))
	r.must(r.client.Tracker().Create(v1alpha1.CapacityProviderResource, object, ""))
}

func (r *rig) must(err error) {
	if err != nil {
		r.t.Fatal(err)
	}
}

// shows checks the stored advice, after a wait.
func (r *rig) shows(wait time.Duration, name, want string) {
	r.t.Helper()
	time.Sleep(wait)
	stored, err := r.client.Tracker().Get(v1alpha1.CapacityProviderResource, "", name)
	r.must(err)
	got, status := "nothing", decode(stored.(*unstructured.Unstructured)).status
	if len(status.Conditions) > 0 {
		got = status.Conditions[1].Reason
	}
	if status.Step != nil {
		got += fmt.Sprintf(" %d", *status.Step)
	}
	if got != want {
		r.t.Errorf("%s shows %s, want %s", name, got, want)
	}
}

func (r *rig) writes() (count int) {
	for _, action := range r.client.Actions() {
		if action.GetVerb() == "patch" {
			count++
		}
	}
	return count
}

func (r *rig) series() int {
	registry := prometheus.NewPedanticRegistry()
	r.must(registry.Register(r))
	families, err := registry.Gather()
	r.must(err)
	return len(families)
}

func TestItWakesOnlyWhenThereIsCause(t *testing.T) {
	withRig(t, false, func(r *rig) {
		r.pending(3)
		if time.Sleep(time.Minute); r.looks.Load() > 0 {
			t.Error("it looked at the cluster with no CapacityProvider")
		}
		r.create("a", "")
		r.shows(239*time.Second, "a", "WarmingUp 0")
		r.shows(2*time.Second, "a", "ScaleOut 2")
		if time.Sleep(5 * time.Minute); r.looks.Load() != 2 || r.writes() != 2 {
			t.Errorf("%d looks and %d writes, want 2 of each", r.looks.Load(), r.writes())
		}
	})
}

func TestABusyClusterCostsFewWrites(t *testing.T) {
	withRig(t, false, func(r *rig) {
		r.create("a", "instanceWarmupPeriod: 0s")
		for i := range 1200 { // five minutes
			r.pending(2 + i%97)
			time.Sleep(250 * time.Millisecond)
		}
		if looks, writes := r.looks.Load(), r.writes(); looks > 301 || writes > 1+figuresBurst+20 {
			t.Errorf("%d looks and %d writes", looks, writes)
		}
		r.pending(200)
		r.shows(figuresEvery+2*time.Second, "a", "ScaleOut 199")
		r.pending(0)
		r.shows(2*time.Second, "a", "ScaleIn -1") // other advice does not wait
	})
}

func TestTheFiguresAtMaxReplicasCatchUp(t *testing.T) {
	withRig(t, false, func(r *rig) {
		r.create("a", "instanceWarmupPeriod: 0s")
		r.shows(2*time.Second, "a", "Keep 0")
		synctest.Wait()
		atMax := func(advice string, want int64) {
			t.Helper()
			r.shows(40*time.Second, "a", advice)
			synctest.Wait()
			if p, _ := r.providers.Get("", "a"); p.status.AtMaxReplicas.NeededNodes != want {
				t.Errorf("%d nodes at maxReplicas, want %d", p.status.AtMaxReplicas.NeededNodes, want)
			}
		}
		r.atMaxAfter = time.Now().Add(100 * time.Second) // as if they had been slow
		r.pending(5)
		atMax("ScaleOut 4", 5) // never below today's need
		r.pending(3)
		atMax("ScaleOut 2", 5)
		atMax("ScaleOut 2", 3)
	})
}

func TestOnlyTheLeaderWritesAndHasSeries(t *testing.T) {
	withRig(t, false, func(r *rig) {
		r.create("a", "")
		r.shows(2*time.Second, "a", "Keep 0")
		leading := r.series()
		r.config.Gate.SetLeading(false)
		r.pending(2)
		r.shows(time.Minute, "a", "Keep 0")
		following := r.series()
		r.config.Gate.SetLeading(true)
		r.shows(2*time.Second, "a", "WarmingUp 0")
		r.must(r.client.Tracker().Delete(v1alpha1.CapacityProviderResource, "", "a"))
		if synctest.Wait(); leading != 11 || following != 0 || r.series() != 0 {
			t.Errorf("%d series as leader, %d as follower and %d once deleted", leading, following, r.series())
		}
	})
	withRig(t, true, func(r *rig) {
		r.create("a", "")
		if r.shows(time.Minute, "a", "nothing"); r.series() != 11 {
			t.Errorf("a dry run has %d series", r.series())
		}
	})
}

func TestPlacementOffWithdrawsTheAdvice(t *testing.T) {
	withRig(t, false, func(r *rig) {
		r.pending(0)
		r.create("a", "instanceWarmupPeriod: 0s")
		r.shows(2*time.Second, "a", "ScaleIn -1")
		r.failure.Store(&nodes.ErrOff)
		r.Changed()
		r.shows(2*time.Second, "a", "PlacementOff")
	})
}

func TestTroubleIsSaidAndHurtsNoOther(t *testing.T) {
	withRig(t, false, func(r *rig) {
		r.failure.Store(&ErrAwaited)
		r.create("good", "")
		r.create("bad", "instanceWarmupPeriod: 5 minutes")
		r.shows(time.Minute, "good", "nothing")
		r.failure.Store(nil)
		r.shows(2*time.Second, "good", "Keep 0")
		r.shows(0, "bad", "InvalidSpec")
		r.failure.Store(new(errors.New("no nodes may be listed")))
		r.Changed()
		r.shows(2*time.Second, "good", "ClusterUnreadable")
		if r.series() != 2 {
			t.Errorf("%d series without advice, want ready and target", r.series())
		}
	})
}
