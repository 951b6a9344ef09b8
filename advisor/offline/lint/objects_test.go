package lint_test

import "testing"

const (
	requesting = "template: {spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}"
	bare       = "template: {spec: {containers: [{name: app}]}}"
)

func deployment(spec string) string { return object("apps/v1", "Deployment", spec) }
func scaledObject(more string) string {
	return object("keda.sh/v1alpha1", "ScaledObject", "scaleTargetRef: {name: web}, "+more)
}

// named gives the first object of a text another name, which may be followed by more metadata.
func named(name, text string) string { return with(text, "{name: web}", "{name: "+name+"}") }

func aimedAt(target, text string) string { return with(text, "Deployment, name: web", target) }

func TestMistakesAcrossObjects(t *testing.T) {
	sidecar := with(requesting, "containers:", "initContainers: [{name: proxy, restartPolicy: Always}, {name: setup}], containers:")
	container := hpa("metrics: [{type: ContainerResource, containerResource: {name: cpu, container: app, target: {type: Utilization, averageUtilization: 70}}}]")
	for text, want := range map[string]string{
		wpa(band) + deployment("replicas: 2"):        "4 Warning ReplicasBesideAutoscaler: …is 2, but WPA web",
		scaledObject("") + deployment("replicas: 0"): "4 Warning ReplicasBesideAutoscaler: …ScaledObject web",
		with(wpa(band), "apps/v1, kind: Deployment", "argoproj.io/v1alpha1, kind: Rollout") + object("argoproj.io/v1alpha1", "Rollout", "replicas: 2"): "ReplicasBesideAutoscaler",

		hpa("") + deployment(bare):                                 "2 Warning NoResourceRequest: …container app",
		hpa("") + deployment(sidecar):                              "NoResourceRequest: …container proxy,",
		hpa("") + deployment(with(requesting, "cpu: 1", "cpu: 0")): "NoResourceRequest: …container app",
		container + deployment(bare):                               "NoResourceRequest: …container app",
		hpaOn("name: memory, target: {type: Utilization, averageUtilization: 70}") + deployment(requesting): "NoResourceRequest: …resources.requests.memory",
		with(container, "container: app", "container: apps") + deployment(requesting):                       "MisspeltReference: …the target's is app",

		wpa(band) + named("wbe", deployment("")):                                                                         "MisspeltReference: …Deployment web…Deployment wbe is",
		wpa(band) + object("apps/v1", "StatefulSet", ""):                                                                 "MisspeltReference: …StatefulSet web is",
		named("web, namespace: a", wpa(band)) + named("web, namespace: b", deployment("")):                               "MisspeltReference: …a/web…b/web is",
		chart + wpa(band) + named("shop-web", deployment("")):                                                            "MisspeltReference: …Deployment shop-web is",
		wpa(band) + named("web-deployment", deployment("")):                                                              "MisspeltReference: …Deployment web-deployment is",
		aimedAt("Deployment, name: web-app", wpa(band)) + deployment(""):                                                 "MisspeltReference: …Deployment web is",
		chart + aimedAt("Deployment, name: web-v2", wpa(band)) + named("other", deployment("")):                          "MisspeltReference: …chart shop",
		hpa(byValue) + named("webs", asking("avg:a{b:c}")):                                                               "MisspeltReference: …DatadogMetric webs is",
		hpa(with(byValue, "@", "@default:")) + named("web, namespace: shop", asking("avg:a{b:c}")):                       "MisspeltReference: …default/web…shop/web is",
		hpa(with(byValue, "datadogmetric@", "")) + asking("avg:a{b:c}"):                                                  "MisspeltReference: …write datadogmetric@web",
		wpa(band) + named("wbe", policy("")):                                                                             "MisspeltReference: …WatermarkPodAutoscaler web is",
		wpa(band) + named("api", policy("")):                                                                             "PolicyWithoutAutoscaler: …api",
		wpa(band) + policy("autoscalerRef: {kind: HorizontalPodAutoscaler, name: web}"):                                  "MisspeltReference: …HorizontalPodAutoscaler web…WatermarkPodAutoscaler web is",
		hpa("") + scaledObject(""):                                                                                       "SharedTarget: …ScaledObject web",
		policy(`schedules: [{name: sale, from: "2026-12-01T00:00:00Z", until: "2027-01-01T00:00:00Z", minReplicas: 4}]`): "ScheduleInThePast: …sale",
		chart + hpa("") + named("web, namespace: shop", scaledObject("")):                                                "SharedTarget: …ScaledObject web",
		chart + named("web, namespace: shop", hpa("")) + scaledObject(""):                                                "SharedTarget: …ScaledObject web",
		hpa(byValue) + named("web, namespace: shop", asking("sum:jobs.waiting{a:b}")):                                    "MetricCannotMove",
		wpa("algorithm: average, "+ddmBand) + asking("sum:jobs.waiting{a:b}"):                                            "ZeroNotTolerated",
	} {
		expect(t, text, checkText(text), want)
	}
}

