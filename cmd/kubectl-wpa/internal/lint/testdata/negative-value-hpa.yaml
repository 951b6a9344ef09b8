# Datadog answers -0.3 for this difference. Right: the HPA must not scale up, and explain must agree with it.
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {name: backlog}
spec:
  query: sum:parcels.accepted{env:prod} - sum:parcels.sorted{env:prod}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: sorter}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: sorter}
  minReplicas: 1
  maxReplicas: 12
  metrics:
  - type: External
    external: {metric: {name: datadogmetric@backlog}, target: {type: AverageValue, averageValue: "25"}}
