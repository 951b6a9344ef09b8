package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

const (
	extendsHPA  = "autoscalerRef: {kind: HorizontalPodAutoscaler}, "
	readsPolicy = `{type: External, external: {metric: {name: scalingpolicy@web}, target: {type: AverageValue, averageValue: "1"}}}`
)

// putHPA applies an HPA of the target, with more fields of its spec in YAML's flow style.
func (a autoscaled) putHPA(spec string) {
	a.t.Helper()
	apply(a.t, a.namespace, fmt.Sprintf(`
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: %[1]s}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}, %s}`, a.name, spec))
}

// applyHPA applies an HPA with a target for its load, and more metrics.
func (a autoscaled) applyHPA(target int, metrics string) {
	a.t.Helper()
	a.putHPA(fmt.Sprintf("maxReplicas: 15, metrics: [{type: External, external: {metric: {name: %s}, target: {type: AverageValue, averageValue: %d}}}, %s]", a.metric(), target, metrics))
}

func (a autoscaled) policyShows(pattern string) {
	a.t.Helper()
	prints(a.t, pattern, "-n", a.namespace, "get", "scalingpolicy", a.name, "-o", "jsonpath={.status.conditions[0].reason}: {.status.conditions[0].message}")
}

func scheduleOf(replicas int) string {
	return fmt.Sprintf("schedules: [{name: sale, from: %q, until: %q, minReplicas: %d}]",
		time.Now().Add(-time.Hour).Format(time.RFC3339), time.Now().Add(time.Hour).Format(time.RFC3339), replicas)
}

func TestHPAFollowsItsPolicyAndKeepsItsSafetyNet(t *testing.T) {
	t.Parallel()
	web := newAutoscaled(t, newNamespace(t), "web", 2)
	path := servedMetricPath(web.namespace, "scalingpolicy@web", "")

	// With no answer from Tidemark, it grows on its own metric, and does not shrink.
	web.applyHPA(100, readsPolicy)
	eventually(t, providerRefuses(t, path, `ScalingPolicy "web" is not found`))
	web.load(400)
	web.reaches(4)
	web.load(150)
	web.staysAt(4)
	awaitPlugin(t, "explain hpa:web -n "+web.namespace, 0, `InvalidMetric`)

	web.policy(extendsHPA + scheduleOf(6))
	web.policyShows(`^InForce: the policy extends HPA "web"`)
	web.reaches(6)
	eventually(t, providerServes(t, path, "6"))
	eventually(t, providerRefuses(t, servedMetricPath("default", "scalingpolicy@web", ""), "not found in namespace default"))
	eventually(t, providerRefuses(t, servedMetricPath("default", "scalingpolicy@"+web.namespace+":web", ""), "not found in namespace default"))

	web.policy(extendsHPA + fmt.Sprintf("pause: {scaleDown: true}, schedules: [{name: launch, from: %q, until: %q, minReplicas: 15}]",
		time.Now().Add(3*time.Hour).Format(time.RFC3339), time.Now().Add(4*time.Hour).Format(time.RFC3339)))
	awaitPlugin(t, "explain hpa:web -n "+web.namespace, 0, `^Schedule +launch starts in .* Bounds are then 15 to 15`, `ScheduleLeavesNoRoom`,
		`^Policy +ScalingPolicy web asks for at least 6 replicas`, `0 → 6 +Paused`)
	web.staysAt(6)

	web.policy(extendsHPA + "fallback: {after: 1s, replicas: 5}")
	web.reaches(2)
	restore := cluster.Datadog.Reject(web.metric(), "Invalid query input")
	web.reaches(5)
	restore()
	web.reaches(2)
}

