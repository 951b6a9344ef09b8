package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/test/controlplane"
)

// settle is long enough for several refreshes, and so several chances to go wrong.
const settle = 3 * time.Second

// autoscaled is a WPA, its target and its metric, which share a name.
type autoscaled struct {
	t               *testing.T
	namespace, name string
}

// newAutoscaled creates the Deployment, with a load that is inside the band. The WPA comes with start.
func newAutoscaled(t *testing.T, namespace, name string, replicas int32) autoscaled {
	t.Helper()
	a := autoscaled{t, namespace, name}
	a.load(75 * float64(replicas))
	newDeployment(t, namespace, name, replicas)
	return a
}

func (a autoscaled) metric() string { return strings.ReplaceAll(a.namespace+"."+a.name, "-", "_") }

// load sets the total. The band is 50 to 100 a pod, so n pods grow to total/100 and shrink to total/50.
func (a autoscaled) load(total float64) { cluster.Datadog.Set(a.metric(), total) }

// start applies a WPA that nothing slows down, with changes given as a YAML merge patch.
func (a autoscaled) start(changes string) autoscaled {
	a.t.Helper()
	objects, err := controlplane.Decode(fmt.Sprintf(`
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {name: %[1]s}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}
  maxReplicas: 10
  algorithm: average
  scaleUpLimitFactor: 1000
  scaleDownLimitFactor: 99
  upscaleForbiddenWindowSeconds: 1
  downscaleForbiddenWindowSeconds: 1
  metrics:
  - type: External
    external: {metricName: %[2]s, lowWatermark: 50, highWatermark: 100}
`, a.name, a.metric()))
	must(a.t, err)
	mergeInto(objects[0].Object, parseYAML(a.t, changes))
	must(a.t, cluster.ApplyObject(a.t.Context(), a.namespace, objects[0]))
	return a
}

func (a autoscaled) policy(spec string) {
	a.t.Helper()
	apply(a.t, a.namespace, scalingPolicy(a.name, spec))
}

func scalingPolicy(name, spec string) string {
	return fmt.Sprintf("apiVersion: tidemark.dev/v1alpha1\nkind: ScalingPolicy\nmetadata: {name: %s}\nspec: {%s}", name, spec)
}

func (a autoscaled) client() dynamic.ResourceInterface {
	return cluster.Dynamic.Resource(wpav1alpha1.Resource).Namespace(a.namespace)
}

func (a autoscaled) get() wpav1alpha1.WatermarkPodAutoscaler {
	a.t.Helper()
	stored, err := a.client().Get(a.t.Context(), a.name, metav1.GetOptions{})
	must(a.t, err)
	delete(stored.Object, "spec") // which need not decode
	var wpa wpav1alpha1.WatermarkPodAutoscaler
	must(a.t, runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &wpa))
	return wpa
}

// writeStatusAs merges YAML into the status, under another field manager.
func (a autoscaled) writeStatusAs(manager, status string) {
	a.t.Helper()
	patch, err := json.Marshal(parseYAML(a.t, "status: {"+status+"}"))
	must(a.t, err)
	_, err = a.client().Patch(a.t.Context(), a.name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: manager}, "status")
	must(a.t, err)
}

func (a autoscaled) reaches(replicas int32) {
	a.t.Helper()
	eventually(a.t, hasReadyReplicas(a.t, a.namespace, a.name, replicas))
}

func (a autoscaled) staysAt(replicas int32) {
	a.t.Helper()
	consistently(a.t, settle, hasReplicas(a.t, a.namespace, a.name, replicas))
}

// shows waits for a condition, written as "AbleToScale=False FailedScale: message", to match.
func (a autoscaled) shows(pattern string) {
	a.t.Helper()
	eventually(a.t, func() error {
		var lines []string
		for _, c := range a.get().Status.Conditions {
			lines = append(lines, fmt.Sprintf("%s=%s %s: %s", c.Type, c.Status, c.Reason, c.Message))
		}
		return matching(pattern, lines)
	})
}

func (a autoscaled) recommendation() (recommendationv1alpha1.Recommendation, error) {
	var recommendation recommendationv1alpha1.Recommendation
	body, err := cluster.Kube.Discovery().RESTClient().Get().AbsPath(a.recommendationPath()).DoRaw(a.t.Context())
	if err == nil {
		err = json.Unmarshal(body, &recommendation)
	}
	return recommendation, err
}

func (a autoscaled) recommendationPath() string {
	return "/apis/advisor.tidemark.dev/v1alpha1/namespaces/" + a.namespace + "/recommendations/" + a.name
}

// explains waits for a step, written as "ScaleUpLimit 9>6: message", or a finding, as "Code: message", to match.
func (a autoscaled) explains(pattern string) {
	a.t.Helper()
	eventually(a.t, func() error {
		recommendation, err := a.recommendation()
		if err != nil {
			return err
		}
		var lines []string
		for _, step := range recommendation.Steps {
			lines = append(lines, fmt.Sprintf("%s %d>%d: %s", step.Reason, step.From, step.To, step.Message))
		}
		for _, finding := range recommendation.Findings {
			lines = append(lines, finding.Code+": "+finding.Message)
		}
		return matching(pattern, lines)
	})
}

// tells waits for an event, written as "Scaling: message", to match.
func (a autoscaled) tells(pattern string) {
	a.t.Helper()
	eventually(a.t, func() error {
		events, err := cluster.Kube.CoreV1().Events(a.namespace).List(a.t.Context(), metav1.ListOptions{
			FieldSelector: "involvedObject.kind=WatermarkPodAutoscaler,involvedObject.name=" + a.name,
		})
		must(a.t, err)
		var lines []string
		for _, event := range events.Items {
			lines = append(lines, event.Reason+": "+event.Message)
		}
		return matching(pattern, lines)
	})
}

func parseYAML(t *testing.T, text string) map[string]any {
	t.Helper()
	var parsed map[string]any
	must(t, yaml.Unmarshal([]byte(text), &parsed))
	return parsed
}

func mergeInto(object, changes map[string]any) {
	for key, change := range changes {
		existing, wasObject := object[key].(map[string]any)
		nested, isObject := change.(map[string]any)
		switch {
		case change == nil:
			delete(object, key)
		case wasObject && isObject:
			mergeInto(existing, nested)
		default:
			object[key] = change
		}
	}
}
