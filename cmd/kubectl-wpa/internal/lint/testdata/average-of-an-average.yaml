# The query is already a mean per pod (0.91 cores, 3 pods), and AverageValue divides it by the pods again. Right: a warning to use Value or sum:.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: render}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: render}
  minReplicas: 2
  maxReplicas: 12
  metrics:
  - type: External
    external:
      metric: {name: kubernetes.cpu.usage.total, selector: {matchLabels: {kube_deployment: render}}}
      target: {type: AverageValue, averageValue: 600M}