func TestPolicySaysWhatItsHPALacks(t *testing.T) {
	t.Parallel()
	web := newAutoscaled(t, newNamespace(t), "web", 2)
	web.applyHPA(100, "")
	web.policy("pause: {scaleDown: true}")
	web.policyShows("^AutoscalerNotFound: .*set spec.autoscalerRef.kind to HorizontalPodAutoscaler")
	web.policy(extendsHPA + "scaleToZero: {after: 5m}, " + scheduleOf(4))
	web.policyShows(`^PolicyMetricMissing: .*add to the HPA's spec.metrics: .*scalingpolicy@web`)

	web.applyHPA(100, `{type: External, external: {metric: {name: scalingpolicy@web}, target: {type: Value, value: "1"}}}`)
	web.policyShows(`^PolicyMetricMissing: .*set its target to`)
	web.staysAt(2)
	web.applyHPA(100, readsPolicy)
	web.policyShows(`^UnsupportedByHPA: spec.scaleToZero of the ScalingPolicy needs a WPA`)
	web.reaches(4)
	wantRefusal(t, cluster.Apply(t.Context(), web.namespace, scalingPolicy("other", "autoscalerRef: {kind: HPA}")), "HorizontalPodAutoscaler")
}

// One more than 11 is within the tolerance, so the real controller moves only on the value that replay serves too.
func TestForecastGetsThroughTheHPAsTolerance(t *testing.T) {
	t.Parallel()
	web := newAutoscaled(t, newNamespace(t), "web", 11)
	web.load(1105)
	web.applyHPA(100, readsPolicy)
	web.policy(extendsHPA + `predictive: {capacityPerReplica: "100"}`)
	advice := autoscaled{t, web.namespace, "hpa:web"}
	advice.forecasts("^Advise false Ready")
	prints(t, "^12 Pods$", "-n", web.namespace, "get", "recommendation", "hpa:web", "-o", "jsonpath={.forecast.replicas} {.forecast.startupFrom}")
	web.staysAt(11)

	web.policy(extendsHPA + `predictive: {mode: Apply, capacityPerReplica: "100"}`)
	web.reaches(13)
	eventually(t, providerServes(t, servedMetricPath(web.namespace, "scalingpolicy@web", ""), "12"))
	// A slow sync that began at 11 can still put that back, since this controller has no window before a scale down.
	prints(t, "^13 924m$", "-n", web.namespace, "get", "hpa", "web", "-o", "jsonpath={.status.desiredReplicas} {.status.currentMetrics[1].external.current.averageValue}")
	web.staysAt(13)

	web.applyHPA(75, readsPolicy)
	web.policyShows(`^TargetTooLow: .*is right, raise its averageValue to "90"`)
	advice.explains("^TargetTooLow")

	// A forecast that only advises need not be read, but the target must not rise before it is.
	web.policy(extendsHPA + `predictive: {capacityPerReplica: "100"}`)
	web.applyHPA(75, "")
	web.policyShows(`^TargetTooLow: .*have the HPA read scalingpolicy@web, set mode: Apply, and then raise`)
}

// The HPA's own metric is no total, and never asks for more than the minimum.
func TestForecastOfCPUScalesAnHPAWithNoNumbers(t *testing.T) {
	t.Parallel()
	web := newAutoscaled(t, newNamespace(t), "web", 2)
	request := func(cores string) {
		kubectl(t, "-n", web.namespace, "set", "resources", "deployment", "web", "--requests=cpu="+cores)
	}
	request("500m")
	for clusterName, nanocores := range map[string]float64{"demo": 1.4e9, "staging": 9e9} {
		cluster.Datadog.AddSeries("kubernetes.cpu.usage.total", fakedatadog.Series{
			Value: fakedatadog.Constant(nanocores), Tags: []string{"kube_cluster_name:" + clusterName, "kube_namespace:" + web.namespace, "kube_deployment:web"},
		})
	}
	web.load(1)
	web.putHPA(fmt.Sprintf("minReplicas: 2, maxReplicas: 15, metrics: [{type: External, external: {metric: {name: %s}, target: {type: Value, value: 100}}}, %s]", web.metric(), readsPolicy))
	web.policy(extendsHPA + "predictive: {}")
	autoscaled{t, web.namespace, "hpa:web"}.forecasts("^Advise false Ready")
	awaitPlugin(t, "explain hpa:web -n "+web.namespace, 0, `A replica carries \S+ of cpu \(its CPU request\)`, `with 3 replicas`)

	web.policy(extendsHPA + "predictive: {mode: Apply}")
	web.reaches(3)
	request("250m")
	web.reaches(6)
	expectPatterns(t, kubectlWPA(t, "", "backtest", "hpa:web", "--total", "--since", "2d", "-n", web.namespace), `HPA, predictive with a 1% budget`, `Capacity is measured \(Request\)`)
}
