{{- if and (ne (toString .Values.protectCRDs) "false") (semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version) -}}
# Datadog's charts delete these CRDs when they are uninstalled, and a CRD takes all its objects with it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "tidemark.metadata" (list "tidemark-protect-crds") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [apiextensions.k8s.io]
      apiVersions: ["*"]
      resources: [customresourcedefinitions]
      operations: [DELETE]
  validations:
  # By oldObject, since a request to delete a collection has no name.
  - expression: >-
      !(oldObject.metadata.name in ['watermarkpodautoscalers.datadoghq.com', 'datadogmetrics.datadoghq.com', 'datadogmonitors.datadoghq.com'])
      || oldObject.metadata.?annotations[?'tidemark.dev/allow-deletion'].orValue('') == 'true'
    reason: Forbidden
    message: >-
      deleting this CRD would delete all its objects. To remove its Helm release, run "kubectl wpa migrate protect"
      and uninstall again. To delete the objects too, annotate the CRD with tidemark.dev/allow-deletion=true
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ include "tidemark.metadata" (list "tidemark-protect-crds") }}
spec:
  policyName: tidemark-protect-crds
  validationActions: [Deny]
{{- end }}
