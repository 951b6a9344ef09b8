# maxReplicas is quoted. Right: lint's plain words.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: kiosk}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: kiosk}
  maxReplicas: "6"
