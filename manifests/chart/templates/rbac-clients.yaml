# In this group, each metric's name is a resource.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "tidemark.metadata" (list "tidemark-external-metrics-reader") }}
rules:
- apiGroups: [external.metrics.k8s.io]
  resources: ["*"]
  verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "tidemark.metadata" (list "tidemark-external-metrics-reader") }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tidemark-external-metrics-reader}
subjects:
- {kind: ServiceAccount, name: horizontal-pod-autoscaler, namespace: kube-system}
- {kind: ServiceAccount, name: tidemark-delegate, namespace: {{ .Release.Namespace | quote }}}
{{- if .Values.delegates }}
# During an upgrade, pods that have yet to be replaced may call delegates as Tidemark itself.
- {{ include "tidemark.subject" . }}
{{- end }}
{{- with .Values.externalMetrics.readers }}
{{ toYaml . }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "tidemark.metadata" (list "tidemark-monitoring") }}
rules:
- nonResourceURLs: [/metrics]
  verbs: [get]
{{- with .Values.monitoring.readers }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "tidemark.metadata" (list "tidemark-monitoring") }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tidemark-monitoring}
subjects:
{{ toYaml . }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "tidemark.metadata" (list "tidemark-view") }}
    {{- if .Values.rbac.aggregate }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    {{- end }}
rules:
- apiGroups: [datadoghq.com]
  resources: [watermarkpodautoscalers, datadogmetrics]
  verbs: [get, list, watch]
- apiGroups: [tidemark.dev]
  resources: [scalingpolicies]
  verbs: [get, list, watch]
- apiGroups: [advisor.tidemark.dev]
  resources: [recommendations]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "tidemark.metadata" (list "tidemark-edit") }}
    {{- if .Values.rbac.aggregate }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    {{- end }}
rules:
- apiGroups: [datadoghq.com]
  resources: [watermarkpodautoscalers, datadogmetrics]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
- apiGroups: [tidemark.dev]
  resources: [scalingpolicies]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
