# CloudWatch metrics reach Datadog 10 minutes late or more, so the default maxAge of 2m never serves. Right: a lint warning.
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {name: outbox}
spec:
  query: 'max:aws.sqs.approximate_number_of_messages_visible{queuename:outbox}'
