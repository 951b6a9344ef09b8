# A Value target on a queue that stays at 23 compounds from 1 replica to the maximum. Right: MetricCannotMove, "use AverageValue", as a WPA gets live.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: mailer}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: mailer}
  maxReplicas: 9
  metrics:
  - type: External
    external:
      metric: {name: rabbitmq.queue.messages, selector: {matchLabels: {rabbitmq_queue: outbox}}}
      target: {type: Value, value: "15"}
