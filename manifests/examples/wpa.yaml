# Keeps each pod of the Deployment "web" between 50 and 100 requests a second.
# A plain name is queried with avg:, so this one must be a single series of total demand.
# To add up a series for each pod, use a DatadogMetric with a sum: query.
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata:
  name: web
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 20
  algorithm: average # the metric is a total, so divide it by the ready pods
  tolerance: "0.05"
  metrics:
  - type: External
    external:
      metricName: web.requests_per_second
      metricSelector:
        matchLabels: {env: prod}
      lowWatermark: "50"
      highWatermark: "100"
