package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tidemark-autoscaler/tidemark/test/stack"
)

// The tests here restart Tidemark, so each packs in what its settings allow.

func ago(duration time.Duration) string { return time.Now().Add(-duration).UTC().Format(time.RFC3339) }

// backdateDatadogWrite makes the last write of Datadog's controller nearly two minutes old.
func (a autoscaled) backdateDatadogWrite() {
	a.t.Helper()
	for i, entry := range a.get().ManagedFields {
		if entry.Manager == "wpa-controller" {
			// The API server ignores a write that changes only such a time, hence the annotation.
			patch := fmt.Appendf(nil, `[{"op":"replace","path":"/metadata/managedFields/%d/time","value":%[2]q},
				{"op":"add","path":"/metadata/annotations","value":{"backdated":%[2]q}}]`, i, ago(117*time.Second))
			_, err := a.client().Patch(a.t.Context(), a.name, types.JSONPatchType, patch, metav1.PatchOptions{})
			must(a.t, err)
		}
	}
}

func (a autoscaled) staysUntouched() {
	a.t.Helper()
	before := a.get().ResourceVersion
	consistently(a.t, settle, func() error { return matching("^"+before+"$", []string{a.get().ResourceVersion}) })
}

func TestHandoverBothWays(t *testing.T) {
	restartTidemark(t, stack.Settings{Flags: []string{"--namespace-selector=autoscaler=tidemark"}})
	web := newAutoscaled(t, newNamespace(t), "web", 2)
	web.load(400)
	web.start(`{metadata: {finalizers: [finalizer.watermarkpodautoscaler.datadoghq.com]},
  spec: {tolerance: 100m, upscaleDelayAboveWatermarkSeconds: 3000, downscaleForbiddenWindowSeconds: 7200}}`)
	web.explains("^NamespaceNotSelected")
	web.writeStatusAs("wpa-controller", fmt.Sprintf(`currentReplicas: 2, desiredReplicas: 2, scalingEventsCount: 7, lastScaleTime: %[1]q,
  conditions: [{type: AboveHighWatermark, status: "True", reason: "Value above High Watermark", lastTransitionTime: %[1]q}]`, ago(time.Hour)))

	kubectl(t, "label", "namespace", web.namespace, "autoscaler=tidemark")
	web.explains("^OtherController 4>4: .*wpa-controller")
	web.tells("^OtherController")
	web.staysUntouched()
	must(t, hasReplicas(t, web.namespace, "web", 2)())

	// The delay that the old controller began has run out, so there is no second wait.
	web.backdateDatadogWrite()
	web.reaches(4)
	prints(t, "^8$", "-n", web.namespace, "get", "wpa", "web", "-o", "jsonpath={.status.scalingEventsCount}")

	web.writeStatusAs("wpa-controller", "scalingEventsCount: 9, lastScaleTime: "+ago(time.Hour))
	web.explains("^OtherController")
	web.load(50)
	web.staysUntouched()

	// So has part of its window, and the rest still holds.
	web.backdateDatadogWrite()
	web.shows("^AbleToScale=False BackoffDownscale")
	must(t, hasReplicas(t, web.namespace, "web", 4)())
	kubectl(t, "-n", web.namespace, "delete", "wpa", "web", "--timeout=60s")
}

func TestServerDryRunWritesNothing(t *testing.T) {
	namespace, unwatched := newNamespace(t), newNamespace(t)
	restartTidemark(t, stack.Settings{Flags: []string{"--dry-run"}, Env: []string{"WATCH_NAMESPACE=default, " + namespace}})
	autoscaled{t, unwatched, "web"}.start("")
	web := newAutoscaled(t, namespace, "web", 2)
	web.load(400)
	web.start("")
	web.explains("^AboveHighWatermark 2>4: .*\nDryRun 4>4: not applied: Tidemark runs with --dry-run")
	web.staysAt(2)
	if status := web.get().Status; len(status.Conditions) > 0 {
		t.Errorf("status was written: %+v", status)
	}
	if listed := kubectl(t, "-n", unwatched, "get", "recommendations", "-o", "name"); listed != "" {
		t.Errorf("a namespace outside WATCH_NAMESPACE has recommendations: %s", listed)
	}
}

func TestRestartKeepsWindowsAndZeroes(t *testing.T) {
	namespace := newNamespace(t)
	idle, stopped := newAutoscaled(t, namespace, "idle", 2), newAutoscaled(t, namespace, "stopped", 1)
	crashed := newAutoscaled(t, namespace, "crashed", 2).start("spec: {upscaleForbiddenWindowSeconds: 600}")
	for _, target := range []autoscaled{idle, stopped} {
		target.start("").policy("scaleToZero: {after: 2s}")
	}
	kubectl(t, "-n", namespace, "scale", "deployment", "stopped", "--replicas=0")
	idle.load(0)
	idle.reaches(0)
	crashed.shows("^AbleToScale=True ReadyForScale")
	crashed.load(300)
	crashed.reaches(3)

	// Put the status back, as if Tidemark had died between the scale and its record.
	must(t, cluster.Tidemark.Kill())
	crashed.writeStatusAs("tidemark", "currentReplicas: 2, desiredReplicas: 2, scalingEventsCount: null, lastScaleTime: null")
	crashed.load(900)
	restartTidemark(t, stack.Settings{})

	crashed.explains("^BackoffUpscale 9>3")
	crashed.shows("^AbleToScale=False Backoff")
	idle.explains("^ScaleToZero 0>0: the target stays at zero")
	idle.load(0.5)
	idle.reaches(1)
	stopped.shows("^ScalingActive=False ScalingDisabled")
	must(t, hasReplicas(t, namespace, "stopped", 0)())
	must(t, hasReplicas(t, namespace, "crashed", 3)())
}

func TestRecommenders(t *testing.T) {
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/allowed/slow" {
			_, _ = io.Copy(io.Discard, r.Body) // or the caller's leaving goes unnoticed
			<-r.Context().Done()
			return
		}
		_, _ = fmt.Fprint(w, `{"targetReplicas": 4, "lowerBoundReplicas": 3, "upperBoundReplicas": 5, "observedTargets": [{"type": "lag", "targetValue": 0.25}]}`)
	}))
	t.Cleanup(service.Close)
	restartTidemark(t, stack.Settings{Flags: []string{"--recommender-allowed-url=" + service.URL + "/allowed"}})

	namespace := newNamespace(t)
	advised := func(name, path string) autoscaled {
		return newAutoscaled(t, namespace, name, 1).start(fmt.Sprintf(
			"spec: {metrics: null, recommender: {url: %q, targetType: lag, highWatermark: 1}}", service.URL+path))
	}
	slow, refused, web := advised("slow", "/allowed/slow"), advised("refused", "/other"), advised("web", "/allowed/web")
	slow.explains("^MetricAwaited")
	web.reaches(4)
	prints(t, "^250m$", "-n", namespace, "get", "wpa", "web", "-o", "jsonpath={.status.currentMetrics[0].external.currentValue}")
	refused.shows("^ScalingActive=False FailedGetExternalMetric: .*--recommender-allowed-url")
	slow.shows("^ScalingActive=False FailedGetExternalMetric")
}
