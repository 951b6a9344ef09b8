package lint_test

import (
	"slices"
	"testing"
)

var byAverage = with(byValue, "type: Value, value", "type: AverageValue, averageValue")

func asking(query string) string { return ddm(`query: "` + query + `", maxAge: 4m`) }

// codesFor has millions for a target, which suits CPU and memory too.
func codesFor(autoscaler, query string) (codes []string) {
	for _, f := range checkText(with(with(autoscaler, "alue: 5}", "alue: 5M}"), "50, highWatermark: 100", "50M, highWatermark: 100M") + asking(query)).Findings {
		codes = append(codes, f.Code)
	}
	return codes
}

func TestATargetMustSuitWhatTheQueryMeasures(t *testing.T) {
	const mean, total, unknown = "mean", "total", "unknown"
	for meaning, queries := range map[string][]string{
		mean: {
			"avg:kubernetes.memory.working_set{service:web}", "kubernetes.cpu.usage.total{service:web}", "max:web.sessions{kube_deployment:web}",
			"default_zero(avg:nginx.net.request_per_s{env:prod}) * 60", "p95:trace.http.request{service:web}", "avg:web.request.duration{env:prod}",
			"sum:web.calls{env:prod}.as_rate() / sum:kubernetes_state.deployment.replicas_available{kube_deployment:web}",
			"100 * (sum:kubernetes.memory.usage{service:web} / sum:kubernetes.memory.limits{service:web})", "avg:jvm.thread_count{service:web}", "avg:puma.backlog{service:web}",
			"avg:kubernetes.cpu.usage.total{service:web} * 1e-9", "avg:kubernetes.memory.usage{service:web} / (1024 * 1024)", "avg:web.cpu.utilization{env:prod}", "avg:web.calls_per_pod{env:prod}",
			"max:web.responseTime{env:prod}", "sum:web.calls{env:prod}.as_rate() / count_nonzero(sum:web.calls{env:prod} by {pod_name})",
		},
		total: {
			"sum:kubernetes.cpu.usage.total{service:web} / 1000", "default_zero(sum:trace.web.hits{service:web}.as_rate())", "avg:rabbitmq.queue.messages_ready{queue:a}",
			"max:kafka.consumer_lag{topic:a}", "avg:redis.key.length{key:jobs}", "sum:sidekiq.queue.size{queue:a} + sum:sidekiq.queue.size{queue:b}", "max:shop.jobs.pending{env:prod}",
			"sum:mail.size{queue_name:a}", "avg:sidekiq.enqueued{env:prod}", "sum:nats.consumer.num_pending{env:prod}",
			"sum:sqs.messages_visible{a:b} + sum:sqs.messages_not_visible{a:b}", "sum:artemis.queue.message_count{a:b}", "sum:amazonmq.message_ready_count{a:b}", "max:pubsub.num_outstanding_messages{a:b}",
			"sum:stream.reader.lag{topic:a}", "sum:shop.queued_jobs{a:b}", "sum:Shop.queueLength{a:b}", "sum:bullmq.waiting{a:b}", "sum:delayed_job.pending{a:b}", "sum:shop.queue.items{a:b}",
			"clamp_max(moving_rollup(sum:shop.queue.size{a:b}, 300, 'max'), 900)", "sum:trace.web.hits{service:barcode-status}.as_rate()", "per_second(sum:web.requests{a:b})",
		},
		unknown: {
			"avg:web.load{env:prod}", "avg:kubernetes.cpu.usage.total{kube_deployment:other}", "avg:web.queue.size{kube_deployment:web}", "avg:kubernetes_state.deployment.replicas{kube_deployment:web}",
			"avg:kubernetes.cpu.usage.total{service:web} * sum:kubernetes.pods.running{service:web}", "max:queue.oldest_message.age{queue:a}", "avg:executor.queue.size{env:prod}",
			"sum:queue.size{queue:a} / sum:jobs.done{queue:a}.as_rate()", "sum:trace.web.hits{http.status_code:503}.as_rate()", "derivative(sum:queue.size{queue:a})",
			"sum:jobs.failed.count{queue:a}", "sum:mail.messages{queue:a}.as_rate()",
			"sum:kubernetes.cpu.usage.total{service:web} / avg:kubernetes.cpu.requests{service:web}", "avg:system.proc.queue_length{a:b}", "avg:ebs.volume_queue_length{a:b}",
			"avg:elb.surge_queue_length{a:b}", "avg:shop.jobs.ready_workers{a:b}", "avg:queue.message_size{a:b}", "sum:queue.messages.sent.count{a:b}", "sum:web.requests{state:active}",
			"per_second(sum:shop.queue.size{a:b})", "avg:db.replication.lag{a:b}", "sum:kafka.log.size{topic:a}", "sum:web.cpu.percent{a:b}",
		},
	} {
		for _, query := range queries {
			for autoscaler, want := range map[string]map[string][]string{
				hpa(byAverage): {mean: {"AveragedTwice"}}, wpa("tolerateZero: true, algorithm: average, " + ddmBand): {mean: {"AveragedTwice"}},
				hpa(byValue): {total: {"MetricCannotMove"}}, wpa("tolerateZero: true, " + ddmBand): {total: {"MetricCannotMove"}},
			} {
				if got := codesFor(autoscaler, query); !slices.Equal(got, want[meaning]) {
					t.Errorf("%s with %s: got %q, want %q", autoscaler, query, got, want[meaning])
				}
			}
		}
	}
}

