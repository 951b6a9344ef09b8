package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

func TestFindingsOnLiveRecommendations(t *testing.T) {
	t.Parallel()
	stuck := newAutoscaled(t, newNamespace(t), "stuck", 1)
	// Under absolute, a value that stays put asks for twice the pods each time.
	stuck.load(200)
	stuck.start("spec: {algorithm: absolute, maxReplicas: 4}")
	stuck.explains(`^MetricCannotMove: .* from 200 to 200 while the ready pods went from . to 4`)
	stuck.explains(`^PinnedAtMax: .* 4 replicas while the metrics ask for 8`)
	prints(t, `UnscopedMetric.*MetricCannotMove.*PinnedAtMax`, "-n", stuck.namespace, "get", "recommendations", "-o", "wide")

	const rival = `
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: rival}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: stuck}
  maxReplicas: 4
  metrics:
  - type: External
    external:
      metric: {name: stuck.jobs, selector: {matchLabels: {queue: "a:b"}}}
      target: {type: AverageValue, averageValue: 5}
`
	apply(t, stuck.namespace, rival)
	stuck.explains(`^SharedTarget: .* also the target of HPA rival`)
	hpa := autoscaled{t, stuck.namespace, "hpa:rival"}
	hpa.explains(`^SharedTarget: .* also the target of WPA stuck`)
	hpa.explains(`^InvalidMetric: .* use a DatadogMetric with the query avg:stuck.jobs\{queue:a:b\}`)

	// What a real API server hands back, with all that it adds, is no mistake.
	// The two warnings are for the missing selector and the short windows.
	stored := kubectl(t, "-n", stuck.namespace, "get", "wpa", "-o", "yaml", "--show-managed-fields")
	if output := kubectlWPA(t, stored, "lint", "-f", "-"); !strings.Contains(output, "Errors: 0. Warnings: 2. Objects checked: 1.") {
		t.Error(output)
	}
}

func TestLiveFindingsOfSettings(t *testing.T) {
	t.Parallel()
	web := newAutoscaled(t, newNamespace(t), "web", 1)
	web.load(97)
	apply(t, web.namespace, `{apiVersion: datadoghq.com/v1alpha1, kind: DatadogMetric, metadata: {name: web}, spec: {query: "avg:`+web.metric()+`{*}.rollup(2)", maxAge: 1m}}`)
	web.start(`spec: {algorithm: avrage, scaleUpLimitFactor: 2, metrics: [{type: External, external: {metricName: datadogmetric@web, lowWatermark: 95, highWatermark: 100}}]}`)
	web.explains(`^BandTooNarrow: .* from 1 to 2 replicas`)
	web.explains(`^LimitFactorAsMultiplier: .* write "100"`)
	web.explains(`^MisspeltValue: .* write "average"`)
	web.explains(`^WindowShorterThanLag: spec.upscaleForbiddenWindowSeconds is 1, .* has buckets of 2s`)
}

// applyMistake applies one of the files that lint is tested on, with kubectl.
func applyMistake(t *testing.T, namespace, name string) {
	t.Helper()
	kubectl(t, "apply", "-n", namespace, "-f", "../../cmd/kubectl-wpa/internal/lint/testdata/"+name+".yaml")
}

