package e2e

import (
	"fmt"
	"testing"

	"github.com/tidemark-autoscaler/tidemark/test/stack"
)

// The test writes the statuses that Datadog's programs would, and another
// provider holds the APIService in the Cluster Agent's place.
func TestCompareDuringATrial(t *testing.T) {
	agent, namespace := startNeighbour(t), newNamespace(t)
	restartTidemark(t, stack.Settings{Flags: []string{"--dry-run"}})
	lendSlot(t, agent)

	web := newAutoscaled(t, namespace, "web", 2).start("spec: {scaleUpLimitFactor: 50}")
	web.writeStatusAs("wpa-controller", fmt.Sprintf(
		`currentReplicas: 2, desiredReplicas: 2, currentMetrics: [{type: External, external: {metricName: %s, currentValue: "73"}}]`, web.metric()))

	cluster.Datadog.Set("compare.depth", 40)
	agent.Set("datadogmetric@"+namespace+":depth", 40)
	apply(t, namespace, `{apiVersion: datadoghq.com/v1alpha1, kind: DatadogMetric, metadata: {name: depth}, spec: {query: "avg:compare.depth{*}.rollup(1)"}}`)
	kubectl(t, "patch", "datadogmetric", "depth", "-n", namespace, "--subresource=status", "--type=merge", "--field-manager=datadog-cluster-agent",
		"-p", `{"status": {"currentValue": "40", "conditions": [{"type": "Active", "status": "True"}, {"type": "Valid", "status": "True"}]}}`)

	cluster.Datadog.Set("compare.jobs", 200)
	agent.Set("compare.jobs", 200)
	kubectl(t, "create", "deployment", "jobs", "-n", namespace, "--image=app", "--replicas=2")
	applyHPAOn(t, namespace, "jobs", "{name: compare.jobs}")

	compare := "compare -n " + namespace
	direct := compare + " --tidemark-url " + cluster.Tidemark.URL
	awaitPlugin(t, direct, 0, `\AAgree: 4. Differ: 0. Not compared: 0.`)
	awaitPlugin(t, compare, 2, `datadogmetric/depth .*NotCompared .*--tidemark-url`, `^Agree: 2. Differ: 0. Not compared: 2.`)
	awaitPlugin(t, compare+" --kinds wpa --tolerance-percent 1", 1, `wpa/web .* 73 +75 +Differs`)

	// The holder of the APIService keeps its values, so these can only be Tidemark's.
	web.load(800)
	cluster.Datadog.Set("compare.depth", 90)
	cluster.Datadog.Set("compare.jobs", 500)
	awaitPlugin(t, direct, 1,
		`wpa/web +replicas +2 +3 +Differs +ScaleUpLimit: `, `wpa/web .* 73 +400 +Differs`,
		`datadogmetric/depth +value +40 +90 +Differs`, `hpa/jobs +compare.jobs +100 +250 +Differs`)

	// Datadog's controller starts a window with each dry-run decision, and writes no desiredReplicas without data.
	web.start("spec: {scaleUpLimitFactor: 50, dryRun: true, upscaleForbiddenWindowSeconds: 600}")
	web.writeStatusAs("wpa-controller", "desiredReplicas: 3, lastScaleTime: "+ago(0))
	blind := newAutoscaled(t, namespace, "blind", 2).start("spec: {metrics: [{type: External, external: {metricName: compare.none, highWatermark: 1}}]}")
	blind.writeStatusAs("wpa-controller", `currentReplicas: 2, desiredReplicas: 0, conditions: [{type: ScalingActive, status: "False", reason: FailedGetExternalMetric}]`)
	awaitPlugin(t, compare+" --kinds wpa --show-all", 1, `wpa/web +replicas +3 +3 +Agrees .*BackoffUpscale`, `wpa/blind +replicas +2 +2 +Agrees`)

	// A namespace takes seconds to go, and until then these would pass for the work of competing controllers.
	kubectl(t, "delete", "wpa,datadogmetric", "--all", "-n", namespace)
}
