package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/tidemark-autoscaler/tidemark/test/kubelet"
)

// applySample applies a file of testdata/ to a namespace, with kubectl. quote
// puts quotes round a bare decimal tolerance, as the API server's refusal asks.
func applySample(t *testing.T, namespace, name string, quote bool, flags ...string) error {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name+".yaml"))
	must(t, err)
	content = regexp.MustCompile(`namespace: orchard`).ReplaceAll(content, []byte("namespace: "+namespace))
	if quote {
		content = regexp.MustCompile(`tolerance: ([0-9.]+)`).ReplaceAll(content, []byte(`tolerance: "$1"`))
	}
	path := filepath.Join(t.TempDir(), "sample.yaml")
	must(t, os.WriteFile(path, content, 0o600))
	_, err = cluster.Kubectl(t.Context(), append([]string{"apply", "-f", path}, flags...)...)
	return err
}

func TestSampleNumericTolerance(t *testing.T) {
	t.Parallel()
	kiosk := newAutoscaled(t, newNamespace(t), "kiosk", 2)
	wantRefusal(t, applySample(t, kiosk.namespace, "wpa-numeric-tolerance", false), `spec.tolerance.*must be of type integer,string`)
	prints(t, `Quote it`, "explain", "wpa.spec.tolerance")

	cluster.Datadog.Set("trace.kiosk.call.duration.by.service.95p", 8.4) // inside the default 10%, outside 2%
	must(t, applySample(t, kiosk.namespace, "wpa-numeric-tolerance", true))
	kiosk.reaches(3)
}

func TestSampleOneWatermark(t *testing.T) {
	t.Parallel()
	packer := newAutoscaled(t, newNamespace(t), "packer", 3)
	cluster.Datadog.Set("packer.open_boxes", 45)
	must(t, applySample(t, packer.namespace, "wpa-one-watermark", false))
	packer.reaches(2)
	packer.tells("below the low watermark of 60")
	prints(t, `^1:$`, "-n", packer.namespace, "get", "wpa", "packer", "-o", "jsonpath={.metadata.generation}:{.spec..lowWatermark}")
}

func TestSampleUnknownKindAndField(t *testing.T) {
	t.Parallel()
	labeller := autoscaled{t, newNamespace(t), "labeller"}
	wantRefusal(t, applySample(t, labeller.namespace, "wpa-openshift-unknown-field", true), `unknown field "spec.readinessDelay"`)
	must(t, applySample(t, labeller.namespace, "wpa-openshift-unknown-field", true, "--validate=false"))
	labeller.shows(`^AbleToScale=False FailedGetScale: the cluster has no kind "apps.openshift.io/v1 DeploymentConfig"`)
	labeller.shows(`^SpecWarning=True UnknownField: "spec.readinessDelay" is not a field`)
}

func TestSamplePodsMetricType(t *testing.T) {
	t.Parallel()
	grader := autoscaled{t, newNamespace(t), "grader"}
	must(t, applySample(t, grader.namespace, "wpa-pods-metric-type", false, "--validate=false"))
	grader.shows(`^AbleToScale=False FailedSpecCheck: spec.metrics\[1\] has type "Pods"; a WPA supports only External and Resource`)
}

func TestSampleWithoutAPIVersion(t *testing.T) {
	t.Parallel()
	sorter := newAutoscaled(t, newNamespace(t), "sorter", 2)
	cluster.Datadog.Set("sorter.heap.bytes", 62e6)
	must(t, applySample(t, sorter.namespace, "wpa-target-without-apiversion", true))
	sorter.shows(`^AbleToScale=True ReadyForScale: found apps/v1 Deployment sorter \(its apiVersion was resolved`)
	cluster.Datadog.Set("sorter.heap.bytes", 90e6)
	sorter.reaches(3)
}

func TestSampleThreeOnOneTarget(t *testing.T) {
	t.Parallel()
	press := newAutoscaled(t, newNamespace(t), "press", 1) // under one WPA's minimum
	cluster.Datadog.Set("press.reply_ms", 900)
	// The first is alone for a moment, and may scale until the others arrive.
	must(t, applySample(t, press.namespace, "wpa-three-on-one-target", false))
	cpu, memory := autoscaled{t, press.namespace, "press-cpu"}, autoscaled{t, press.namespace, "press-memory"}
	cpu.shows("^ScalingBlocked=True SharedTarget: .* WPA press-latency, WPA press-memory")
	cpu.explains("^PercentAsRawUnits: .* means 75 cores")
	memory.explains("^PercentAsRawUnits: .* means 85 bytes")
	autoscaled{t, press.namespace, "press-latency"}.explains("^SharedTarget")

	kubectl(t, "-n", press.namespace, "scale", "deployment", "press", "--replicas=6") // over another's maximum
	press.staysAt(6)
}

func TestSampleMixedMetrics(t *testing.T) {
	t.Parallel()
	claimUsageSlot(t)
	ledger := autoscaled{t, newNamespace(t), "ledger"}
	apply(t, ledger.namespace, workloadOf("Deployment", "ledger", "", kubelet.UsagePrefix+"memory: 200Mi"))
	kubectl(t, "-n", ledger.namespace, "scale", "deployment", "ledger", "--replicas=4")
	// Another workload's pod, which matches the metric's selector.
	kubectl(t, "-n", ledger.namespace, "run", "stranger", "--image=app", "--labels=app=ledger", "--annotations="+kubelet.UsagePrefix+"memory=9Gi")
	ledger.reaches(4)
	cluster.Datadog.Set("ledger.post_seconds.max", 0.01)
	cluster.Datadog.Set("avg:ledger.open_batches{app:ledger,release:1.4.0}.rollup(1)", 1)

	must(t, applySample(t, ledger.namespace, "wpa-mixed-metrics-and-quantities", false))
	ledger.shows("^ScalingActive=False FailedGetResourceMetric: memory: .*metrics-server")
	ledger.shows("^BelowLowWatermark=True")
	ledger.staysAt(4)

	serveUsage(t)
	ledger.reaches(6)
	ledger.tells("from 4 to 6: memory is 800Mi, above the high watermark of 512Mi; scaleUpLimitFactor")
}

func TestExamplesApply(t *testing.T) {
	t.Parallel()
	kubectl(t, "-n", newNamespace(t), "apply", "--dry-run=server", "-f", "../../manifests/examples")
}
