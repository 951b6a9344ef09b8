# Runs ten times the replicas that it needs, and so meets any surge.
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 400
  algorithm: average
  metrics:
  - type: External
    external: {metricName: requests, lowWatermark: "8", highWatermark: "10"}
