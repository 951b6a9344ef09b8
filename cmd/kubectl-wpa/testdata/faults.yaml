apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1alpha1.advisor.tidemark.dev, annotations: {meta.helm.sh/release-name: dd, meta.helm.sh/release-namespace: datadog}}
spec: {service: {namespace: autoscaling, name: tidemark}, insecureSkipTLSVerify: true}
status: {conditions: [{type: Available, status: "False", reason: FailedDiscoveryCheck, message: no response}]}
---
apiVersion: v1
kind: Event
metadata: {namespace: default, name: overwritten}
reason: CABundleOverwritten
involvedObject: {name: v1alpha1.advisor.tidemark.dev}
lastTimestamp: "2027-03-01T08:58:00Z"
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: datadog, name: wpa}
spec: {replicas: 1, template: {spec: {containers: [{image: "datadog/watermarkpodautoscaler:v1"}]}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: keda, name: keda-operator}
spec: {replicas: 1, template: {spec: {containers: [{image: "kedacore/keda:2"}]}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: keda, name: keda-metrics}
spec: {replicas: 1, template: {spec: {containers: [{image: "kedacore/keda-metrics-apiserver:2"}]}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {namespace: shop, name: keda-hpa-jobs}
spec:
  metrics:
  - {external: {metric: {name: s0-cron, selector: {matchLabels: {scaledobject.keda.sh/name: jobs}}}}}
---
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {namespace: shop, name: web}
spec: {scaleTargetRef: {kind: Deployment}, metrics: [{external: {metricName: "DatadogMetric@bank:load"}}, {external: {metricName: "datadogmetric@shop:load"}}]}
---
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {namespace: shop, name: fleet}
spec: {scaleTargetRef: {apiVersion: example.com/v2, kind: Fleet}}
---
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {namespace: bank, name: fleet}
spec: {scaleTargetRef: {kind: Fleet}}
---
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {namespace: shop, name: agents}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: DaemonSet}}
---
apiVersion: advisor.tidemark.dev/v1alpha1
kind: Recommendation
metadata: {namespace: shop, name: web}
metrics: [{name: load, value: "84", query: "avg:load{*}", errorReason: BadKeys, error: Datadog refuses the keys (403)}]
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {namespace: shop, name: load, managedFields: [{manager: tidemark, subresource: status, time: "2027-03-01T08:59:50Z"}]}
status:
  conditions:
  - {type: Valid, status: "False", reason: NoQuota}
  - {type: Error, status: "True", message: no quota is left}
