# How KEDA's Datadog scaler reaches Tidemark. A trigger with useClusterAgentProxy: "true"
# takes authenticationRef: {kind: ClusterTriggerAuthentication, name: tidemark}.
# Any namespace can refer to it, and so read any DatadogMetric's value.
apiVersion: v1
kind: ServiceAccount
metadata: {name: keda-datadog-reader, namespace: keda}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: keda-datadog-reader
  namespace: keda
  annotations: {kubernetes.io/service-account.name: keda-datadog-reader}
---
apiVersion: v1
kind: Secret
metadata: {name: tidemark-address, namespace: keda}
stringData: {authMode: bearer, service: tidemark, namespace: tidemark, port: "8443"}
---
apiVersion: keda.sh/v1alpha1
kind: ClusterTriggerAuthentication
metadata: {name: tidemark}
spec:
  secretTargetRef:
  - {parameter: token, name: keda-datadog-reader, key: token}
  - {parameter: authMode, name: tidemark-address, key: authMode}
  - {parameter: datadogMetricsService, name: tidemark-address, key: service}
  - {parameter: datadogNamespace, name: tidemark-address, key: namespace}
  - {parameter: datadogMetricsServicePort, name: tidemark-address, key: port}
