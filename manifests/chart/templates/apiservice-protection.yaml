{{- if semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version -}}
# A release that still lists the APIService would turn it back and leave the other provider's
# caBundle in it, which fails every read. A deliberate move changes that, or the owner.
# Helm's change of the owner is no such sign, since a revision of this chart can list one.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "tidemark.metadata" (list "tidemark-protect-apiservice") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [apiregistration.k8s.io]
      apiVersions: ["*"]
      resources: [apiservices]
      resourceNames: [v1beta1.external.metrics.k8s.io]
      operations: [UPDATE]
  variables:
  - name: isTidemarks
    expression: >-
      [oldObject, object].map(api, api.spec.?service.?name.orValue('') == 'tidemark'
      && api.spec.?service.?namespace.orValue('') == '{{ .Release.Namespace }}')
  validations:
  - expression: >-
      variables.isTidemarks[0] == variables.isTidemarks[1]
      || object.spec.?caBundle != oldObject.spec.?caBundle
      || object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences
      && !request.options.?fieldManager.orValue('').startsWith('helm')
    reason: Forbidden
    message: >-
      this would move every HPA's external metrics to or from Tidemark. Take the APIService out of the release
      as "kubectl wpa migrate status" says, or move it with "kubectl wpa migrate takeover" or "handback"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ include "tidemark.metadata" (list "tidemark-protect-apiservice") }}
spec:
  policyName: tidemark-protect-apiservice
  validationActions: [Deny]
{{- end }}
