apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {name: web, namespace: default}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 1
  maxReplicas: 5
  metrics:
  - type: External
    external:
      metricName: web.load
      metricSelector: {matchLabels: {app: web}}
      lowWatermark: "50"
      highWatermark: "100"
  - type: External
    external:
      metricName: queue_length
      metricSelector: {matchLabels: {app: web}}
      lowWatermark: "50"
      highWatermark: "100"
---
apiVersion: tidemark.dev/v1alpha1
kind: ScalingPolicy
metadata: {name: web, namespace: default}
spec:
  pause: {scaleDown: true}
