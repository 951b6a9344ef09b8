package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
	"github.com/tidemark-autoscaler/tidemark/test/kubelet"
)

func TestWPAFollowsLoad(t *testing.T) {
	t.Parallel()
	web := newAutoscaled(t, newNamespace(t), "web", 2).start(`
metadata: {annotations: {wpa.datadoghq.com/logs-attributes: '{"team": "checkout"}'}}`)
	web.shows("^ScalingActive=True ValidMetricFound: .* is 75 per pod, within 50 to 100")
	if created := web.get(); created.Status.LastScaleTime != nil || len(created.Finalizers) > 0 ||
		created.Generation != 1 || *created.Status.ObservedGeneration != 1 {
		t.Errorf("a new WPA must record no scale, gain no finalizer and keep its spec: %+v", created)
	}

	web.load(500)
	web.shows("^AbleToScale=True SuccessfulScale") // first, since slow pods can outlast it
	web.reaches(5)
	web.tells("^Scaling: Scaled Deployment web from 2 to 5: .* above the high watermark of 100")
	prints(t, `^web +True +\w+ +\w+ +100 +100 +50 +\S+ +10 +False +\S+ +1$`, "-n", web.namespace, "get", "wpa", "-o", "wide")
	expectPatterns(t, cluster.Tidemark.Log(), `"Scaling" team="checkout" wpa="`+web.namespace+`/web" .* scale=\{"time":"\S+","from":2,"to":5,"ready":2,"manager":"tidemark","metrics":.*"steps":`)

	web.load(150)
	web.reaches(3)
	series := func(pattern string) error {
		text, err := cluster.Tidemark.Get(t.Context(), "/metrics")
		must(t, err)
		var own []string
		for line := range strings.Lines(text) {
			if strings.HasPrefix(line, "wpa_controller_") && strings.Contains(line, web.namespace) {
				own = append(own, strings.TrimSpace(line))
			}
		}
		return matching(pattern, own)
	}
	for _, pattern := range []string{
		`_value\{dry_run="false",metric_name="\w+\.web",namespace=.*resource_kind="Deployment".*\} 50000$`,
		`_high_watermak\{.*\} 100000$`, `_upscale_replicas_total\{.*\} 3$`, `_downscale_replicas_total\{.*\} 2$`,
		`_restricted_scaling\{.*reason="within_bounds".*\} 1$`, `_replicas_scaling_effective\{.*\} 3$`,
	} {
		eventually(t, func() error { return series(pattern) })
	}
	kubectl(t, "-n", web.namespace, "delete", "wpa", "web")
	eventually(t, func() error { return series(`\A\z`) })
}

func TestWPAWaitsAndLimits(t *testing.T) {
	t.Parallel()
	web := newAutoscaled(t, newNamespace(t), "web", 4)
	web.load(900)
	web.start("spec: {scaleUpLimitFactor: 50, upscaleForbiddenWindowSeconds: 600, downscaleForbiddenWindowSeconds: 600, upscaleDelayAboveWatermarkSeconds: 600}")
	web.explains("^ScaleUpLimit 9>6: scaleUpLimitFactor allows 50% at a time\nUpscaleDelay 6>4")
	kubectl(t, "-n", web.namespace, "patch", "wpa", "web", "--type=merge", "-p", `{"spec":{"upscaleDelayAboveWatermarkSeconds":4}}`)
	web.reaches(6)
	web.shows("^AbleToScale=False BackoffBoth")
	web.shows("^AboveHighWatermark=True")
	web.explains("^BackoffUpscale 9>6")
	web.staysAt(6)

	// Bounds wait for no window.
	kubectl(t, "-n", web.namespace, "patch", "wpa", "web", "--type=merge", "-p", `{"spec":{"maxReplicas":3}}`)
	web.reaches(3)
	web.shows("^ScalingLimited=True TooManyReplicas")
}

func TestWPADryRun(t *testing.T) {
	t.Parallel()
	web := newAutoscaled(t, newNamespace(t), "web", 2)
	web.load(500)
	// It is under minReplicas for good, which must not count as a scale again and again.
	web.start("spec: {dryRun: true, minReplicas: 3, upscaleForbiddenWindowSeconds: 600}")
	web.tells("^Scaling: Dry run: would scale Deployment web from 2 to 3")
	web.explains("^DryRun 3>3: not applied: spec.dryRun is set")
	web.staysAt(2)
	if status := web.get().Status; status.DesiredReplicas != 3 || status.ScalingEventsCount != 1 || status.LastScaleTime == nil {
		t.Errorf("status is %+v; want one scale to 3 recorded", status)
	}
}

