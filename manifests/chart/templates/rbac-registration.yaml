# Bound only where Tidemark is to hold the external metrics APIService: by the chart,
# or by "kubectl wpa migrate takeover".
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "tidemark.metadata" (list "tidemark-registration") }}
rules:
# With a name, create allows a server-side apply of that one object, and no POST.
- apiGroups: [apiregistration.k8s.io]
  resources: [apiservices]
  resourceNames: [v1beta1.external.metrics.k8s.io]
  verbs: [create, patch]
# The ClusterRole tidemark becomes the APIService's owner, so that uninstalling removes both.
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles]
  resourceNames: [tidemark]
  verbs: [get]
{{- if or (include "tidemark.registersExternalMetrics" .) (include "tidemark.holdsExternalMetrics" .) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "tidemark.metadata" (list "tidemark-registration") }}
  # A render without the cluster cannot see that Tidemark still holds the APIService, and
  # would prune the right to keep its caBundle current. Deleting the application removes it.
  annotations:
    argocd.argoproj.io/sync-options: Prune=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tidemark-registration}
subjects:
- {{ include "tidemark.subject" . }}
{{- end }}
