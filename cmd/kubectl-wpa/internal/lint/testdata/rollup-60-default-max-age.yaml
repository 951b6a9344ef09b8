# rollup(60) with default settings, on data that arrives 20 s late. Right: served without gaps, or MaxAgeTooShort from lint.
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata:
  name: lag20
  annotations: {external-metrics.datadoghq.com/always-active: "true"}
spec:
  query: max:r60.lag20{env:prod}.rollup(60)