func TestMistakesOfScaledObjects(t *testing.T) {
	onCPU := scaledObject(`triggers: [{type: cron}, {type: cpu, metricType: Utilization, metadata: {value: "60"}}]`)
	expect(t, "no request", checkText(onCPU+deployment(bare)), "NoResourceRequest: …triggers[1]…container app")
	expect(t, "a request", checkText(onCPU+deployment(requesting)))
	expect(t, "an amount", checkText(with(with(onCPU, "Utilization", "AverageValue"), `"60"`, "600m")+deployment(bare)))
	expect(t, "a percentage as an amount", checkText(with(onCPU, "Utilization", "AverageValue")), "PercentAsRawUnits: …60 cores")
	expect(t, "a low target", checkText(with(onCPU, `"60"`, `"5"`)), "TargetTooLow")
	expect(t, "two on one target", checkText(onCPU+named("second", onCPU)), "SharedTarget: …ScaledObject second", "SharedTarget: …ScaledObject web")
}

func TestMistakesInDatadogTriggers(t *testing.T) {
	const mean, queue = "avg:trace.web.duration{env:prod}", "sum:jobs.queue_depth{env:prod}"
	trigger := func(more, metadata string) string {
		return scaledObject(`triggers: [{type: cron}, {type: datadog, ` + more + `metadata: {queryValue: "7", ` + metadata + `}}]`)
	}
	on := func(more, query string) string { return trigger(more, `query: "`+query+`"`) }
	for text, want := range map[string]string{
		on("", "avg:trace.web.duration{$env}"):          "Error PastedQuery: spec.triggers[1].metadata.query …$env",
		on("", "sum:jobs{env:}"):                        "Warning PastedQuery",
		on("", "sum:my-jobs{env:prod}"):                 "ImpossibleMetricName",
		on("", "total:jobs{env:prod}"):                  "Warning MisspeltValue: …aggregator",
		on("", "sum:jobs{env:prod}.as_count()"):         "CountWithoutRollup",
		on("", queue+" by {queue}"):                     "SeveralSeries: …queryAggregator",
		on("", queue+","+queue):                         "SeveralSeries",
		on("", "abs(sum:jobs{env:prod}"):                "Error InvalidSpec: …never closed",
		on("", "up"):                                    "Error InvalidSpec: …no filter",
		on("", ""):                                      "Error InvalidSpec: …empty",
		on("", "sum:jobs{c:%%tag_kube_cluster_name%%}"): "Error InvalidSpec: …only a DatadogMetric expands",
		on("", "max:aws.sqs.approximate_number_of_messages_visible{queuename:q}"): `MaxAgeTooShort: …looks back 90s…age to "1800"`,
		on("", "sum:kubernetes.cpu.usage.total{kube_deployment:web}"):             "PercentAsRawUnits: …7 nanocores",
		on("", mean):                                                       "AveragedTwice: spec.triggers[1] …use metricType: Value",
		on("metricType: Value, ", queue):                                   "MetricCannotMove: …queue",
		on("metricType: Utilization, ", queue):                             "TargetTypeMismatch: …write AverageValue or Value",
		trigger("", `type: Global, query: "`+queue+`"`):                    "TargetTypeMismatch: …KEDA 2.18",
		trigger("metricType: Value, ", `type: average, query: "`+mean+`"`): "TargetTypeMismatch: …remove metadata.type",
		trigger("", `age: 120, query: "`+queue+`"`):                        "Error RefusedByAPIServer: spec.triggers[1].metadata.age is 120; quote it",
		trigger("", "datadogMetricName: web") + asking(mean):               "AveragedTwice",
		trigger("", "datadogMetricName: wbe") + asking(queue):              "MisspeltReference: spec.triggers[1].metadata.datadogMetricName",
		trigger("", "datadogMetricName: web") + asking("avg:a{env:$e}"):    "4 Error PastedQuery: spec.query",
	} {
		expect(t, text, checkText(text), want)
	}
	for _, text := range []string{
		on("", queue), on("metricType: Value, ", mean), trigger("", "datadogMetricName: elsewhere"),
		trigger("", `queryAggregator: max, query: "`+queue+` by {queue},sum:other{env:prod}"`),
		trigger("metricType: Value, ", `queryAggregator: average, query: "sum:trace.web.hits{env:prod} by {pod_name}.as_rate()"`),
		trigger("", `age: "300", timeWindowOffset: "600", query: "max:aws.sqs.approximate_number_of_messages_visible{queuename:q}"`),
		with(on("", mean), "triggers:", "advanced: {scalingModifiers: {formula: a / b}}, triggers:"),
	} {
		expect(t, text, checkText(text))
	}
}