func TestBadWPAsHurtOnlyThemselves(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	healthy := newAutoscaled(t, namespace, "healthy", 1)
	for name, c := range map[string]struct{ changes, want string }{
		"bounds":      {"minReplicas: 11, scaleTargetRef: {name: healthy}", "FailedSpecCheck: spec.maxReplicas is 10; set it to at least"},
		"undecodable": {`tolerance: "1e1.5"`, `FailedSpecCheck: spec.tolerance is "1e1.5"`},
		"enormous":    {`tolerance: "1e-999999999"`, "FailedSpecCheck: .* exponent under 100"},
		"orphan":      {"", `FailedGetScale: Deployment "orphan" does not exist`},
	} {
		bad := autoscaled{t, namespace, name}.start("spec: {" + c.changes + "}")
		bad.shows("^AbleToScale=False " + c.want)
		bad.tells("^" + c.want)
	}
	healthy.start("").load(200)
	healthy.reaches(2)

	orphan := newAutoscaled(t, namespace, "orphan", 1)
	orphan.shows("^AbleToScale=True ReadyForScale")
}

func TestWPAWithAFailingMetric(t *testing.T) {
	t.Parallel()
	web := newAutoscaled(t, newNamespace(t), "web", 3)
	web.load(50)
	other := web.metric() + ".other"
	web.start(fmt.Sprintf(`spec: {metrics: [
  {type: External, external: {metricName: %s, lowWatermark: 50, highWatermark: 100}},
  {type: External, external: {metricName: %s, highWatermark: 100}}]}`, web.metric(), other))
	web.shows("^ScalingActive=False FailedGetExternalMetric: .*other: no (recent )?data")
	web.staysAt(3)
	web.load(400)
	web.reaches(4)

	cluster.Datadog.Set(other, 0)
	web.load(50)
	web.shows("^BelowLowWatermark=True")
	web.explains("^ZeroDistrusted 4>4: .* set tolerateZero")
	cluster.Datadog.SetSeries(other, fakedatadog.Series{Value: fakedatadog.Constant(1)})
	web.reaches(1)
}

func TestWPACountsOnlyItsOwnReadyPods(t *testing.T) {
	t.Parallel()
	web := newAutoscaled(t, newNamespace(t), "web", 3).start("spec: {minAvailableReplicaPercentage: 100}")
	pod := kubectl(t, "-n", web.namespace, "get", "pods", "-o", "jsonpath={.items[0].metadata.name}")
	apply(t, web.namespace, `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: stranger}
spec:
  selector: {matchLabels: {app: web, part: stranger}}
  template:
    metadata: {labels: {app: web, part: stranger}, annotations: {`+kubelet.UnreadyAnnotation+`: "true"}}
    spec: {containers: [{name: app, image: app}]}`)
	prints(t, "Running", "-n", web.namespace, "get", "pod", "stranger-0")
	kubectl(t, "-n", web.namespace, "annotate", "pod", pod, kubelet.UnreadyAnnotation+"=true")
	web.shows("^ScalingActive=False .*: 2 of 3 pods are ready")
	kubectl(t, "-n", web.namespace, "annotate", "wpa", "web", "wpa.datadoghq.com/skip-owner-check=true")
	web.shows("^ScalingActive=False .*: 2 of 4 pods are ready")
}

func TestWPAHoldsBesideAnHPA(t *testing.T) {
	t.Parallel()
	web := newAutoscaled(t, newNamespace(t), "web", 2)
	kubectl(t, "-n", web.namespace, "autoscale", "deployment", "web", "--min=2", "--max=2", "--name=stock")
	web.start("")
	web.shows("^ScalingBlocked=True SharedTarget: Deployment web is also the target of HPA stock")
	web.load(400)
	web.explains("^SharedTarget 4>2")
	web.staysAt(2)

	autoscaled{t, web.namespace, "trial"}.start("spec: {dryRun: true, scaleTargetRef: {name: web}}").shows("^ScalingBlocked=False")
	kubectl(t, "-n", web.namespace, "delete", "hpa", "stock")
	web.reaches(4)
}

func TestLifecycleControl(t *testing.T) {
	t.Parallel()
	web := newAutoscaled(t, newNamespace(t), "web", 1)
	web.start(`{metadata: {annotations: {wpa.datadoghq.com/lifecycle-control.enabled: "T"}}, spec: {minReplicas: 2}}`)
	web.shows("^ScalingBlocked=True FailedGetDatadogMonitor")

	installCRD(t, "datadoghq.com", "DatadogMonitor", "")
	monitor := "apiVersion: datadoghq.com/v1alpha1\nkind: DatadogMonitor\nmetadata: {name: web}\nstatus: {monitorState: %s}"
	apply(t, web.namespace, fmt.Sprintf(monitor, "Alert"))
	web.shows(`^ScalingBlocked=True DatadogMonitorNotOK: .*"Alert"`)
	must(t, hasReplicas(t, web.namespace, "web", 1)())
	apply(t, web.namespace, fmt.Sprintf(monitor, "OK"))
	web.shows("^ScalingBlocked=False DatadogMonitorOK")
	web.reaches(2)
}
