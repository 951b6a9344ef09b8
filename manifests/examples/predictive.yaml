# Scales the Deployment "api" so that at most 1% of minutes are overloaded.
# A plain name is queried with avg:, so this one must be a single series of total demand.
# To add up a series for each pod, use a DatadogMetric with a sum: query.
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata:
  name: api
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}
  minReplicas: 2
  maxReplicas: 100
  algorithm: average # so that the metric is total demand
  # The forecast paces itself, so the WPA's own limits are opened. They bind the watermarks too.
  upscaleForbiddenWindowSeconds: 60
  downscaleForbiddenWindowSeconds: 60
  scaleUpLimitFactor: "1000"
  scaleDownLimitFactor: "99"
  metrics:
  - type: External
    external:
      metricName: api.requests_per_second
      metricSelector:
        matchLabels: {env: prod}
      # These decide whenever the forecast is not in force.
      lowWatermark: "50"
      highWatermark: "80"
---
apiVersion: tidemark.dev/v1alpha1
kind: ScalingPolicy
metadata:
  name: api
spec:
  predictive:
    mode: Apply # Advise only shows the forecast
    # These are optional. Capacity and start-up are otherwise measured.
    capacityPerReplica: "100"
    overloadBudgetPercent: "1"
    startup: 3m
