apiVersion: datadoghq.com/v1alpha1
kind: DatadogMonitor
metadata: {name: load}
spec:
  name: Load is high
  message: The shop is busy.
  type: metric alert
  query: "avg(last_10m):avg:web.load{app:web} > 100"
