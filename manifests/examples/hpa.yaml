# Keeps each pod near 100 requests a second. Tidemark asks Datadog for
#   avg:nginx.net.request_per_s{kube_deployment:web}.rollup(30)
# which is the mean over the pods, so the target is a Value.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: web
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: web
  minReplicas: 2
  maxReplicas: 20
  metrics:
  - type: External
    external:
      metric:
        name: nginx.net.request_per_s
        selector:
          matchLabels:
            kube_deployment: web
      target:
        type: Value
        value: "100"
