package advisor

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/kubernetes/fake"
	metadatafake "k8s.io/client-go/metadata/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/record"
	testclock "k8s.io/utils/clock/testing"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/recommender"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/dpa"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/writegate"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
	"github.com/tidemark-autoscaler/tidemark/provider"
	"github.com/tidemark-autoscaler/tidemark/provider/history"
)

var web = autoscaler.Ref{Kind: autoscaler.KindWPA, Namespace: "shop", Name: "web"}

// rig is an advisor that is stepped by hand, for the races and faults that a real
// API server cannot be made to show. Its watches see a change only when told to.
type rig struct {
	*Advisor
	t       *testing.T
	clock   *testclock.FakeClock
	kube    *fake.Clientset
	events  *record.FakeRecorder
	reading provider.Reading
	// reads counts the looks at reading.
	reads int

	// writes lists what was sent, as "status" or "scale 4".
	writes []string
	// patched is the last status that was sent, of a WPA or a ScalingPolicy.
	patched             json.RawMessage
	scaleErr, statusErr error
	reply               recommender.Reply
	version             int
}

// stubProvider gives the rig's reading for every metric.
type stubProvider struct {
	Provider
	rig *rig
}

func (p stubProvider) Track(autoscaler.Ref, provider.Needs)      {}
func (p stubProvider) TrackCPU(autoscaler.Ref, history.Workload) {}
func (p stubProvider) OnChange(func(autoscaler.Ref))             {}
func (p stubProvider) Read(provider.Metric) provider.Reading {
	p.rig.reads++
	return p.rig.reading
}

func (r *rig) Recommend(context.Context, recommender.Request) (recommender.Reply, error) {
	return r.reply, nil
}

const loadMetric = "metrics: [{type: External, external: {metricName: load, lowWatermark: 50, highWatermark: 100}}]"

// newRig has a Deployment with two ready pods, and a WPA with a band of 50 to 100 a pod.
func newRig(t *testing.T, policy, status string) *rig {
	return newRigWith(t, loadMetric, policy, status)
}

func newRigWith(t *testing.T, spec, policy, status string, changes ...func(*Options, *Dependencies)) *rig {
	r := &rig{t: t, clock: testclock.NewFakeClock(time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)), events: record.NewFakeRecorder(1000), version: 1}
	pod := func(name string) *corev1.Pod {
		return &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: web.Namespace, Name: name, Labels: labels.Set{"app": "web"}, OwnerReferences: []metav1.OwnerReference{{UID: "target"}}},
			Status:     corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
		}
	}
	r.kube = fake.NewSimpleClientset(r.deployment(2, "kubectl"), pod("a"), pod("b"))
	dynamic := dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), map[schema.GroupVersionResource]string{
		wpav1alpha1.Resource: "WatermarkPodAutoscalerList", policyv1alpha1.ScalingPolicyResource: "ScalingPolicyList",
		wpav1alpha1.GroupVersion.WithResource("datadogmonitors"): "DatadogMonitorList",
		dpa.Resources[0]: dpa.Kind + "List",
		dpa.Resources[1]: dpa.Kind + "List",
	}, r.object("tidemark.dev/v1alpha1", "ScalingPolicy", policy, ""), r.object("datadoghq.com/v1alpha1", wpav1alpha1.Kind, `
		scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 50, algorithm: average, scaleUpLimitFactor: 1000, `+spec, status))
	dynamic.PrependReactor("update", "deployments", func(action clienttesting.Action) (bool, runtime.Object, error) {
		scale := action.(clienttesting.UpdateAction).GetObject().(*unstructured.Unstructured)
		replicas, _, _ := unstructured.NestedInt64(scale.Object, "spec", "replicas")
		r.writes = append(r.writes, fmt.Sprint("scale ", replicas))
		scale.SetResourceVersion(r.nextVersion())
		return true, scale, r.scaleErr
	})
	metadata := metadatafake.NewSimpleMetadataClient(runtime.NewScheme())
	metadata.PrependReactor("patch", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		var operations []struct{ Value json.RawMessage }
		if err := json.Unmarshal(action.(clienttesting.PatchAction).GetPatch(), &operations); err != nil {
			return true, nil, err
		}
		r.writes, r.patched = append(r.writes, "status"), operations[1].Value
		patched := &metav1.PartialObjectMetadata{}
		patched.SetResourceVersion(r.nextVersion())
		return true, patched, r.statusErr
	})

	gate := writegate.NewGate(r.kube, false, labels.Everything())
	gate.SetLeading(true)
	options, deps := &Options{}, Dependencies{
		Cluster:   Cluster{Kube: r.kube, Dynamic: dynamic, Metadata: metadata, Events: r.events},
		Namespace: "tidemark", Provider: stubProvider{rig: r}, Gate: gate, Statuses: statusqueue.New(statusqueue.DefaultBudget),
		Registerer: prometheus.NewRegistry(), Clock: r.clock,
	}
	for _, change := range changes {
		change(options, &deps)
	}
	var err error
	if r.Advisor, err = assemble(options, deps, r); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { // with a context that has ended, these only shut their queues down
		r.WPAs.Run(t.Context())
		r.Policies.Run(t.Context())
		deps.Statuses.Run(t.Context())
	})
	go r.Inputs.Run(t.Context())
	r.await(r.Inputs.HasSynced)
	r.synced.Store(true)
	return r
}

