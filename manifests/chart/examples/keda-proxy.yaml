# Values for Tidemark behind KEDA: KEDA keeps the APIService, and its Datadog scaler
# (useClusterAgentProxy) calls https://tidemark.NAMESPACE:8443 with a bearer token.
# KEDA's side is in manifests/keda, and docs/keda.md has the steps.
externalMetrics:
  register: false
  readers:
  # The account whose token the TriggerAuthentication holds.
  - {kind: ServiceAccount, name: keda-datadog-reader, namespace: keda}
