{{- if .Values.monitoring.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "tidemark.metadata" (list "tidemark" .Release.Namespace) }}
    {{- with .Values.monitoring.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "tidemark.selector" . | nindent 6 }}
  endpoints:
  - port: https
    scheme: https
    # A series' namespace is that of its WPA, not Tidemark's.
    honorLabels: true
    bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
    tlsConfig:
      serverName: tidemark.{{ .Release.Namespace }}.svc
      ca:
        secret:
          name: {{ include "tidemark.suppliedCertificate" . | default "tidemark-certificates" | quote }}
          key: ca.crt
{{- end }}
{{- if .Values.monitoring.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "tidemark.metadata" (list "tidemark" .Release.Namespace) }}
    {{- with .Values.monitoring.prometheusRule.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- $rules := .Files.Get "files/alerts.yaml" | fromYaml }}
  groups:
  {{- range $rules.groups }}
  {{- /* A trial takes no Lease and scales nothing. */}}
  {{- if not (and $.Values.dryRun (eq .name "tidemark-scaling")) }}
  {{- list . | toYaml | nindent 2 }}
  {{- end }}
  {{- end }}
{{- end }}
{{- /* "helm upgrade --reuse-values" does not see the defaults of a value that is new to the release. */}}
{{- $dashboard := .Values.monitoring.grafanaDashboard | default dict }}
{{- if $dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
{{ include "tidemark.metadata" (list "tidemark-dashboard" .Release.Namespace) }}
    {{- $dashboard.labels | default (dict "grafana_dashboard" "1") | toYaml | nindent 4 }}
data:
  tidemark.json: {{ .Files.Get "files/grafana-dashboard.json" | quote }}
{{- end }}
