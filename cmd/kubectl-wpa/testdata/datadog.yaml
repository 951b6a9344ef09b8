apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: watermarkpodautoscalers.datadoghq.com, annotations: {meta.helm.sh/release-name: dd, meta.helm.sh/release-namespace: datadog}}
spec: {versions: [{name: v1alpha1, served: true, subresources: {status: {}}}]}
status: {conditions: [{type: Established, status: "True"}]}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: datadogmetrics.datadoghq.com}
spec: {versions: [{name: v1alpha1, served: true, subresources: {}}]}
status: {conditions: [{type: Established, status: "True"}]}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.external.metrics.k8s.io}
spec: {service: {namespace: datadog, name: cluster-agent}}
status: {conditions: [{type: Available, status: "True"}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: datadog, name: wpa}
spec: {replicas: 1, template: {spec: {containers: [{image: "datadog/watermarkpodautoscaler:v1"}]}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: datadog, name: stopped}
spec: {replicas: 0, template: {spec: {containers: [{image: "datadog/watermarkpodautoscaler:v1"}]}}}
---
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {namespace: shop, name: web, managedFields: [{manager: wpa-controller, subresource: status, time: "2027-03-01T08:59:50Z"}]}
spec: {scaleTargetRef: {kind: Deployment}, metrics: [{external: {metricName: "DatadogMetric@bank:load"}}, {external: {metricName: "datadogmetric@shop:load"}}]}
---
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {namespace: shop, name: quiet, managedFields: [{manager: wpa-controller, subresource: status, time: "2027-03-01T08:00:00Z"}]}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {namespace: shop, name: jobs}
spec:
  metrics:
  - {external: {metric: {name: "datadogmetric@own"}}}
  - {external: {metric: {name: "datadogmetric@a:x"}}}
  - {external: {metric: {name: "datadogmetric@b:x"}}}
  - {external: {metric: {name: "datadogmetric@c:x"}}}
  - {external: {metric: {name: "datadogmetric@d:x"}}}
  - {external: {metric: {name: "datadogmetric@e:x"}}}
