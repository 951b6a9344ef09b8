{{/*
Object names are fixed. A cluster has one APIService for each group, so it has one
release, and a second one should collide with the first.
*/}}

{{- define "tidemark.selector" -}}
app.kubernetes.io/name: tidemark
{{- end }}

{{/* The metadata of a cluster-scoped object: (list NAME). With (list NAME NAMESPACE), of a namespaced one. */}}
{{- define "tidemark.metadata" -}}
metadata:
  name: {{ first . }}
  {{- range rest . }}
  namespace: {{ . | quote }}
  {{- end }}
  labels:
    {{- include "tidemark.selector" . | nindent 4 }}
{{- end }}

{{- define "tidemark.subject" -}}
{kind: ServiceAccount, name: tidemark, namespace: {{ .Release.Namespace | quote }}}
{{- end }}

{{/* Whether the external metrics APIService points at this release. Never under "helm template". */}}
{{- define "tidemark.holdsExternalMetrics" -}}
{{- $live := lookup "apiregistration.k8s.io/v1" "APIService" "" "v1beta1.external.metrics.k8s.io" }}
{{- with dig "spec" "service" dict $live }}
{{- if and (eq .namespace $.Release.Namespace) (eq .name "tidemark") }}true{{ end }}
{{- end }}
{{- end }}

{{/* A dry run claims nothing, but goes on restoring an APIService that HPAs already read through. */}}
{{- define "tidemark.registersExternalMetrics" -}}
{{- $register := .Values.externalMetrics.register }}
{{- if ternary $register (or (not .Values.dryRun) (include "tidemark.holdsExternalMetrics" .)) (kindIs "bool" $register) }}true{{ end }}
{{- end }}

{{/* "helm upgrade --reuse-values" does not see the defaults of values that are new to a release. */}}
{{- define "tidemark.port" -}}
{{- .Values.port | default 8443 | int }}
{{- end }}

{{/* The Secret to mount, or nothing if Tidemark keeps its own certificates. */}}
{{- define "tidemark.suppliedCertificate" -}}
{{- with .Values.tls }}
{{- if and .issuerRef (or .secretName .caBundle) }}
{{- fail "tls.issuerRef and tls.secretName are two ways to supply one certificate: set only one" }}
{{- else if ne (empty .secretName) (empty .caBundle) }}
{{- fail "tls.secretName and tls.caBundle go together: kube-apiserver needs the authority to verify the certificate" }}
{{- end }}
{{- if .issuerRef }}tidemark-tls{{ else }}{{ .secretName }}{{ end }}
{{- end }}
{{- end }}

{{/* The value of one --delegate flag: (list INDEX DELEGATE). */}}
{{- define "tidemark.delegate" -}}
{{- $folder := printf "/etc/tidemark/delegate-%d" (first .) }}
{{- with last . -}}
url={{ .url }},ca-file={{ $folder }}/ca.crt
{{- range .names }},name={{ . }}{{ end }}
{{- range .selectorKeys }},selector-key={{ . }}{{ end }}
{{- with .serverName }},server-name={{ . }}{{ end }}
{{- if .clientCertSecret }},cert-file={{ $folder }}/tls.crt,key-file={{ $folder }}/tls.key{{ end }}
{{- end }}
{{- end }}

{{- define "tidemark.podAnnotations" -}}
{{- $annotations := deepCopy .Values.podAnnotations }}
{{- if .Values.monitoring.datadogAnnotations }}
{{- $check := .Files.Get "files/datadog-check.yaml" | replace ":8443/" (printf ":%s/" (include "tidemark.port" .)) | fromYaml | toJson }}
{{- $annotations = merge $annotations (dict "ad.datadoghq.com/tidemark.checks" $check) }}
{{- end }}
{{- with $annotations }}{{ toYaml . }}{{ end }}
{{- end }}