func TestWhatIsAbsentOrSoundAcrossObjectsIsNoFinding(t *testing.T) {
	for _, text := range []string{
		hpa(byValue), policy(""), chart + hpa(byValue) + named("other", deployment("replicas: 2")) + named("other", asking("avg:a{b:c}")),
		hpa("") + named("web-worker", deployment("replicas: 2")),
		chart + wpa(band) + named("b", aimedAt("Deployment, name: web-worker", wpa(band))) + named("web-worker", deployment("")),
		named("web, namespace: a", hpa("")) + named("web, namespace: a", deployment(requesting)) + named("web, namespace: b", deployment("replicas: 2, "+bare)),
		chart + named("web, namespace: a", hpa("")) + named("web, namespace: b", scaledObject("")),
		with(hpa(""), "apps/v1, kind: Deployment", "argoproj.io/v1alpha1, kind: Rollout") + deployment("replicas: 0") +
			object("argoproj.io/v1alpha1", "Rollout", "workloadRef: {kind: Deployment, name: web}"),
		wpa("dryRun: true, "+band) + deployment("replicas: 2"),
		hpa("") + deployment("replicas: null, "+requesting),
		hpa("") + named("web, uid: a1", deployment("replicas: 2, "+requesting)), // as kubectl get gives it
		hpa("") + deployment(with(requesting, "requests", "limits")),
		hpa("") + deployment(with(bare, "containers:", "resources: {requests: {cpu: 1}}, containers:")),
		hpa("") + deployment(bare) + deployment(requesting),
		hpa("") + deployment(bare) + object("v1", "LimitRange", ""),
		hpa("") + deployment("paused: true"),
		hpaOn("name: cpu, target: {type: AverageValue, averageValue: 1}") + deployment(bare),
		named("keda-hpa-web", hpa("")) + scaledObject(""),
		named("b", aimedAt("Deployment, name: b", hpa(""))) + scaledObject("") + policy("autoscalerRef: {kind: HorizontalPodAutoscaler, name: keda-hpa-web}"),
		hpa("") + scaledObject("advanced: {horizontalPodAutoscalerConfig: {name: web}}"),
		policy(`schedules: [{name: sale, from: "2026-12-01T00:00:00Z", until: "2027-01-01T00:00:01Z", minReplicas: 4}]`),
		wpa("algorithm: average, "+ddmBand) + asking("sum:jobs.waiting{a:b}") + policy("scaleToZero: {after: 5m}"),
	} {
		expect(t, text, checkText(text))
	}
}

func TestAWaiverCoversOneCodeOnOneObject(t *testing.T) {
	const waived = "web, annotations: {tidemark.dev/waive: SharedTarget}"
	result := checkText(named(waived, wpa("")) + hpa(""))
	if expect(t, "", result, "2 Warning NoMetrics", "4 Error SharedTarget"); result.Waived != 1 {
		t.Errorf("waived %d", result.Waived)
	}
}
