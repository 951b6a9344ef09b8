# The target's kind has a stray full stop. Right: convert says so, as lint does.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: kiosk}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment., name: kiosk}
  maxReplicas: 6
  metrics:
  - type: External
    external: {metric: {name: kiosk.hits, selector: {matchLabels: {env: prod}}}, target: {type: AverageValue, averageValue: "40"}}