func TestARunawayHPAIsToldTheCause(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	cluster.Datadog.Set("avg:rabbitmq.queue.messages{rabbitmq_queue:outbox}.rollup(1)", 23)
	cluster.Datadog.Set("gateway.calls", 36)
	newDeployment(t, namespace, "mailer", 1)
	newDeployment(t, namespace, "gateway", 1)
	level := newAutoscaled(t, namespace, "level", 1)
	level.load(200)
	applyMistake(t, namespace, "value-target-on-a-queue")
	applyMistake(t, namespace, "target-type-and-field-disagree")
	level.startHPA(level.metric(), valueTarget, 4)

	awaitPlugin(t, "explain hpa/mailer -n "+namespace, 0, `MetricCannotMove`, `length\s+of\s+a\s+queue`, `PinnedAtMax`, `cause\s+is\s+MetricCannotMove`)
	awaitPlugin(t, "explain hpa/gateway -n "+namespace, 0, `write\s+averageValue`, `cause\s+is\s+TargetTypeMismatch`)
	// Nothing in its name says what this one is.
	advice := autoscaled{t, namespace, "hpa:level"}
	advice.explains(`^MetricCannotMove: .* from 200 to 200 while the ready pods went from . to 4`)
	advice.explains(`^PinnedAtMax: .* the cause is MetricCannotMove`)

	kubectl(t, "annotate", "-n", namespace, "hpa/level", "tidemark.dev/waive=UnscopedMetric,PinnedAtMax")
	prints(t, `^MetricCannotMove$`, "get", "-n", namespace, "recommendation/hpa:level", "-o", "jsonpath={.findings[*].code}")
}

func TestLiveFindingsOfQueries(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	cluster.Datadog.SetSeries("max:aws.sqs.approximate_number_of_messages_visible{queuename:outbox}", fakedatadog.Series{Value: fakedatadog.Constant(5), Lag: 11 * time.Minute})
	for _, name := range []string{"pasted-queries", "wrapped-by-clause", "late-cloud-metric", "average-of-an-average"} {
		applyMistake(t, namespace, name)
	}
	findings := map[string]string{
		"dashboard-variable": `PastedQuery: .* \$env`, "monitor": "PastedQuery: .* monitor's", "promql": "PastedQuery: .* PromQL", "empty-helm-value": "PastedQuery: .* empty",
		"hyphen-in-name": "ImpossibleMetricName", "wrapped": "SeveralSeries: .* pod_name", "outbox": "MaxAgeTooShort: .* 10 minutes late",
	}
	for name := range findings {
		apply(t, namespace, hpaManifest(name, "metrics: [{type: External, external: {metric: {name: datadogmetric@"+name+"}, target: {"+averageValueTarget+"}}}]"))
	}
	for name, pattern := range findings {
		autoscaled{t, namespace, "hpa:" + name}.explains("^" + pattern)
	}
	autoscaled{t, namespace, "hpa:render"}.explains("^AveragedTwice")
	kubectl(t, "annotate", "-n", namespace, "datadogmetric/wrapped", "tidemark.dev/waive=SeveralSeries")
	prints(t, `^$`, "get", "-n", namespace, "recommendation/hpa:wrapped", "-o", `jsonpath={.findings[?(@.code=="SeveralSeries")].code}`)
	prints(t, `dashboard's or a shell's variable`, "get", "-n", namespace, "datadogmetric/shell-variable", "-o", "jsonpath={.status.conditions[*].message}")
}

func TestSoundManifestsWithAwkwardValues(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	cluster.Datadog.Set("sum:parcels.accepted{env:prod} - sum:parcels.sorted{env:prod}", -0.3)
	cluster.Datadog.Set("stream.reader.lag", -1)
	cluster.Datadog.SetSeries("r60.lag20", fakedatadog.Series{Value: fakedatadog.Constant(7), Interval: 10 * time.Second, Lag: 20 * time.Second})
	sorter, reader := newAutoscaled(t, namespace, "sorter", 3), newAutoscaled(t, namespace, "reader", 3)
	for _, name := range []string{"negative-value-hpa", "negative-value-wpa", "rollup-60-default-max-age"} {
		applyMistake(t, namespace, name)
	}
	sorter.hpaShows("^ScalingActive=False FailedGetExternalMetric: .*negative")
	autoscaled{t, namespace, "hpa:sorter"}.explains("^MetricFailed 3>3: .*negative")
	reader.explains("^MetricFailed 3>3: .*negative")
	allStayAt(t, 3, sorter, reader)
	// The closed loop's tests follow such a rollup through every second of a minute.
	prints(t, `^True 7$`, "get", "-n", namespace, "datadogmetric/lag20", "-o", `jsonpath={.status.conditions[?(@.type=="Valid")].status} {.status.currentValue}`)
}
