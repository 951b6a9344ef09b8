{{- $ownsCertificates := not (include "tidemark.suppliedCertificate" .) -}}
apiVersion: v1
kind: ServiceAccount
{{ include "tidemark.metadata" (list "tidemark" .Release.Namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "tidemark.metadata" (list "tidemark") }}
rules:
- apiGroups: [datadoghq.com]
  resources: [watermarkpodautoscalers, datadogmetrics, datadogmonitors]
  verbs: [get, list, watch]
# Only to remove the finalizer that Datadog's controller left on a deleted WPA.
- apiGroups: [datadoghq.com]
  resources: [watermarkpodautoscalers]
  verbs: [patch]
- apiGroups: [datadoghq.com]
  resources: [watermarkpodautoscalers/status, datadogmetrics/status]
  verbs: [update, patch]
- apiGroups: [tidemark.dev]
  resources: [scalingpolicies]
  verbs: [list, watch]
- apiGroups: [tidemark.dev]
  resources: [scalingpolicies/status]
  verbs: [patch]
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [list, watch]
- apiGroups: [datadoghq.com]
  resources: [datadogpodautoscalers]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [pods, namespaces]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [deployments, statefulsets, replicasets]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [deployments/scale, statefulsets/scale, replicasets/scale]
  verbs: [update]
- apiGroups: [""]
  resources: [replicationcontrollers/scale]
  verbs: [get, update]
- apiGroups: [argoproj.io]
  resources: [rollouts/scale]
  verbs: [get, update]
{{- range .Values.rbac.extraScaleTargets }}
- apiGroups: [{{ .apiGroup | quote }}]
  resources: [{{ .resource }}/scale]
  verbs: [get, update]
{{- end }}
- apiGroups: [metrics.k8s.io]
  resources: [pods]
  verbs: [list]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
- apiGroups: [apiregistration.k8s.io]
  resources: [apiservices]
  resourceNames: [v1alpha1.advisor.tidemark.dev, v1beta1.external.metrics.k8s.io]
  verbs: [get, list, watch]
{{- if $ownsCertificates }}
# Only to keep caBundle current.
- apiGroups: [apiregistration.k8s.io]
  resources: [apiservices]
  resourceNames: [v1alpha1.advisor.tidemark.dev]
  verbs: [patch]
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "tidemark.metadata" (list "tidemark") }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tidemark}
subjects:
- {{ include "tidemark.subject" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "tidemark.metadata" (list "tidemark" .Release.Namespace) }}
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [tidemark]
  verbs: [get, update]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [create, list, watch]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames:
  {{- range until 8 }}
  - tidemark-state-{{ . }}
  {{- end }}
  {{- range until 32 }}
  - tidemark-scales-{{ . }}
  {{- end }}
  verbs: [get, update]
- apiGroups: [""]
  resources: [serviceaccounts/token]
  resourceNames: [tidemark-delegate]
  verbs: [create]
{{- if $ownsCertificates }}
- apiGroups: [""]
  resources: [secrets]
  verbs: [create]
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [tidemark-certificates]
  verbs: [get, list, watch, update]
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "tidemark.metadata" (list "tidemark" .Release.Namespace) }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tidemark}
subjects:
- {{ include "tidemark.subject" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "tidemark.metadata" (list "tidemark-auth-delegator") }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:auth-delegator"}
subjects:
- {{ include "tidemark.subject" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "tidemark.metadata" (list "tidemark-auth-reader" "kube-system") }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: extension-apiserver-authentication-reader}
subjects:
- {{ include "tidemark.subject" . }}
---
# Bound only in the namespaces that use scaleInProtection.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "tidemark.metadata" (list "tidemark-scale-in-protection") }}
rules:
- apiGroups: [""]
  resources: [pods]
  verbs: [patch]
{{- range .Values.rbac.scaleInProtectionNamespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "tidemark.metadata" (list "tidemark-scale-in-protection" .) }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tidemark-scale-in-protection}
subjects:
- {{ include "tidemark.subject" $ }}
{{- end }}