func (r *rig) wpa() *autoscalers.WPA {
	object, _ := r.Inputs.Autoscalers.WPAs.Get(web.Namespace, web.Name)
	return object
}

func (r *rig) nextVersion() string {
	r.version++
	return strconv.Itoa(r.version)
}

func (r *rig) object(apiVersion, kind, spec, status string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	text := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {namespace: shop, name: web, resourceVersion: '1', generation: 1}\nspec: {%s}\nstatus: {%s}",
		apiVersion, kind, strings.Join(strings.Fields(spec), " "), status)
	if err := yaml.Unmarshal([]byte(text), &object.Object); err != nil {
		r.t.Fatal(err)
	}
	return object
}

func (r *rig) deployment(replicas int32, manager string) *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: web.Namespace, Name: web.Name, UID: "target", ResourceVersion: r.nextVersion(),
			ManagedFields: []metav1.ManagedFieldsEntry{{Manager: manager}},
		},
		Spec:   appsv1.DeploymentSpec{Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: labels.Set{"app": "web"}}},
		Status: appsv1.DeploymentStatus{Replicas: 2},
	}
}

// watchSees lets the watch learn that a manager has set the replicas.
func (r *rig) watchSees(replicas int32, manager string) {
	r.await(func() bool { // again and again, since a fake watch misses what precedes it
		if err := r.kube.Tracker().Update(appsv1.SchemeGroupVersion.WithResource("deployments"), r.deployment(replicas, manager), web.Namespace); err != nil {
			r.t.Fatal(err)
		}
		target, _ := r.Inputs.Workloads.Get(r.wpa().Target())
		return target.Replicas == replicas
	})
}

func (r *rig) await(done func() bool) {
	if err := wait.PollUntilContextTimeout(r.t.Context(), time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return done(), nil }); err != nil {
		r.t.Fatal(err)
	}
}

// step decides on a load, and checks what that wrote.
func (r *rig) step(load float64, wantWrites string) {
	r.t.Helper()
	r.reading, r.writes = provider.Reading{Sample: &provider.Sample{Value: load, Timestamp: r.clock.Now()}}, nil
	_, err := r.WPAs.Reconcile(r.t.Context(), web)
	if got := strings.Join(r.writes, ", "); got != wantWrites {
		r.t.Fatalf("at a load of %v, wrote %q (%v); want %q", load, got, err, wantWrites)
	}
}

// flush does what the status queue would.
func (r *rig) flush() {
	r.t.Helper()
	if err := r.WPAs.WriteStatus(r.t.Context(), web.NamespacedName()); err != nil {
		r.t.Fatal(err)
	}
}
