package lint_test

import (
	"fmt"
	"strings"
	"testing"
)

const (
	onWeb         = "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: 2, maxReplicas: 20, "
	band          = "metrics: [{type: External, external: {metricName: load, metricSelector: {matchLabels: {env: prod}}, lowWatermark: 50, highWatermark: 100}}]"
	ddmBand       = "metrics: [{type: External, external: {metricName: datadogmetric@web, lowWatermark: 50, highWatermark: 100}}]"
	byValue       = "metrics: [{type: External, external: {metric: {name: datadogmetric@web}, target: {type: Value, value: 5}}}]"
	followsPolicy = `metrics: [{type: External, external: {metric: {name: scalingpolicy@web}, target: {type: AverageValue, averageValue: "1"}}}]`
	forHPA        = "autoscalerRef: {kind: HorizontalPodAutoscaler}, "
	traffic       = `query: "sum:trace.http.request.hits{service:web}.as_rate()"`
	late          = `query: "avg:aws.elb.latency{name:web}", maxAge: 15m`
)

func object(apiVersion, kind, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: web}, spec: {%s}}\n", apiVersion, kind, spec)
}

func wpa(spec string) string {
	return object("datadoghq.com/v1alpha1", "WatermarkPodAutoscaler", onWeb+spec)
}
func hpa(spec string) string      { return object("autoscaling/v2", "HorizontalPodAutoscaler", onWeb+spec) }
func ddm(spec string) string      { return object("datadoghq.com/v1alpha1", "DatadogMetric", spec) }
func policy(spec string) string   { return object("tidemark.dev/v1alpha1", "ScalingPolicy", spec) }
func capacity(spec string) string { return object("tidemark.dev/v1alpha1", "CapacityProvider", spec) }

func with(text, old, changed string) string { return strings.Replace(text, old, changed, 1) }

func hpaOn(resource string) string {
	return hpa("metrics: [{type: Resource, resource: {" + resource + "}}]")
}
func wpaOn(resource string) string {
	return wpa("algorithm: average, metrics: [{type: Resource, resource: {" + resource + "}}]")
}

const predictive = `predictive: {mode: Apply, capacityPerReplica: "100", startup: 3m, overloadBudgetPercent: "0.1"}`

