package provider

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/rest"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/clock"
	"sigs.k8s.io/yaml"

	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/sharedstate"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/writegate"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
	"github.com/tidemark-autoscaler/tidemark/provider/api/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

const namespace = "orchard"

// rig is a running provider that refreshes ten times a second.
type rig struct {
	*Provider
	t        testing.TB
	clock    *skippingClock
	datadog  *fakedatadog.Server
	cluster  *dynamicfake.FakeDynamicClient
	gate     *writegate.Gate
	registry *prometheus.Registry
	notified sync.Map // autoscaler.Ref to *atomic.Int64
}

// skippingClock runs in real time, and can jump ahead.
type skippingClock struct {
	clock.RealClock
	skipped atomic.Int64
}

func (c *skippingClock) Now() time.Time                  { return time.Now().Add(time.Duration(c.skipped.Load())) }
func (c *skippingClock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }
func (c *skippingClock) skip(d time.Duration)            { c.skipped.Add(int64(d)) }

func newRig(t testing.TB, args ...string) *rig { return newRigOn(t, nil, args...) }

// newRigOn shares results on a board.
func newRigOn(t testing.TB, board *sharedstate.Board, args ...string) *rig {
	r := &rig{t: t, clock: &skippingClock{}, registry: prometheus.NewPedanticRegistry()}
	r.datadog = fakedatadog.New(r.clock)
	server := httptest.NewServer(r.datadog)
	t.Cleanup(server.Close)
	r.cluster = dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(),
		map[schema.GroupVersionResource]string{v1alpha1.Resource: v1alpha1.Kind + "List", {Version: "v1", Resource: "pods"}: "PodList"})
	r.gate = writegate.NewGate(nil, false, labels.Everything())
	r.gate.SetLeading(true)

	options, flags := NewOptions(), pflag.NewFlagSet("test", pflag.ContinueOnError)
	options.AddFlags(flags)
	r.must(flags.Parse(append([]string{"--datadog-url=" + server.URL, "--refresh-period=100ms", "--datadog-timeout=1h"}, args...)))
	env := map[string]string{"DD_API_KEY": fakedatadog.APIKey, "DD_APP_KEY": fakedatadog.AppKey, "SITE_CLUSTER": "west-live"}
	r.must(options.Complete(func(name string) (string, bool) { value, set := env[name]; return value, set }))

	statuses := statusqueue.New(100)
	var err error
	r.Provider, err = New(options, Dependencies{
		Cluster: &rest.Config{}, Dynamic: r.cluster, Gate: r.gate, Statuses: statuses, Board: board, Registerer: r.registry, Clock: r.clock,
	})
	r.must(err)
	r.OnChange(func(consumer autoscaler.Ref) {
		r.Track(hpa("absent"), Needs{}) // would deadlock if a lock were held
		r.notifications(consumer).Add(1)
	})

	ctx := t.Context() // here, since a fuzz test may not ask for it once it has begun
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { r.Run(ctx) })
	if board != nil {
		running.Go(func() { board.Run(ctx) })
	}
	running.Go(func() { statuses.Run(ctx) })
	// The fake client loses what is created between a list and its watch.
	r.await("the watch", func() bool { return r.HasSynced() && len(r.actions("watch")) > 0 })
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// await's limit only bounds how long a failure takes to show.
func (r *rig) await(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// refreshes waits until a query or metric has been sent that many more times.
func (r *rig) refreshes(match string, count int) {
	r.t.Helper()
	want := len(r.datadog.RequestsFor(match)) + count
	r.await("refreshes of "+match, func() bool { return len(r.datadog.RequestsFor(match)) >= want })
}

func (r *rig) notifications(consumer autoscaler.Ref) *atomic.Int64 {
	count, _ := r.notified.LoadOrStore(consumer, new(atomic.Int64))
	return count.(*atomic.Int64)
}

func (r *rig) actions(verb string) (actions []clienttesting.Action) {
	for _, action := range r.cluster.Actions() {
		if action.GetVerb() == verb {
			actions = append(actions, action)
		}
	}
	return actions
}

func (r *rig) settled(metric Metric) (reading Reading) {
	r.t.Helper()
	r.await("a result for "+metric.Name, func() bool {
		reading = r.Read(metric)
		return reading.Sample != nil || reading.Failure != nil
	})
	return reading
}

// wantValue waits for a value that is fresh, both as read and as requested.
func (r *rig) wantValue(metric Metric, want float64) Sample {
	r.t.Helper()
	r.await(fmt.Sprint(metric.Name, " to be ", want), func() bool {
		reading := r.Read(metric)
		return reading.Failure == nil && reading.Sample != nil && reading.Sample.Value == want
	})
	metric.Name = strings.ToLower(metric.Name)
	var sample Sample
	served, err := r.Serve(r.t.Context(), metric, func(read Sample) (Bucket, *Failure) {
		sample = read
		return read.Peak(), nil
	})
	if err != nil || served.Value != want {
		r.t.Fatalf("Serve(%s) = %+v, %v; want %v", metric.Name, served, err, want)
	}
	return sample
}

// wantFailure waits for a reason, and checks the words that come with it.
func (r *rig) wantFailure(metric Metric, reason Reason, fragments ...string) (reading Reading) {
	r.t.Helper()
	r.await(fmt.Sprint(metric.Name, " to fail with ", reason), func() bool {
		reading = r.Read(metric)
		return reading.Failure != nil && reading.Failure.Reason == reason
	})
	for _, fragment := range fragments {
		if !strings.Contains(reading.Failure.Message, fragment) {
			r.t.Errorf("the message %q lacks %q", reading.Failure.Message, fragment)
		}
	}
	return reading
}

func (r *rig) wantStatusCode(metric Metric, want int32) {
	r.t.Helper()
	sample, err := r.Get(r.t.Context(), metric)
	var failure *Failure
	if !errors.As(err, &failure) || failure.Status().Code != want {
		r.t.Fatalf("Get(%s) = %+v, %v; want status %d", metric.Name, sample, err, want)
	}
}

// put creates or replaces a DatadogMetric in the rig's namespace, given its spec as YAML.
func (r *rig) put(name, spec string) Metric {
	r.t.Helper()
	return r.putDocument(fmt.Appendf(nil, "{apiVersion: datadoghq.com/v1alpha1, kind: DatadogMetric, metadata: {name: %s}, spec: %s}", name, spec))
}

func (r *rig) putDocument(document []byte) Metric {
	r.t.Helper()
	var object unstructured.Unstructured
	r.must(yaml.Unmarshal(document, &object))
	object.SetNamespace(namespace)
	object.SetResourceVersion("1")
	client := r.cluster.Resource(v1alpha1.Resource).Namespace(namespace)
	if _, err := client.Update(context.Background(), &object, metav1.UpdateOptions{}); err != nil {
		_, err = client.Create(context.Background(), &object, metav1.CreateOptions{})
		r.must(err)
	}
	r.await("the object to be seen", func() bool { _, found := r.objects.Get(namespace, object.GetName()); return found })
	return reference(object.GetName())
}

// use makes an HPA of its own refer to a metric.
func (r *rig) use(metric Metric) Metric {
	r.Track(hpa(metric.Name), Needs{Metrics: []Metric{metric}})
	return metric
}

func hpa(name string) autoscaler.Ref {
	return autoscaler.Ref{Kind: autoscaler.KindHPA, Namespace: namespace, Name: name}
}

func reference(name string) Metric {
	return Metric{Namespace: namespace, Name: "datadogmetric@" + namespace + ":" + name}
}

func plain(name string, keyAndValue ...string) Metric {
	metric := Metric{Namespace: namespace, Name: name}
	if len(keyAndValue) > 0 {
		metric.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{keyAndValue[0]: keyAndValue[1]}}
	}
	return metric
}
