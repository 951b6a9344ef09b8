# Argo CD renders the chart without seeing the cluster, so it never touches Datadog's
# CRDs: if they are absent, create them once from manifests/crds.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: tidemark
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example/tidemark.git
    targetRevision: main
    path: manifests/chart
    helm:
      valuesObject:
        image: {repository: tidemark, tag: dev}
  destination:
    server: https://kubernetes.default.svc
    namespace: tidemark
  # Tidemark or cert-manager writes this field. Remove the entry if you set tls.caBundle.
  ignoreDifferences:
  - group: apiregistration.k8s.io
    kind: APIService
    jsonPointers: [/spec/caBundle]
  syncPolicy:
    syncOptions:
    - CreateNamespace=true
    - RespectIgnoreDifferences=true
    # Refuses a second Tidemark.
    - FailOnSharedResource=true
