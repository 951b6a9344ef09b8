package e2e

import (
	"context"
	"net/http"
	"regexp"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
	"github.com/tidemark-autoscaler/tidemark/test/stack"
)

func TestDoctor(t *testing.T) {
	namespace := newNamespace(t)
	// As the Deployment that doctor reads has it.
	restartTidemark(t, stack.Settings{Flags: []string{"--leader-elect=true"}})
	awaitPlugin(t, "doctor --only keys", 0, `^OK +keys`) // which takes a test query, unless another test has left a WPA
	web := newAutoscaled(t, namespace, "web", 1).start("{}")

	t.Run("the shipped manifests pass", func(t *testing.T) {
		kubectl(t, "delete", "events", "-n", "default", "--field-selector=reason=CABundleOverwritten") // of earlier tests
		awaitPlugin(t, "doctor", 0,
			`^OK +apiservices +v1alpha1.advisor.tidemark.dev is Tidemark's`, `^OK +crds +watermarkpodautoscalers`,
			`^OK +rbac +`+stack.User+` has the rights`, `^OK +rbac +the HPA controller`, `^OK +rbac +Tidemark may scale deployments.apps`,
			`^OK +leader`, `^OK +keys`, `^OK +quota`, `^OK +controllers`, `^OK +references`)
	})

	t.Run("a user with no rights gets no pass", func(t *testing.T) {
		awaitPlugin(t, "doctor --as=nobody -o json", 2, `"failed": 0,`, `could not check .*forbidden`)
		awaitPlugin(t, "doctor --as=nobody", 2, `\A((Unknown| ) .*\n)+\nFailed: 0`)
	})

	t.Run("faults in objects are named with their remedies", func(t *testing.T) {
		const crd = "watermarkpodautoscalers.datadoghq.com"
		kubectl(t, "annotate", "crd", crd, "meta.helm.sh/release-name=datadog", "meta.helm.sh/release-namespace=monitoring")
		t.Cleanup(func() {
			_, err := cluster.Kubectl(context.Background(), "annotate", "crd", crd, "meta.helm.sh/release-name-", "meta.helm.sh/release-namespace-")
			must(t, err)
		})
		installCRD(t, "doctor.example", "Fleet", scaleSubresource)
		fleet := autoscaled{t, namespace, "fleet"}.start(`spec:
  scaleTargetRef: {apiVersion: doctor.example/v1, kind: Fleet}
  tolerance: "1e1.5"
  metrics: [{type: External, external: {metricName: "datadogmetric@elsewhere:load", highWatermark: 1}}]`)
		fleet.writeStatusAs("wpa-controller", "currentReplicas: 1, desiredReplicas: 1")
		awaitPlugin(t, "doctor", 1,
			`^OK +crds .*Helm release monitoring/datadog.*refuses its deletion`,
			`^Failed +rbac +WPAs target fleets.doctor.example`, `rbac.extraScaleTargets`,
			`^Warning +controllers`, `status of wpa `+namespace+`/fleet`,
			`^Failed +references`, `fleet reads datadogmetric@elsewhere:load`)
		kubectl(t, "delete", "wpa", "fleet", "-n", namespace)
	})

	t.Run("another writer of caBundle", func(t *testing.T) {
		bundle := kubectl(t, "get", "apiservice", metricsSlot, "-o", "jsonpath={.spec.caBundle}")
		service := kubectl(t, "get", "apiservice", metricsSlot, "-o", "jsonpath={.spec.service}")
		must(t, turnSlot(t.Context(), "keda", service, kubectl(t, "config", "view", "--flatten", "-o", "jsonpath={.clusters[0].cluster.certificate-authority-data}")))
		prints(t, regexp.QuoteMeta(bundle), "get", "apiservice", metricsSlot, "-o", "jsonpath={.spec.caBundle}")
		awaitPlugin(t, "doctor --only apiservices", 0, `overwrote the caBundle of `+metricsSlot, `KEDA's operator`)
	})

	t.Run("keys and quota", func(t *testing.T) {
		t.Cleanup(func() { cluster.Datadog.SetRateLimit(0, 0) })
		cluster.Datadog.SetRateLimit(100, time.Second)
		restore := cluster.Datadog.FailFor(web.metric(), fakedatadog.Fault{Status: http.StatusTooManyRequests})
		t.Cleanup(restore)
		awaitPlugin(t, "doctor --only quota", 1, `^Failed +quota +no quota is left`)
		restore()

		t.Cleanup(func() { cluster.Datadog.SetKeys(fakedatadog.APIKey, fakedatadog.AppKey) })
		cluster.Datadog.SetKeys("rotated", "rotated")
		awaitPlugin(t, "doctor --only keys", 1, `^Failed +keys +Datadog refuses the keys`, `wpa `+namespace+`/web`)

		// With no WPA to go by, it sends a query of its own.
		kubectl(t, "delete", "wpa", "web", "-n", namespace)
		awaitPlugin(t, "doctor --only keys", 1, `^Failed +keys +Datadog refuses the keys`, `a test query`)
	})
}
