apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1alpha1.advisor.tidemark.dev}
spec: {service: {namespace: autoscaling, name: tidemark}}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.external.metrics.k8s.io}
spec: {service: {namespace: datadog, name: cluster-agent}}
---
# Just scaled. One name occurs twice, and its second value is cut to thousandths.
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {namespace: bank, name: ledger, managedFields: [{manager: wpa-controller, subresource: status, time: "2027-03-01T08:59:50Z"}]}
spec: {tolerance: "1e1.5"}
status:
  currentReplicas: 3
  desiredReplicas: 4
  currentMetrics:
  - {external: {metricName: load, currentValue: "80"}}
  - {external: {metricName: load, currentValue: "2m"}}
  - {resource: {name: cpu, currentAverageValue: 500m}}
---
apiVersion: advisor.tidemark.dev/v1alpha1
kind: Recommendation
metadata: {namespace: bank, name: ledger}
replicas: {current: 4, recommended: 4}
metrics: [{name: load, value: "84", query: "avg:load{a}"}, {name: load, value: 2900u, query: "avg:load{b}"}, {name: cpu, value: 500m}]
steps: [{reason: WithinBand, message: all metrics are between their watermarks}]
---
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {namespace: shop, name: web}
status: {currentReplicas: 4, desiredReplicas: 4, currentMetrics: [{external: {metricName: latency, currentValue: "90"}}]}
---
apiVersion: advisor.tidemark.dev/v1alpha1
kind: Recommendation
metadata: {namespace: shop, name: web}
replicas: {current: 4, recommended: 6}
metrics: [{name: latency, value: "225", query: "avg:latency{*}"}]
steps:
- {reason: AboveHighWatermark, message: latency is high}
- {reason: ScaleUpLimit, message: scaleUpLimitFactor allows 50% at a time}
- {reason: DryRun, message: not applied}
---
# The value is left from before the failure.
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {namespace: shop, name: blind}
status:
  currentReplicas: 2
  desiredReplicas: 2
  currentMetrics: [{external: {metricName: lag, currentValue: "5"}}]
  conditions: [{type: ScalingActive, status: "False", reason: FailedGetExternalMetric}]
---
apiVersion: advisor.tidemark.dev/v1alpha1
kind: Recommendation
metadata: {namespace: shop, name: blind}
replicas: {current: 2, recommended: 2}
metrics: [{name: lag, value: "5"}, {name: depth, error: no data}, {name: new}]
---
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {namespace: shop, name: refused}
status: {currentReplicas: 2, desiredReplicas: 2, currentMetrics: [{external: {metricName: lag, currentValue: "5"}}]}
---
apiVersion: advisor.tidemark.dev/v1alpha1
kind: Recommendation
metadata: {namespace: shop, name: refused}
steps: [{reason: FailedSpecCheck, message: maxReplicas is under minReplicas}]
---
# Both show 0 replicas, and neither has decided.
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {namespace: shop, name: invalid}
status: {conditions: [{type: AbleToScale, status: "False", reason: FailedSpecCheck}]}
---
apiVersion: advisor.tidemark.dev/v1alpha1
kind: Recommendation
metadata: {namespace: shop, name: invalid}
steps: [{reason: FailedSpecCheck, message: it has no target}]
---
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {namespace: shop, name: resized}
status: {currentReplicas: 2, desiredReplicas: 2}
---
apiVersion: advisor.tidemark.dev/v1alpha1
kind: Recommendation
metadata: {namespace: shop, name: resized}
replicas: {current: 9, recommended: 9}
---
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {namespace: shop, name: moved, managedFields: [{manager: tidemark, subresource: status, time: "2027-03-01T08:59:50Z"}]}
status: {currentReplicas: 2, desiredReplicas: 2}
---
apiVersion: advisor.tidemark.dev/v1alpha1
kind: Recommendation
metadata: {namespace: shop, name: moved}
replicas: {current: 2, recommended: 2}
---
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {namespace: shop, name: new}
---
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {namespace: shop, name: unwatched}
status: {currentReplicas: 2, desiredReplicas: 2}
---
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {namespace: shop, name: garbled}
status: {currentMetrics: [{external: {metricName: lag, currentValue: "1e1.5"}}]}
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {namespace: shop, name: close}
spec: {maxAge: 10 minutes}
status: {currentValue: "100", conditions: [{type: Valid, status: "True", lastUpdateTime: "2027-03-01T08:59:40Z"}]}
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {namespace: shop, name: apart}
status: {currentValue: "100", conditions: [{type: Valid, status: "True", lastUpdateTime: "2027-03-01T08:59:40Z"}]}
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {namespace: shop, name: tiny}
status: {currentValue: "0.0001", conditions: [{type: Valid, status: "True", lastUpdateTime: "2027-03-01T08:59:40Z"}]}
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {namespace: shop, name: invalid}
status: {currentValue: "7", conditions: [{type: Valid, status: "False", lastUpdateTime: "2027-03-01T08:59:40Z"}]}
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {namespace: shop, name: refused}
status: {currentValue: "5", conditions: [{type: Valid, status: "True", lastUpdateTime: "2027-03-01T08:59:40Z"}]}
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {namespace: shop, name: broken}
status: {currentValue: "0", conditions: [{type: Valid, status: "False", lastUpdateTime: "2027-03-01T08:59:40Z"}]}
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {namespace: shop, name: rationed}
status: {currentValue: "5", conditions: [{type: Valid, status: "True", lastUpdateTime: "2027-03-01T08:59:40Z"}]}
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {namespace: shop, name: abandoned}
status: {currentValue: "5", conditions: [{type: Valid, status: "True", lastUpdateTime: "2027-03-01T06:00:00Z"}]}
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {namespace: shop, name: garbled}
status: {currentValue: "NaN", conditions: [{type: Valid, status: "True", lastUpdateTime: "2027-03-01T08:59:40Z"}]}
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {namespace: shop, name: moved, managedFields: [{manager: tidemark, subresource: status, time: "2027-03-01T08:59:50Z"}]}
status: {currentValue: "5", conditions: [{type: Valid, status: "True", lastUpdateTime: "2027-03-01T08:59:40Z"}]}
---
# This and the next are left out.
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {namespace: shop, name: dcaautogen-1}
spec: {externalMetricName: jobs.age}
status: {currentValue: "5", conditions: [{type: Valid, status: "True", lastUpdateTime: "2027-03-01T08:59:40Z"}]}
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {namespace: shop, name: idle}
status: {conditions: [{type: Active, status: "False"}]}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {namespace: shop, name: jobs}
spec:
  metrics:
  - {external: {metric: {name: jobs.waiting, selector: {matchLabels: {queue: mail}}}}}
  - {external: {metric: {name: jobs.failed}}}
  - {external: {metric: {name: jobs.age}}}
  - {external: {metric: {name: s0-cron, selector: {matchLabels: {scaledobject.keda.sh/name: jobs}}}}}
status:
  currentReplicas: 4
  currentMetrics:
  - {external: {metric: {name: jobs.waiting}, current: {averageValue: "100"}}}
  - {type: ""}
  - {external: {metric: {name: jobs.age}, current: {value: "30"}}}
