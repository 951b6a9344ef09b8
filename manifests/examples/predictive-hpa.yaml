# Has the HPA "checkout" follow a forecast of its Deployment's CPU, with no number stated.
apiVersion: tidemark.dev/v1alpha1
kind: ScalingPolicy
metadata:
  name: checkout
spec:
  autoscalerRef: {kind: HorizontalPodAutoscaler, name: checkout}
  predictive: {mode: Apply} # Advise only shows the forecast
  schedules:
  - {name: sale, from: "2027-11-26T00:00:00Z", until: "2027-11-30T00:00:00Z", minReplicas: 40}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: checkout
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: checkout}
  minReplicas: 2
  maxReplicas: 100
  metrics:
  # The safety net. A lower target would ask for more than the forecast, and decide in its place.
  - type: Resource
    resource: {name: cpu, target: {type: Utilization, averageUtilization: 90}}
  - type: External
    external: {metric: {name: scalingpolicy@checkout}, target: {type: AverageValue, averageValue: "1"}}
