apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {name: load}
spec: {query: "avg:web.load{app:web}"}
