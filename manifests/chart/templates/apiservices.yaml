{{- $advisor := lookup "apiregistration.k8s.io/v1" "APIService" "" "v1alpha1.advisor.tidemark.dev" }}
{{- with dig "spec" "service" dict $advisor }}
{{- if or (ne .namespace $.Release.Namespace) (ne .name "tidemark") }}
{{- fail (printf "APIService v1alpha1.advisor.tidemark.dev is served by %s/%s. A cluster holds one Tidemark: upgrade or uninstall that one." .namespace .name) }}
{{- end }}
{{- end }}

{{- /*
The server creates the external metrics APIService, and no new release lists it. But the
first version of this chart did, and Helm deletes what an upgrade drops. So such a release
goes on listing it, marked to be kept, for as long as it points at Tidemark. Helm 3 could
not roll back to those revisions otherwise.

Either of two signs shows such a release: the annotation below, or the first version's
right to patch the APIService. Neither counts once "kubectl wpa migrate handback" has taken
it out of the stored revisions.
*/}}
{{- $listsAnnotation := "tidemark.dev/release-lists-external-metrics" }}
{{- $live := lookup "apiregistration.k8s.io/v1" "APIService" "" "v1beta1.external.metrics.k8s.io" }}
{{- $owner := dig "metadata" "annotations" dict $live }}
{{- $listed := hasKey (dig "metadata" "annotations" dict $advisor) $listsAnnotation }}
{{- $role := lookup "rbac.authorization.k8s.io/v1" "ClusterRole" "" "tidemark" }}
{{- range dig "rules" list $role }}
{{- $listed = or $listed (and (has "patch" .verbs) (has "v1beta1.external.metrics.k8s.io" (.resourceNames | default list))) }}
{{- end }}
{{- $listed = and $listed (not (hasKey (dig "metadata" "annotations" dict $advisor) "tidemark.dev/external-metrics-unlisted")) }}
{{- /* With a supplied certificate it had no such right, but Helm's own annotations tell. */}}
{{- $owned := and (eq (get $owner "meta.helm.sh/release-name") .Release.Name) (eq (get $owner "meta.helm.sh/release-namespace") .Release.Namespace) }}
{{- /* After a takeover it is kept without being listed, and Helm would refuse to adopt it. */}}
{{- $kept := eq (get $owner "helm.sh/resource-policy") "keep" }}

{{- $apis := dict "advisor.tidemark.dev" (dict "version" "v1alpha1" "annotations" dict) }}
{{- if and .Release.IsUpgrade $live (or $owned (and $listed (not $kept))) }}
{{- if include "tidemark.holdsExternalMetrics" . }}
{{- $_ := set (get $apis "advisor.tidemark.dev").annotations $listsAnnotation "true" }}
{{- $_ := set $apis "external.metrics.k8s.io" (dict "version" "v1beta1" "annotations" (dict "helm.sh/resource-policy" "keep") "owner" (dig "metadata" "uid" "" $role)) }}
{{- else if not $kept }}
{{- fail "This release still lists the external metrics APIService, which is now another provider's, and the upgrade would delete it. First run: kubectl annotate apiservice v1beta1.external.metrics.k8s.io helm.sh/resource-policy=keep" }}
{{- end }}
{{- end }}

{{- range $group, $api := $apis }}
{{- if $.Values.tls.issuerRef }}
{{- $_ := set $api.annotations "cert-manager.io/inject-ca-from" (printf "%s/tidemark" $.Release.Namespace) }}
{{- end }}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
{{ include "tidemark.metadata" (list (printf "%s.%s" $api.version $group)) }}
  {{- with $api.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- with $api.owner }}
  {{- /* The server sets the same owner, but an upgrade can fail before any new pod runs. An uninstall must still remove the APIService. */}}
  ownerReferences:
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: tidemark, uid: {{ . | quote }}}
  {{- end }}
spec:
  group: {{ $group }}
  version: {{ $api.version }}
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {namespace: {{ $.Release.Namespace | quote }}, name: tidemark, port: 8443}
  {{- with $.Values.tls.caBundle }}
  caBundle: {{ b64enc . }}
  {{- end }}
{{- end }}
