package datadogmetric

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic/fake"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/internal/ha/writegate"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
	"github.com/tidemark-autoscaler/tidemark/provider/api/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

// writtenBy returns a DatadogMetric whose status is out of date, and was last changed by a manager.
func writtenBy(name, manager string, at time.Time) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.Kind))
	object.SetNamespace("shop")
	object.SetName(name)
	object.SetResourceVersion("1")
	object.SetManagedFields([]metav1.ManagedFieldsEntry{
		{Manager: "helm", Time: new(metav1.Now())}, {Manager: manager, Subresource: "status", Time: new(metav1.NewTime(at))},
	})
	return object
}

// runWriter starts a leader in a bubble, among twenty objects that nobody writes and one more.
func runWriter(t *testing.T, other *unstructured.Unstructured) (client *fake.FakeDynamicClient, patches func() int) {
	objects := []runtime.Object{other}
	for i := range 20 {
		objects = append(objects, writtenBy(fmt.Sprint("idle-", i), statusqueue.FieldManager, time.Now()))
	}
	client = fake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), map[schema.GroupVersionResource]string{v1alpha1.Resource: "DatadogMetricList"}, objects...)
	w := &Writer{
		Client: client, Gate: writegate.NewGate(nil, false, labels.Everything()), Queue: statusqueue.New(100), Clock: clock.RealClock{},
		Objects: watch.Custom(client, v1alpha1.Resource, func(raw *unstructured.Unstructured) *Object { return Decode(raw, query.Variables{}) }, watch.Options[*Object]{}),
		StateOf: func(*Object) State { return State{} },
	}
	w.Gate.SetLeading(true)
	w.Objects.OnChange(func(_, after *Object) { w.Review(after.NamespacedName()) })
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	for _, run := range []func(context.Context){w.Objects.Run, w.Queue.Run} {
		running.Go(func() { run(t.Context()) })
	}
	patches = func() (count int) {
		for _, action := range client.Actions() {
			if action.GetVerb() == "patch" {
				count++
			}
		}
		return count
	}
	if time.Sleep(time.Second); patches() > 0 {
		t.Error("a status was written before every object had been seen")
	}
	w.Start()
	time.Sleep(time.Second)
	return client, patches
}

func TestNoStatusIsWrittenWhileAnotherProgramWritesAny(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const name, agent = "dcaautogen-1", "some-agent"
		client, patches := runWriter(t, writtenBy(name, agent, time.Now().Add(-25*time.Second)))
		for range 10 {
			time.Sleep(90 * time.Second)
			if err := client.Tracker().Update(v1alpha1.Resource, writtenBy(name, agent, time.Now()), "shop"); err != nil {
				t.Fatal(err)
			}
		}
		if time.Sleep(handoverQuiet - time.Second); patches() > 0 {
			t.Fatalf("%d statuses were written beside the other program", patches())
		}
		if time.Sleep(5 * time.Second); patches() < 20 {
			t.Errorf("%d statuses were written once it had stopped, want all 20", patches())
		}
	})
}

func TestWritesThatStopNothing(t *testing.T) {
	for manager, age := range map[string]time.Duration{"kubectl-edit": 0, "stopped-agent": handoverQuiet, "damaged": -24 * time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			if _, patches := runWriter(t, writtenBy("web", manager, time.Now().Add(-age))); patches() < 21 {
				t.Errorf("after %s, %d statuses were written, want all 21", manager, patches())
			}
		})
	}
}
