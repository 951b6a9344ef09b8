# One replica for every 50 waiting messages, from a query of your own.
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata:
  name: mail-backlog
spec:
  query: max:aws.sqs.approximate_number_of_messages_visible{queuename:mail}.rollup(max, 60)
  # AWS metrics reach Datadog up to 25 minutes late.
  maxAge: 30m
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: mailer
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: mailer
  minReplicas: 1
  maxReplicas: 30
  metrics:
  - type: External
    external:
      metric:
        name: datadogmetric@mail-backlog
      target:
        type: AverageValue
        averageValue: "50"