func TestATargetsTypeAndFieldMustAgree(t *testing.T) {
	const object = "metrics: [{type: Object, object: {describedObject: {kind: Service, name: web}, metric: {name: hits}, target: {type: AverageValue, value: 5}}}]"
	for text, want := range map[string]string{
		hpa(with(byValue, "value: 5", "averageValue: 5")):                        "Warning TargetTypeMismatch: …acts as a target of type AverageValue; write value in place of averageValue",
		hpa(with(byValue, "type: Value", "type: Utilization")):                   "Warning TargetTypeMismatch: …type Value; set the type to Value",
		hpaOn("name: cpu, target: {type: AverageValue, averageUtilization: 80}"): "Warning TargetTypeMismatch: …or set the type to Utilization",
		hpaOn("name: memory, target: {type: Utilization, averageValue: 1Gi}"):    "Warning TargetTypeMismatch: …write averageUtilization",
		hpa(object): "Error TargetTypeMismatch: …write averageValue",
		hpa(with(object, "AverageValue, value", "Value, averageValue")): "Error TargetTypeMismatch: …write value",
	} {
		expect(t, text, checkText(text), want)
	}
}

func TestACloudMetricNeedsTimeToArrive(t *testing.T) {
	for text, want := range map[string][]string{
		ddm(`query: "sum:gcp.pubsub.topic.send_request_count{a:b}", maxAge: 5m`):    {"MaxAgeTooShort: …Google Cloud…7 minutes…maxAge to 15m"},
		ddm(`query: "avg:a{b:c} / default_zero(avg:azure.vm.percentage_cpu{a:b})"`): {"MaxAgeTooShort: …Azure…maxAge to 10m"},
		ddm(`query: "avg:aws.elb.latency{a:b}", maxAge: 20m, timeWindow: 5m`):       {"MaxAgeTooShort: …timeWindow to 30m"},
		wpa("algorithm: average, " + with(band, "load", "aws.elb.request_count")):   {"MaxAgeTooShort: …use a DatadogMetric with maxAge: 30m"},
		ddm(`query: "max:aws.sqs.sent{a:b}.rollup(max, 300)"`):                      {"MaxAgeTooShort: …buckets of 300s…maxAge is 900s…maxAge to 30m"},
		ddm(`query: "max:azure.bus.sent{a:b}.rollup(max, 600)", maxAge: 10m`):       {"MaxAgeTooShort: …maxAge to 34m"},
		ddm(`query: "avg:azure.vm.percentage_cpu{a:b}", maxAge: 10m`):               nil,
		ddm(`query: "timeshift(avg:aws.elb.latency{a:b}, -900)"`):                   nil,
		ddm(`query: "avg:aws.lambda.enhanced.duration{a:b} + avg:awsome.load{*}"`):  nil,
	} {
		expect(t, text, checkText(text), want...)
	}
}

func TestQueriesThatAreDoubtedButSent(t *testing.T) {
	for text, want := range map[string]string{
		asking("avg:a{}"):                                                 "Warning PastedQuery: …a gap in",
		asking("avg:a{env:prod,}"):                                        "Warning PastedQuery: …a gap in",
		asking("avg:a{env=prod}"):                                         "Warning PastedQuery: …write TAG:VALUE",
		asking("avg:a{env IN (Prod, b)}"):                                 "Warning UpperCaseTag",
		wpa(with(band, "load", "web-load")):                               "Warning ImpossibleMetricName: …write web_load",
		policy(`scaleInProtection: {query: "sum:a{$env} by {pod_name}"}`): "Error InvalidPolicy: …$env",
		policy(`scaleInProtection: {query: "sum:a{env:} by {pod_name}"}`): "Warning PastedQuery",
	} {
		expect(t, text, checkText(text), want)
	}
}