func TestSensibleManifestsAreClean(t *testing.T) {
	for _, text := range []string{
		wpa(band) + wpa(band), // as in the folders of two environments
		wpa(`scaleUpLimitFactor: 1, scaleDownLimitFactor: 5, tolerance: 0, algorithm: null, `+band) + policy(""),
		with(wpa("scaleUpLimitFactor: 2, "+band), "minReplicas: 2, maxReplicas: 20", "minReplicas: 200, maxReplicas: 400.0"),
		wpa("dryRun: yes, "+band) + hpa(""),
		wpa(band) + with(hpa(""), "name: web}", "name: web, namespace: other}"),
		wpa("algorithm: average, upscaleForbiddenWindowSeconds: 5, "+ddmBand) + ddm(with(late, "avg:aws.elb.latency", "sum:aws.elb.request_count")),
		wpa("algorithm: average, "+ddmBand) + ddm(traffic),
		wpa(ddmBand) + ddm(`query: "sum:web.queued.requests{env:prod}", maxAge: 5m`),
		wpa("algorithm: average, "+with(band, "50", "100")) + policy(predictive),
		wpa(band) + policy("predictive: {}"),
		hpa("") + policy(forHPA+"predictive: {}"),
		hpa(followsPolicy) + policy(forHPA+"pause: {scaleDown: true}"),
		wpa(`recommender: {url: "https://advice", settings: {any: thing}, highWatermark: 1}`),
		wpaOn("name: cpu, lowWatermark: 300m, highWatermark: 750m"),
		with(wpa(band), "kind: Deployment", "kind: Statefulset"),
		with(hpa(""), "kind: Deployment", "kind: deployment"),
		with(hpa(""), "apps/v1, kind: Deployment", "apps.kruise.io/v1beta1, kind: StatefulSet"),
		with(hpa(""), "apps/v1, kind: Deployment", "v1, kind: ReplicationController"),
		hpa("metrics: [{type: External, external: {metric: {name: s0-queue, selector: {matchExpressions: [{key: scaledobject.keda.sh/name, operator: In, values: [Q, R]}]}}, target: {type: Value, value: 5}}}]"),
		wpa(ddmBand) + ddm(`query: "avg:kubernetes.cpu.usage.total{a:b}/avg:kubernetes.cpu.requests{a:b}/10000000"`),
		wpa(with(with(band, "load", "kubernetes.cpu.usage.total"), "50, highWatermark: 100", "300M, highWatermark: 750M")),
		ddm(`query: "sum:a{env:prod and queue:b} by {queue}"`),
		with(wpa(band), "spec:", "status: {desiredReplicas: null, conditions: [{}]}, spec:"),
		hpaOn("name: cpu, target: {type: Utilization, averageUtilization: 75}"),
		hpaOn("name: cpu, target: {type: AverageValue, averageValue: 0.5}"),
		hpa(byValue) + ddm(`query: "avg:web.load{env:prod}.rollup(60)"`),
		hpa("metrics: [{type: External, external: {metric: {name: s0-queue, selector: {matchLabels: {scaledobject.keda.sh/name: Q}}}, target: {type: Value, value: 5}}}]"),
		object("autoscaling/v1", "HorizontalPodAutoscaler", onWeb+"targetCPUUtilizationPercentage: 60"),
		ddm(`query: "sum:a{env:prod}.as_count()/sum:b{env:prod}.as_count()"`),
		ddm(`query: "top(avg:a{env:prod} by {host}, 1, 'mean', 'desc')"`),
		capacity("nodeSelector: {}, minimumScalingStepSize: 5"),
		object("example.com/v1", "ScalingPolicy", "anything: 1") + object("datadoghq.com/v1alpha1", "DatadogMonitor", "query: x"),
	} {
		expect(t, text, checkText(text))
	}
}

