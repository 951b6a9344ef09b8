# Datadog answers -1, an exporter's mark for "unknown". Right: hold, as for an untrusted 0.
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {name: reader}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: reader}
  maxReplicas: 12
  algorithm: average
  downscaleForbiddenWindowSeconds: 10
  metrics:
  - type: External
    external: {metricName: stream.reader.lag, metricSelector: {matchLabels: {topic: parcels}}, lowWatermark: "200", highWatermark: "500"}
