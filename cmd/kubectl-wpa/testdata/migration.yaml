# A trial of Tidemark beside Datadog's two releases.
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1alpha1.advisor.tidemark.dev}
spec: {group: advisor.tidemark.dev, version: v1alpha1, service: {namespace: autoscaling, name: tidemark, port: 8443}, caBundle: b3Vycw==}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: tidemark, uid: role}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: tidemark-registration}
---
apiVersion: v1
kind: Service
metadata: {namespace: autoscaling, name: tidemark}
spec: {selector: {app: tide}}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1beta1.external.metrics.k8s.io
  resourceVersion: "7"
  labels: {app.kubernetes.io/managed-by: Helm}
  annotations: {meta.helm.sh/release-name: dd, meta.helm.sh/release-namespace: datadog, cert-manager.io/inject-ca-from: datadog/agent}
spec: {group: external.metrics.k8s.io, version: v1beta1, service: {namespace: datadog, name: agent, port: 8443}, insecureSkipTLSVerify: true}
---
apiVersion: v1
kind: Service
metadata: {namespace: datadog, name: agent}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {namespace: datadog, name: agent, labels: {kubernetes.io/service-name: agent}}
endpoints: [{addresses: [192.0.2.1]}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: datadog
  name: dd-cluster-agent
  annotations: {meta.helm.sh/release-name: dd, meta.helm.sh/release-namespace: datadog}
spec:
  replicas: 1
  template: {spec: {containers: [{image: "datadog/cluster-agent:7", env: [{name: DD_EXTERNAL_METRICS_PROVIDER_ENABLED, value: "true"}]}]}}
status: {readyReplicas: 1}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: datadogmetrics.datadoghq.com
  annotations: {meta.helm.sh/release-name: dd, meta.helm.sh/release-namespace: datadog}
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {namespace: shop, name: load, uid: metric, resourceVersion: "3"}
spec: {query: "avg:load{*}"}
status: {currentValue: "75"}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {namespace: shop, name: web}
spec:
  metrics:
  - {type: External, external: {metric: {name: "datadogmetric@shop:load"}}}
  - {type: External, external: {metric: {name: queue}}}
