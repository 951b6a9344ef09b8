# type says AverageValue but the field is value, so Kubernetes treats it as Value. With 36 calls the author wants 3 replicas. Right: a finding "write averageValue".
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: gateway}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: gateway}
  maxReplicas: 12
  metrics:
  - type: External
    external:
      metric: {name: gateway.calls, selector: {matchLabels: {env: prod}}}
      target: {type: AverageValue, value: "12"}