func TestEachMistakeIsOneFinding(t *testing.T) {
	for text, want := range map[string]string{
		wpa(with(band, "50", "95")):                                       `Warning BandTooNarrow: …from 2 to 3 replicas…from 110 to 73.3333…"81.4" or less, or minReplicas to 4`,
		wpaOn("name: memory, highWatermark: 1Gi"):                         `Warning BandTooNarrow: …"834Mi" or less`,
		wpa("scaleUpLimitFactor: 2, " + band):                             `Warning LimitFactorAsMultiplier: …up to 99 replicas; write "100" for 100%`,
		wpa(`scaleUpLimitFactor: "1.5", ` + band):                         `Warning LimitFactorAsMultiplier: …write "50"`,
		wpa(`scaleDownLimitFactor: "0.2", ` + band):                       `Warning LimitFactorAsMultiplier: …write "20"`,
		wpa(ddmBand) + ddm(traffic):                                       "Warning MetricCannotMove: …algorithm: average",
		hpa(byValue) + ddm(traffic):                                       "Warning MetricCannotMove: …AverageValue",
		wpa(ddmBand) + ddm(late):                                          "Warning WindowShorterThanLag: …is 60…900s old…and downscaleForbiddenWindowSeconds to 900",
		hpa(byValue) + ddm(`query: "avg:a{b:c}.rollup(120)", maxAge: 6m`): "Warning WindowShorterThanLag: spec.behavior.scaleUp…every 15s…to 120",
		with(wpa(band), "maxReplicas: 20", "maxReplicas: 2"):              "Warning PinnedAtMax",
		wpa(""):                           "Warning NoMetrics",
		wpa("algorithm: avrage, " + band): `Warning MisspeltValue: …acts as "absolute"; write "average"`,
		wpa("convergeTowardsWatermark: high, " + band):                                 `Warning MisspeltValue: …write "highwatermark"`,
		wpaOn("name: CPU, lowWatermark: 1, highWatermark: 2"):                          `Warning MisspeltValue: …write "cpu"`,
		wpaOn("name: cpu, highWatermark: 80%"):                                         "Error RefusedByAPIServer: …without the percent sign",
		wpaOn(`name: cpu, highWatermark: "1e-999999999"`):                              "Error RefusedByAPIServer: …exponent under 100",
		with(wpa(band), "Deployment", "Deploymnet"):                                    "Error MisspeltValue: …write Deployment",
		with(wpa(band), "Deployment", "DaemonSet"):                                     "Error InvalidSpec: …no replica count",
		with(wpa(band), "PodAutoscaler", "PodAutoScaler"):                              "Error MisspeltValue: …write WatermarkPodAutoscaler",
		with(wpa(band), "v1alpha1", "v1"):                                              "Error UnservedAPIVersion: …write datadoghq.com/v1alpha1",
		with(wpa(band), "name: web", "name: Web_1"):                                    "Error RefusedByAPIServer: metadata.name",
		with(wpa(band), "minReplicas: 2", "minReplicas: 0"):                            "Error RefusedByAPIServer: spec.minReplicas: Invalid value: 0: should be greater than or equal to 1",
		with(wpa(band), "maxReplicas: 20", `maxReplicas: "20"`):                        "Error RefusedByAPIServer: …without quotes",
		with(wpa(band), "maxReplicas: 20", "maxReplicas: 4294967297"):                  "Error InvalidSpec: …at most 2147483647",
		wpa(with(band, "env: prod", "version: 1.4")):                                   "Error RefusedByAPIServer: …version is 1.4; quote it",
		wpa(with(band, "env: prod", "env: Prod")):                                      "Warning UpperCaseTag",
		wpa(with(band, "lowWatermark: 50", "lowWatermark: 50, highwatermark: 9")):      "Error UnknownField: …write highWatermark",
		wpa(with(band, "load", `"avg:load{*}"`)):                                       "Error InvalidMetric: …put a whole query in a DatadogMetric",
		wpa(with(band, "load", `"pubsub.googleapis.com|age"`)):                         "Warning NeedsServerFlag: …--delegate",
		wpa(with(ddmBand, "@web", "@a_b")):                                             "Error InvalidMetric: …DatadogMetric format",
		with(wpa(with(ddmBand, "@", "@b:")), "name: web}", "name: web, namespace: a}"): "Warning NeedsServerFlag: …--allow-cross-namespace-references",

		hpaOn("name: cpu, target: {type: AverageValue, averageValue: 80}"):                      "Warning PercentAsRawUnits: …80 cores",
		hpaOn("name: cpu, target: {type: Utilisation, averageUtilization: 80}"):                 "Error MisspeltValue: …write Utilization",
		hpaOn("name: cpu, target: {type: Utilization, averageUtilization: 0.8}"):                "Error RefusedByAPIServer: …whole number",
		hpaOn("name: cpu, target: {type: Utilization, averageUtilization: 8, averageValue: 1}"): "Error RefusedByAPIServer: …remove one",
		hpa(with(byValue, "External", "external")):                                              "Error MisspeltValue: …write External",
		hpa("behaviour: {}"):                       "Error UnknownField: …write behavior",
		with(hpa(""), "apiVersion: apps/v1, ", ""): "Error TargetWithoutAPIVersion",

		ddm(`query: "avg:a{b:c} by {host}"`):                    "Warning SeveralSeries: …add host:VALUE",
		ddm(`query: "avg:a{b:c}.rollup(avg, 300)", maxAge: 5m`): "Warning MaxAgeTooShort: …set it to 900s",
		ddm(`query: "avg:a{b:%%env_DD_API_KEY%%}"`):             "Error InvalidSpec: …holds a Datadog key",
		ddm(`query: "avg:a{b:%%tag_region%%}"`):                 "Error InvalidSpec: …not a known variable",
		ddm(`query: "avg:a{*}", maxAge: 10 minutes`):            "Error InvalidSpec: spec.maxAge",
		ddm(`query: "avg:a{*}", maxAge: 600`):                   "Error RefusedByAPIServer: …with its unit",

		with(wpa(band), "kind: Deployment", "kind: ReplicaSet") + policy(predictive):                   "Error PredictiveUnsupported: …algorithm: average",
		wpa("algorithm: average, "+band) + policy(with(predictive, `"100"`, `"1000"`)):                 "Error CapacityDoubted: …over 4 times the high watermark",
		wpa("algorithm: average, "+with(band, "100", "2k")) + policy(with(predictive, `"100"`, "20k")): "Error CapacityDoubted: …is 20k, over 4 times the high watermark, which is 2k",
		hpa("") + policy(forHPA):                                                                   "Error PolicyMetricMissing: …scalingpolicy@web",
		hpa("") + policy(forHPA+"predictive: {mode: Apply}"):                                       "Error PolicyMetricMissing",
		hpa("") + policy(forHPA+"predictive: {}, pause: {scaleDown: true}"):                        "Error PolicyMetricMissing",
		hpa(followsPolicy) + policy(forHPA+"predictive: {}"):                                       "Warning NoSafetyNet: …averageUtilization of 90",
		hpa(followsPolicy) + policy(forHPA+"pause: {scaleUp: true}"):                               "Error UnsupportedByHPA: …selectPolicy to Disabled",
		wpaOn("name: cpu, lowWatermark: 1, highWatermark: 2") + policy("scaleToZero: {after: 5m}"): "Error ScaleToZeroUnsupported",
		hpa("") + policy(""): "Warning InvalidPolicy: …set spec.autoscalerRef.kind",
		policy("") + with(policy("autoscalerRef: {name: web}"), "name: web", "name: b"):                                    "Error InvalidPolicy: …merge the two",
		policy(with(predictive, "Apply", "apply")):                                                                         `Error MisspeltValue: spec.predictive.mode: Unsupported value: "apply": supported values: "Advise", "Apply"`,
		policy(with(predictive, `"0.1"`, `"0.09"`)):                                                                        `Error RefusedByAPIServer: …must be a percentage`,
		policy("fallback: {after: 5m}"):                                                                                    "Error RefusedByAPIServer: spec.fallback.replicas: Required value",
		policy("scaleToZero: {after: 1d}"):                                                                                 `Error RefusedByAPIServer: spec.scaleToZero.after: Invalid value: "1d": must be a duration`,
		policy(`scaleInProtection: {query: "sum:a{b:c by {pod_name}"}`):                                                    "Error InvalidPolicy: spec.scaleInProtection.query",
		policy(`schedules: [{name: a, start: "0 0 30 2 *", duration: 1h, minReplicas: 1}]`):                                "Error InvalidPolicy: …never comes",
		policy(`schedules: [{name: a, start: "0 8 * * *", duration: 1h, minReplicas: 1, timeZone: Europe/Pari}]`):          "Error RefusedByAPIServer: …IANA",
		policy(`schedules: [{name: a, from: "2027-01-02T00:00:00Z", until: "2027-01-02T01:00:00+05:00", minReplicas: 1}]`): "Error RefusedByAPIServer: …until must be later",
		capacity("nodeSelector: {}, targetCapacity: 0"):                                                                    "Error RefusedByAPIServer: …from 1 to 100",
		capacity("nodeSelector: {}, minimumScalingStepSize: 5, maximumScalingStepSize: 2"):                                 "Error RefusedByAPIServer: …must not exceed",
		policy(`schedules: [` + strings.Repeat(`{name: a, start: "0 8 * * *", duration: 1h, minReplicas: 1},`, 2) + `]`):   "Error RefusedByAPIServer: spec.schedules[1]: Duplicate value",
		wpa("metrics: [" + strings.Repeat("{},", 100_000) + "]"):                                                           "Error InvalidSpec: …limit of 5000 values",
		capacity("nodeSelector: {pool: general}"):                                                                          "Error UnknownField",
		capacity(`nodeSelector: {matchLabels: {pool: "a b"}}`):                                                             "Error InvalidSpec: spec.nodeSelector",

		with(hpa(""), "Deployment", "Statefulset"):           "Error MisspeltValue: …write StatefulSet",
		with(hpa(""), "apps/v1", "extensions/v1beta1"):       "Error UnservedAPIVersion: spec.scaleTargetRef.apiVersion…write apps/v1",
		with(wpa(band), "apps/v1", "v1"):                     "Error UnservedAPIVersion: spec.scaleTargetRef.apiVersion…write apps/v1",
		with(hpa(""), "autoscaling/", "autoscaling.k8s.io/"): "Error UnservedAPIVersion: …write autoscaling/v2",
		with(policy(""), "tidemark", "advisor.tidemark"):     "Error UnservedAPIVersion: …write tidemark.dev/v1alpha1",

		wpa(with(band, "load", "kubernetes.cpu.usage.total")):                               "Warning PercentAsRawUnits: …100 nanocores, not 100%…750M",
		hpa(byValue) + ddm(`query: "max:kubernetes.memory.rss{a:b}"`):                       "Warning PercentAsRawUnits: …5 bytes, not 5%",
		wpaOn("name: memory, lowWatermark: 128, highWatermark: 512"):                        "Warning PercentAsRawUnits: …512 bytes; write…512Mi",
		wpaOn("name: memory, lowWatermark: 128m, highWatermark: 512m"):                      "Warning PercentAsRawUnits: …0.512 bytes; write",
		hpaOn("name: cpu, target: {type: AverageValue, averageValue: 500}"):                 "Warning PercentAsRawUnits: …500 cores; write…750m",
		hpa(with(byValue, "5", "2G")) + ddm(`query: "sum:kubernetes.cpu.usage.total{a:b}"`): "Warning MetricCannotMove: …what all pods use",

		ddm(`query: "sum:a{resource_name:get_/cart}.as_count()"`):                                     "Warning CountWithoutRollup",
		ddm(`query: "sum:a{b:c}.as_count()/60"`):                                                      "Warning CountWithoutRollup",
		ddm(`query: "sum:a{b:c}.as_count().rollup(sum)"`):                                             "Warning CountWithoutRollup",
		with(hpa(with(byValue, "@", "@a:")), "name: web}", "name: web, namespace: a}") + ddm(traffic): "Warning MetricCannotMove",
	} {
		expect(t, text, checkText(text), want)
	}
}

