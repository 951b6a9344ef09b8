# A WPA that scales once, and whose policy has a forecast and a schedule.
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {name: jobs}
spec: {query: "sum:jobs.load{app:jobs}", maxAge: 10m}
---
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {name: jobs}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: jobs}
  minReplicas: 1
  maxReplicas: 20
  algorithm: average
  scaleUpLimitFactor: "1000"
  upscaleForbiddenWindowSeconds: 1
  downscaleForbiddenWindowSeconds: 3600
  metrics:
  - type: External
    external:
      metricName: datadogmetric@shop:jobs
      metricSelector: {matchLabels: {app: jobs}}
      lowWatermark: "50"
      highWatermark: "100"
---
apiVersion: tidemark.dev/v1alpha1
kind: ScalingPolicy
metadata: {name: jobs}
spec:
  predictive: {mode: Advise, capacityPerReplica: "100", startup: 3m}
  schedules:
  - {name: sale, from: "2020-01-01T00:00:00Z", until: "2120-01-01T00:00:00Z", maxReplicas: 15}
