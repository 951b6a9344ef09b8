package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tidemark-autoscaler/tidemark/test/kubelet"
)

// hpaCase is one HPA, whose first scale Tidemark must foretell. Its pods request
// and use 100m of CPU and 100Mi of memory. No stand-in serves Pods or Object metrics.
type hpaCase struct {
	name           string
	replicas, want int32
	load           float64 // of the External metric LOAD
	metrics        string
	up, down       string // more fields of behavior's rules
	// oddPod is an annotation for one of the pods, in JSON.
	oddPod string

	autoscaled
}

func hpaCases() []*hpaCase {
	external := func(name, target string) string {
		return "{type: External, external: {metric: {name: " + name + "}, target: {" + target + "}}},"
	}
	usage := func(name, target string) string {
		return "{type: Resource, resource: {name: " + name + ", target: {" + target + "}}},"
	}
	total, value := external("LOAD", "type: AverageValue, averageValue: 10"), external("LOAD", "type: Value, value: 100")
	absent := external("hpa.absent", "type: Value, value: 1")
	const (
		unready  = `"` + kubelet.UnreadyAnnotation + `": "true"`
		unsample = `"` + kubelet.UsagePrefix + `cpu": null, "` + kubelet.UsagePrefix + `memory": null`
		twoRates = "policies: [{type: Pods, value: 1, periodSeconds: 600}, {type: Percent, value: 55, periodSeconds: 600}]"
	)
	return []*hpaCase{
		{name: "upper-edge", replicas: 2, load: 22, metrics: total, want: 2},
		{name: "lower-edge", replicas: 2, load: 180, metrics: external("LOAD", "type: AverageValue, averageValue: 100"), want: 2},
		{name: "thousandth", replicas: 2, load: 22.0001, metrics: total, want: 3},
		{name: "decimal", replicas: 1, load: 4.03, metrics: external("LOAD", "type: AverageValue, averageValue: 2015m"), want: 2},
		{name: "total-down", replicas: 3, load: 11, metrics: total, want: 2},
		{name: "minimum", replicas: 2, load: 0, metrics: total, want: 1},
		{name: "maximum", replicas: 5, load: 900, metrics: total, want: 8},
		{name: "value-unready", replicas: 3, load: 240, metrics: value, oddPod: unready, up: twoRates, want: 5},
		{name: "value-down", replicas: 3, load: 60, metrics: value, down: twoRates, want: 2},
		{name: "default-policies", replicas: 1, load: 900, metrics: total, want: 5},
		{name: "larger-up", replicas: 2, load: 900, metrics: total, up: twoRates, want: 4},
		{name: "smaller-up", replicas: 2, load: 900, metrics: total, up: "selectPolicy: Min, " + twoRates, want: 3},
		{name: "larger-down", replicas: 5, load: 1, metrics: total, down: twoRates, want: 2},
		{name: "smaller-down", replicas: 4, load: 1, metrics: total, down: "selectPolicy: Min, " + twoRates, want: 3},
		{name: "disabled", replicas: 2, load: 1, metrics: total, down: "selectPolicy: Disabled", want: 2},
		{name: "tolerance", replicas: 2, load: 20.5, metrics: total, up: "tolerance: 10m", want: 3},
		{name: "failure-up", replicas: 1, load: 20, metrics: total + absent, want: 2},
		{name: "failure-down", replicas: 2, load: 1, metrics: total + absent, want: 2},
		{name: "pod-default-cpu", replicas: 2, want: 3},
		{name: "pod-unready-cpu", replicas: 4, metrics: usage("cpu", "type: Utilization, averageUtilization: 70"), oddPod: unready, want: 4},
		{name: "pod-unsampled", replicas: 3, metrics: usage("cpu", "type: AverageValue, averageValue: 70m"), oddPod: unsample, want: 3},
		{name: "pod-memory", replicas: 3, load: 1, metrics: total + usage("memory", "type: AverageValue, averageValue: 200Mi"), want: 2},
		{name: "pod-container", replicas: 2, want: 4,
			metrics: "{type: ContainerResource, containerResource: {name: memory, container: app, target: {type: Utilization, averageUtilization: 50}}}"},
	}
}

// The real controller is first held by its stabilization windows, which leave
// the recommendation as it is. Released, it must scale to that very count.
func TestHPARecommendationsForetellTheController(t *testing.T) {
	t.Parallel()
	claimUsageSlot(t)
	shared, cases := newNamespace(t), hpaCases()
	serveUsage(t)
	for _, c := range cases {
		c.autoscaled = autoscaled{t, shared, c.name}
		c.createTarget()
	}
	for _, c := range cases {
		c.prepareTarget()
		c.applyHPA(3600)
	}
	// Before Kubernetes 1.35 the API server drops a tolerance, unless a feature gate is on.
	cases = slices.DeleteFunc(cases, func(c *hpaCase) bool {
		return c.name == "tolerance" && c.hpa().Spec.Behavior.ScaleUp.Tolerance == nil
	})
	for _, c := range cases {
		eventually(t, c.foretold)
		c.applyHPA(0)
	}
	for _, c := range cases {
		eventually(t, func() error { return c.firstScale(c.want) })
	}
}

