# What Datadog's Operator makes of a DatadogAgent that serves external metrics, but for the APIService.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: agent
  labels: {operator.datadoghq.com/managed-by-store: "true"}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      containers:
      - name: cluster-agent
        image: datadog/cluster-agent:7
        env: [{name: DD_EXTERNAL_METRICS_PROVIDER_ENABLED, value: "true"}]
---
apiVersion: v1
kind: Service
metadata: {name: agent-metrics}
spec:
  selector: {app: agent}
  ports: [{port: 8443}]
