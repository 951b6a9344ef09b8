package closedloop

import (
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/apimachinery/pkg/watch"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/kubernetes/fake"
	metadatafake "k8s.io/client-go/metadata/fake"
	clienttesting "k8s.io/client-go/testing"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/dpa"
	metricv1alpha1 "github.com/tidemark-autoscaler/tidemark/provider/api/v1alpha1"
)

// The workload, its autoscaler and its DatadogMetric share a name.
const (
	namespace = "shop"
	name      = "web"
	reference = "datadogmetric@" + namespace + ":" + name
)

// A fake watch panics when it is full, and 105 WPAs write their statuses at once.
func init() { watch.DefaultChanSize = 1000 }

// cluster is the API server: fake clients that keep statuses and resource versions.
type cluster struct {
	t *testing.T
	// state is apart, and holds only what Tidemark publishes.
	kube, state *fake.Clientset
	dynamic     *dynamicfake.FakeDynamicClient
	metadata    *metadatafake.FakeMetadataClient
	version     atomic.Int64
}

func newCluster(t *testing.T) *cluster {
	c := &cluster{t: t, kube: fake.NewSimpleClientset(), state: fake.NewSimpleClientset(), metadata: metadatafake.NewSimpleMetadataClient(runtime.NewScheme())}
	c.dynamic = dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), map[schema.GroupVersionResource]string{
		policyv1alpha1.CapacityProviderResource:                  "CapacityProviderList",
		wpav1alpha1.Resource:                                     "WatermarkPodAutoscalerList",
		policyv1alpha1.ScalingPolicyResource:                     "ScalingPolicyList",
		metricv1alpha1.Resource:                                  "DatadogMetricList",
		wpav1alpha1.GroupVersion.WithResource("datadogmonitors"): "DatadogMonitorList",
		dpa.Resources[0]:                                         dpa.Kind + "List",
		dpa.Resources[1]:                                         dpa.Kind + "List",
		corev1.SchemeGroupVersion.WithResource("pods"):           "PodList",
	}, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Pod", "metadata": map[string]any{"namespace": namespace, "name": witness, "generateName": "witness-"},
	}})
	c.dynamic.PrependReactor("patch", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		patched, err := c.patchStatus(action)
		return true, patched, err
	})
	c.metadata.PrependReactor("patch", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		patched, err := c.patchStatus(action)
		if err != nil {
			return true, nil, err
		}
		return true, &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{ResourceVersion: patched.GetResourceVersion()}}, nil
	})
	// A fake watch has no selectors, so a stored history of scales would pass for a freeze.
	for _, verb := range []string{"create", "update"} {
		c.kube.PrependReactor(verb, "configmaps", func(action clienttesting.Action) (bool, runtime.Object, error) {
			written := action.(clienttesting.CreateAction).GetObject().(object)
			written.SetResourceVersion(c.nextVersion())
			return true, written, nil
		})
		c.state.PrependReactor(verb, "configmaps", func(action clienttesting.Action) (bool, runtime.Object, error) {
			action.(clienttesting.CreateAction).GetObject().(object).SetResourceVersion(c.nextVersion())
			return false, nil, nil
		})
	}
	return c
}

func (c *cluster) nextVersion() string { return strconv.FormatInt(c.version.Add(1), 10) }

func (c *cluster) patchStatus(action clienttesting.Action) (*unstructured.Unstructured, error) {
	patch := action.(clienttesting.PatchAction)
	stored, err := c.dynamic.Tracker().Get(action.GetResource(), action.GetNamespace(), patch.GetName())
	if err != nil {
		return nil, err
	}
	var operations []struct {
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	if err := json.Unmarshal(patch.GetPatch(), &operations); err != nil {
		return nil, err
	}
	object := stored.(*unstructured.Unstructured)
	for _, operation := range operations {
		if operation.Path == "/status" {
			object.Object["status"] = operation.Value
		}
	}
	object.SetResourceVersion(c.nextVersion())
	return object, c.dynamic.Tracker().Update(action.GetResource(), object, action.GetNamespace())
}

// create adds a custom resource, given the fields of its spec in YAML's flow style.
func (c *cluster) create(resource schema.GroupVersionResource, kind string, key types.NamespacedName, spec ...string) {
	object := &unstructured.Unstructured{}
	text := fmt.Sprintf("apiVersion: %s\nkind: %s\nspec: {%s}", resource.GroupVersion(), kind, strings.Join(spec, ", "))
	must(c.t, yaml.Unmarshal([]byte(text), &object.Object))
	object.SetNamespace(key.Namespace)
	object.SetName(key.Name)
	object.SetUID(types.UID(kind + "/" + key.String()))
	object.SetGeneration(1)
	object.SetResourceVersion(c.nextVersion())
	must(c.t, c.dynamic.Tracker().Create(resource, object, key.Namespace))
}

type object interface {
	runtime.Object
	metav1.Object
}

// put creates or replaces a built-in object.
func (c *cluster) put(resource schema.GroupVersionResource, o object) {
	o.SetResourceVersion(c.nextVersion())
	if c.kube.Tracker().Update(resource, o, o.GetNamespace()) != nil {
		if err := c.kube.Tracker().Create(resource, o, o.GetNamespace()); err != nil {
			c.t.Error(err) // not Fatal, as Tidemark's goroutines come here too
		}
	}
}

func (c *cluster) createAutoscaler(s scenario) {
	key := types.NamespacedName{Namespace: namespace, Name: name}
	spec := []string{"query: " + strconv.Quote(s.Metric.query())}
	if s.Metric.MaxAge > 0 {
		spec = append(spec, "maxAge: "+s.Metric.MaxAge.String())
	}
	c.create(metricv1alpha1.Resource, metricv1alpha1.Kind, key, spec...)
	if s.Scaler.Kind != wpa {
		if s.Scaler.Policy != "" {
			c.create(policyv1alpha1.ScalingPolicyResource, "ScalingPolicy", key, "autoscalerRef: {kind: HorizontalPodAutoscaler}", s.Scaler.Policy)
		}
		return
	}

	algorithm := "average"
	if s.Metric.Kind == podMean {
		algorithm = "absolute"
	}
	const cpu = "{type: Resource, resource: {name: cpu, lowWatermark: 500m, highWatermark: 1}}"
	metrics := external(reference, s.Metric.unit())
	if s.Scaler.OnCPU {
		metrics = cpu
	} else if s.Scaler.AlsoCPU {
		metrics += ", " + cpu
	}
	spec = []string{targetAndBounds(name), "algorithm: " + algorithm, "metrics: [" + metrics + "]"}
	if s.Scaler.Open {
		spec = append(spec, "upscaleForbiddenWindowSeconds: 60, downscaleForbiddenWindowSeconds: 60, scaleUpLimitFactor: 1000, scaleDownLimitFactor: 99")
	}
	c.create(wpav1alpha1.Resource, wpav1alpha1.Kind, key, append(spec, s.Scaler.Spec)...)
	if s.Scaler.Policy != "" {
		c.create(policyv1alpha1.ScalingPolicyResource, "ScalingPolicy", key, s.Scaler.Policy)
	}
}

func targetAndBounds(deployment string) string {
	return fmt.Sprintf("scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %s}, minReplicas: %d, maxReplicas: %d", deployment, minReplicas, maxReplicas)
}

func external(metricName string, unit float64) string {
	return fmt.Sprintf("{type: External, external: {metricName: %q, lowWatermark: %.0f, highWatermark: %.0f}}", metricName, lowWatermark*unit, highWatermark*unit)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