func TestHPAWithoutBehaviorStepsAsFarAsItsConstraintsSay(t *testing.T) {
	t.Parallel()
	c := hpaCase{name: "web", replicas: 1, load: 10, autoscaled: autoscaled{t, newNamespace(t), "web"}}
	c.createTarget()
	c.prepareTarget()
	apply(t, c.namespace, hpaManifest(c.name, "metrics: [{type: External, external: {metric: {name: "+c.metric()+"}, target: {type: AverageValue, averageValue: 10}}}]"))
	c.advice().explains("^WithinTolerance 1>1")
	advice, err := c.advice().recommendation()
	must(t, err)
	c.autoscaled.load(900)
	eventually(t, func() error { return c.firstScale(advice.Constraints.ScaleUp.Limit) })
	prints(t, `^hpa:web +Deployment/web +8 +\d +90 +8 +TooManyReplicas .*=112\.5 \(target 10\)`, "get", "recommendations", "-n", c.namespace, "-o", "wide")
}

func hpaManifest(name, spec string) string {
	return fmt.Sprintf(`
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: %[1]s}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}, maxReplicas: 8, %[2]s}`, name, spec)
}

func (c *hpaCase) advice() autoscaled { return autoscaled{c.t, c.namespace, "hpa:" + c.name} }

func (c *hpaCase) createTarget() {
	c.autoscaled.load(c.load)
	apply(c.t, c.namespace, fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  replicas: %[2]d
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}, annotations: {%[3]scpu: 100m, %[3]smemory: 100Mi}}
    spec: {containers: [{name: app, image: app, resources: {requests: {cpu: 100m, memory: 100Mi}}}]}
`, c.name, c.replicas, kubelet.UsagePrefix))
}

func (c *hpaCase) prepareTarget() {
	c.reaches(c.replicas)
	if c.oddPod == "" {
		return
	}
	pods := cluster.Kube.CoreV1().Pods(c.namespace)
	list, err := pods.List(c.t.Context(), metav1.ListOptions{LabelSelector: "app=" + c.name})
	must(c.t, err)
	patch := `{"metadata": {"annotations": {` + c.oddPod + `}}}`
	_, err = pods.Patch(c.t.Context(), list.Items[0].Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	must(c.t, err)
	if strings.Contains(c.oddPod, kubelet.UnreadyAnnotation) {
		prints(c.t, fmt.Sprintf("^%d$", c.replicas-1), "get", "deployment", c.name, "-n", c.namespace, "-o", "jsonpath={.status.readyReplicas}")
	}
}

func (c *hpaCase) applyHPA(window int) {
	apply(c.t, c.namespace, hpaManifest(c.name, fmt.Sprintf(
		"metrics: [%s], behavior: {scaleUp: {stabilizationWindowSeconds: %d, %s}, scaleDown: {stabilizationWindowSeconds: %[2]d, %[4]s}}",
		strings.ReplaceAll(c.metrics, "LOAD", c.metric()), window, c.up, c.down)))
}

func (c *hpaCase) hpa() *autoscalingv2.HorizontalPodAutoscaler {
	hpa, err := cluster.Kube.AutoscalingV2().HorizontalPodAutoscalers(c.namespace).Get(c.t.Context(), c.name, metav1.GetOptions{})
	must(c.t, err)
	return hpa
}

func (c *hpaCase) foretold() error {
	advice, err := c.advice().recommendation()
	if err != nil {
		return err
	}
	steps, shown := fmt.Sprint(advice.Steps), c.hpa().Status.CurrentMetrics
	switch {
	case len(shown) == 0 || shown[0].Type == "" || len(advice.Metrics) == 0 || advice.Metrics[0].Value == nil:
		return fmt.Errorf("%s has no value yet: %s", c.name, steps)
	case advice.Replicas.Recommended != c.want:
		return fmt.Errorf("%s is recommended %d, want %d: %s", c.name, advice.Replicas.Recommended, c.want, steps)
	case strings.Contains(steps, "MayBeHeld") != (c.want != c.replicas):
		return fmt.Errorf("%s must warn of stabilization when it would move, and only then: %s", c.name, steps)
	case strings.Contains(steps, "AsReported") != (c.name == "pod-unsampled"):
		return fmt.Errorf("%s must take the controller's word only for a pod without a sample: %s", c.name, steps)
	}
	return nil
}

// firstScale checks the controller's first move, or that it has found none to make.
func (c *hpaCase) firstScale(want int32) error {
	if status := c.hpa().Status; want == c.replicas {
		if status.LastScaleTime != nil || strings.Contains(fmt.Sprint(status.Conditions), "Stabilized") {
			return fmt.Errorf("%s has scaled, or wants to: %v", c.name, status.Conditions)
		}
		return nil
	}
	events, err := cluster.Kube.CoreV1().Events(c.namespace).List(c.t.Context(), metav1.ListOptions{FieldSelector: "reason=SuccessfulRescale,involvedObject.name=" + c.name})
	if err != nil || len(events.Items) == 0 {
		return cmp.Or(err, fmt.Errorf("%s has not scaled", c.name))
	}
	first := slices.MinFunc(events.Items, func(a, b corev1.Event) int { return cmp.Compare(a.Name, b.Name) }) // which ends in the time
	if !strings.HasPrefix(first.Message, fmt.Sprintf("New size: %d;", want)) {
		c.t.Fatalf("%s: Tidemark foretold %d, but the controller says %q", c.name, want, first.Message)
	}
	return nil
}
