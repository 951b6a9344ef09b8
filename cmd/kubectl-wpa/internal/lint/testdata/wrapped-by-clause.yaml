# An open by clause inside default_zero() or arithmetic still gives many series. Right: SeveralSeries.
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {name: wrapped}
spec:
  query: 'default_zero(sum:kiosk.hits{env:prod} by {pod_name}.as_rate())'
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {name: scaled}
spec:
  query: '100 * avg:kiosk.busy{env:prod} by {host}'
