apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {namespace: bank, name: ledger, labels: {team: front}}
spec: {maxReplicas: 5, dryRun: false}
---
# Its tolerance passes the CRD's schema, and fits no Go type.
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {namespace: shop, name: queue}
spec: {maxReplicas: 5, dryRun: true, tolerance: "1e1.5"}
---
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {namespace: shop, name: web, labels: {team: front}}
spec: {maxReplicas: 5}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1alpha1.advisor.tidemark.dev}
spec:
  service: {namespace: autoscaling, name: tidemark}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: damaged, name: tidemark-freeze}
data: {version: "1", until: tomorrow}
