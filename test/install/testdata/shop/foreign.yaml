apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: foreign}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: foreign}
  maxReplicas: 5
  metrics:
  - type: External
    external:
      metric: {name: "datadogmetric@default:load"}
      target: {type: AverageValue, averageValue: "100"}
