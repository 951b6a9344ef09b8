datadog:
  operator: {enabled: true}
clusterAgent:
  metricsProvider: {enabled: false, registerAPIService: true, useDatadogMetrics: false}
datadog-crds:
  crds: {datadogMetrics: true}
