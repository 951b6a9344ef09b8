# Queries pasted from a dashboard, a monitor, Prometheus or an unfilled template. Right: lint names each.
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {name: dashboard-variable}
spec:
  query: 'sum:kiosk.hits{$env,$service}.as_rate()'
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {name: shell-variable}
spec:
  query: 'sum:kiosk.hits{env:$STAGE}.as_rate()'
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {name: monitor}
spec:
  query: 'avg(last_10m):avg:kiosk.latency{env:prod} > 2'
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {name: promql}
spec:
  query: 'sum(rate(kiosk_hits_total{job="kiosk"}[2m]))'
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {name: empty-helm-value}
spec:
  query: 'sum:kiosk.hits{env:}.as_rate()'
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {name: angle-placeholder}
spec:
  query: 'sum:kiosk.hits{env:<stage>}.as_rate()'
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {name: hyphen-in-name}
spec:
  query: 'avg:kiosk.queues.low-priority.size{env:prod}'
