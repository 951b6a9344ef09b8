{{- $apis := dict "advisor.tidemark.dev" "v1alpha1" }}
{{- if include "tidemark.registersExternalMetrics" . }}
{{- $_ := set $apis "external.metrics.k8s.io" "v1beta1" }}
{{- end }}
{{- range $group, $version := $apis }}
{{- $name := printf "%s.%s" $version $group }}

{{- /* Helm's own check misses an APIService that was turned elsewhere after the install. */}}
{{- with dig "spec" "service" dict (lookup "apiregistration.k8s.io/v1" "APIService" "" $name) }}
{{- if or (ne .namespace $.Release.Namespace) (ne .name "tidemark") }}
{{- $remedy := "A cluster holds one Tidemark: upgrade or uninstall that one" }}
{{- if eq $group "external.metrics.k8s.io" }}
{{- $remedy = "Set externalMetrics.register=false to leave it there, or follow \"Taking over the APIService\" in docs/install.md" }}
{{- end }}
{{- fail (printf "APIService %s is served by %s/%s. %s." $name .namespace .name $remedy) }}
{{- end }}
{{- end }}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
{{ include "tidemark.metadata" (list $name) }}
  {{- if $.Values.tls.issuerRef }}
  annotations:
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/tidemark
  {{- end }}
spec:
  group: {{ $group }}
  version: {{ $version }}
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {namespace: {{ $.Release.Namespace | quote }}, name: tidemark, port: 8443}
  {{- with $.Values.tls.caBundle }}
  caBundle: {{ b64enc . }}
  {{- end }}
{{- end }}