func TestAnHPAAndAWPAOnOneTarget(t *testing.T) {
	expect(t, "", checkText(wpa(band)+hpa("")), "2 Error SharedTarget: …target of HPA web;", "4 Error SharedTarget: …target of WPA web;")
}

func TestADatadogPodAutoscalerIsARivalUnlessItIsPassive(t *testing.T) {
	beside := func(policy string) string {
		return wpa(band) + object("datadoghq.com/v1alpha2", "DatadogPodAutoscaler", "targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, "+policy)
	}
	for _, policy := range []string{"", "applyPolicy: {mode: Apply, scaleDown: {strategy: Disabled}}", "policy: {applyMode: Manual}"} {
		expect(t, policy, checkText(beside(policy)), "2 Error SharedTarget: …target of DatadogPodAutoscaler web;")
	}
	for _, policy := range []string{
		"applyPolicy: {mode: Preview}", "applyPolicy: {scaleUp: {strategy: Disabled}, scaleDown: {strategy: Disabled}}",
		"policy: {applyMode: None}", "policy: {upscale: {strategy: Disabled}, downscale: {strategy: Disabled}}",
	} {
		expect(t, policy, checkText(beside(policy)))
	}
}

func FuzzCheck(f *testing.F) {
	for _, seed := range []string{
		wpa(ddmBand) + ddm(late) + policy(predictive), hpa(byValue + ", behavior: {scaleUp: {policies: [{type: Pods, value: 1, periodSeconds: 1}]}}"),
		wpa("metrics: [null, {type: External}]"), policy("schedules: [null, 1], pause: []"), capacity("nodeSelector: {matchExpressions: [{key: a, operator: In}]}"),
		with(wpa(band), "{name: web}", "[]"), with(hpa(byValue), "v2", "v2beta1"),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, finding := range checkText(text).Findings {
			if strings.Contains(finding.Message, "%!") && !strings.Contains(text, "%") || finding.Code == "" {
				t.Errorf("malformed: %+v", finding)
			}
		}
	})
}
