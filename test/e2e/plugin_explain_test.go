package e2e

import (
	"strings"
	"testing"
)

func TestPluginPrintsQuantitiesAsWrittenAndFoldsSteps(t *testing.T) {
	t.Parallel()
	web := newAutoscaled(t, newNamespace(t), "web", 2)
	web.load(2 * 470012165)
	web.start("spec: {maxReplicas: 2, metrics: [{type: External, external: {metricName: " + web.metric() + ", lowWatermark: 200M, highWatermark: 350M}}]}")
	awaitPlugin(t, "explain web -n "+web.namespace, 0, `470M, above 200M to 350M; asks for 3`, `^Why +2 → 2  TooManyReplicas  \S+ is 470M`)
	prints(t, `=470M \(200M\.\.350M\)`, "get", "recommendation", "web", "-n", web.namespace, "-o", "wide")
	prints(t, `470M per pod, above the high watermark of 350M`, "get", "wpa", "web", "-n", web.namespace, "-o", "jsonpath={.status.conditions[*].message}")
	web.explains(`^AboveHighWatermark 2>3`)
}

// The way from an HPA to a WPA: explain the one, convert it, and explain the other beside it.
func TestPluginExplainsAnHPAAndItsConversion(t *testing.T) {
	t.Parallel()
	c := hpaCase{name: "web", replicas: 2, load: 40, autoscaled: autoscaled{t, newNamespace(t), "web"}}
	c.createTarget()
	c.prepareTarget()
	external := "{type: External, external: {metric: {name: " + c.metric() + "}, target: {type: AverageValue, averageValue: 10}}}"
	apply(t, c.namespace, hpaManifest(c.name, "behavior: {scaleUp: {selectPolicy: Disabled}}, metrics: ["+external+"]"))
	awaitPlugin(t, "explain hpa/web -n "+c.namespace, 0,
		`^2 replicas, 2 ready. The metrics ask for 4, but ScaleUpLimit keeps it at 2.$`,
		`●  20 per pod, above 9 to 11 \(target 10\); asks for 4; data`,
		`^Next +Up +held: behavior.scaleUp.selectPolicy is Disabled$`, `^Room `)
	awaitPlugin(t, "explain web -n "+c.namespace, 1, "run `kubectl wpa explain hpa:web`")

	old := `{apiVersion: autoscaling/v2beta1, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 8, metrics: [
  {type: External, external: {metricName: ` + c.metric() + `, targetAverageValue: 10}},
  {type: Resource, resource: {name: memory, targetAverageUtilization: 200}}]}}`
	converted := kubectlWPA(t, old, "convert", "-f", "-", "-n", c.namespace)
	expectPatterns(t, converted, `highWatermark: 200Mi`, `request of 100Mi in the cluster's Deployment web`)
	apply(t, c.namespace, converted[strings.Index(converted, "apiVersion: datadoghq"):strings.Index(converted, "A dry run only")])
	awaitPlugin(t, "explain web -n "+c.namespace, 0, `^WPA \S+/web scales Deployment web$`, `The metrics ask for 4`, `^Why +2 → (4  AboveHighWatermark|2  BackoffUpscale)`,
		`^Next +This is only advice: spec.dryRun is set.$`)
	awaitPlugin(t, "explain web --history -n "+c.namespace, 0,
		`^Up +from 2 to 4, as a dry run, \w+ ago \(.*UTC\), with 2 ready$`, `20, above 5 to 10; asked for 4; data`)
	must(t, hasReplicas(t, c.namespace, c.name, 2)())
}
