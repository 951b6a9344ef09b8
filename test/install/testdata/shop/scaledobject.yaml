# The HPA that KEDA makes for a ScaledObject in proxy mode.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: keda-hpa-queue}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: keda-hpa-queue}
  maxReplicas: 5
  metrics:
  - type: External
    external:
      metric: {name: "datadogmetric@shop:load", selector: {matchLabels: {scaledobject.keda.sh/name: queue}}}
      target: {type: AverageValue, averageValue: "100"}
