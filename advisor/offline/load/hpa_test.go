package load

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/test/shareddata"
)

func parse(t testing.TB, text string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), &object.Object); err != nil {
		t.Fatal(err)
	}
	return object
}

func manifestOf(version, annotations, spec string) string {
	return `{apiVersion: autoscaling/` + version + `, kind: HorizontalPodAutoscaler, metadata: {name: web, annotations: {` + annotations + `}},
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, ` + spec + `}}`
}

func TestEveryVersionDecodesToTheSameHPA(t *testing.T) {
	const (
		current = `maxReplicas: 9, behavior: {scaleDown: {stabilizationWindowSeconds: 60, tolerance: 50m}}, metrics: [
{type: External, external: {metric: {name: queue, selector: {matchLabels: {value: big}}}, target: {type: Value, value: 0.5}}},
{type: Object, object: {describedObject: {kind: Service, name: web}, metric: {name: hits}, target: {type: AverageValue, averageValue: 3}}},
{type: Pods, pods: {metric: {name: sessions}, target: {type: AverageValue, averageValue: 1k}}},
{type: ContainerResource, containerResource: {name: memory, container: app, target: {type: AverageValue, averageValue: 1Gi}}},
{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}]`
		old = `{"type": "External", "external": {"metricName": "queue", "metricSelector": {"matchLabels": {"value": "big"}}, "targetValue": "500m"}},
{"type": "Object", "object": {"target": {"kind": "Service", "name": "web"}, "metricName": "hits", "targetValue": "0", "averageValue": "3"}},
{"type": "Pods", "pods": {"metricName": "sessions", "targetAverageValue": "1k"}},
{"type": "ContainerResource", "containerResource": {"name": "memory", "container": "app", "targetAverageValue": "1Gi"}}`
		behavior = annotationPrefix + `behavior: '{"ScaleUp":null,"ScaleDown":{"StabilizationWindowSeconds":60,"Tolerance":"50m"}}'`
	)
	want, err := HPA(parse(t, manifestOf("v2", "", current)))
	if err != nil || len(want.Spec.Metrics) != 5 {
		t.Fatal(want, err)
	}
	for _, text := range []string{
		manifestOf("v2beta2", "", current),
		manifestOf("v2beta1", behavior, `maxReplicas: 9, metrics: [`+old+`, {type: Resource, resource: {name: cpu, targetAverageUtilization: 60}}]`),
		manifestOf("v1", behavior+", "+annotationPrefix+`metrics: '[`+old+`]'`, `maxReplicas: 9, targetCPUUtilizationPercentage: 60`),
	} {
		got, err := HPA(parse(t, text))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%.40s: %s", text, diff)
		}
	}
}

func TestBadInputIsRefusedWithItsPlace(t *testing.T) {
	external := func(target string) string {
		return manifestOf("v2", "", `maxReplicas: 9, metrics: [{type: External, external: {metric: {name: q}, target: {`+target+`}}}]`)
	}
	up := func(rules string) string {
		return manifestOf("v2", "", `maxReplicas: 9, behavior: {scaleUp: {`+rules+`}}`)
	}
	for text, want := range map[string]string{
		external(`value: "1e-999999999"`): "spec.metrics[0].external.target.value",
		external(`value: "60%"`):          "without the percent sign",
		external(`value: 0`):              "above 0",
		external(`averageUtilization: 5`): "value or averageValue",
		up(`tolerance: "1e999999999"`):    "spec.behavior.scaleUp.tolerance",
		up(`selectPolicy: max`):           "write Max, Min or Disabled",
		up(`policies: [{type: Pods}]`):    "scaleUp.policies[0]",
		manifestOf("v1", annotationPrefix+`behavior: '{"SCALEUP":{"TOLERANCE":"1e-999999999"}}'`, ""): "write a quantity",
		manifestOf("v1", annotationPrefix+`metrics: '[{'`, ""):                                        "is not JSON",
		manifestOf("v2", "", "maxReplicas: 4294967297"):                                               "maxReplicas",
		manifestOf("v2", "", "minReplicas: 0, maxReplicas: 3"):                                        "needs an External or Object metric",
		manifestOf("v2", "", "maxReplicas: 3, metrics: [{type: Pods}]"):                               "fill the field",
		manifestOf("v3", "", ""): "write autoscaling/v2",
	} {
		decoded, err := HPA(parse(t, text))
		if err == nil {
			_, err = hpa.Compile(&decoded.Spec)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %q", text, err, want)
		}
	}
}

func TestNonsenseInEveryFieldIsReadAndRefused(t *testing.T) {
	text, err := os.ReadFile(shareddata.Path(t, "manifests/hpa-v2beta2-every-field.json"))
	if err != nil {
		t.Fatal(err)
	}
	decoded, err := HPA(parse(t, string(text)))
	if err != nil {
		t.Fatal(err)
	}
	if _, err = hpa.Compile(&decoded.Spec); err == nil || !strings.Contains(err.Error(), "minReplicas") {
		t.Errorf("got %v, want minReplicas refused", err)
	}
	decoded.Spec.MinReplicas = nil
	if _, err = hpa.Compile(&decoded.Spec); err == nil || !strings.Contains(err.Error(), "has type") {
		t.Errorf("got %v, want the metric's type refused", err)
	}
}
