apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.external.metrics.k8s.io}
spec:
  group: external.metrics.k8s.io
  version: v1beta1
  groupPriorityMinimum: 200
  versionPriority: 100
  service: {namespace: other, name: provider, port: 443}
  insecureSkipTLSVerify: true
