{{- $provider := .Values.clusterAgent.metricsProvider }}
{{- $agent := printf "%s-cluster-agent" .Release.Name }}
{{- if and $provider.useDatadogMetrics (index .Values "datadog-crds").crds.datadogMetrics }}
{{- include "crd" (list "datadoghq.com" "DatadogMetric" "Namespaced") }}
{{- end }}
{{- if .Values.datadog.operator.enabled }}
{{- include "crd" (list "datadoghq.com" "DatadogMonitor" "Namespaced") }}
{{- include "deployment" (list (printf "%s-operator" .Release.Name) "datadog/operator:1") }}
{{- end }}
{{- include "deployment" (list $agent "datadog/cluster-agent:7") }}
        env: [{name: DD_EXTERNAL_METRICS_PROVIDER_ENABLED, value: {{ quote $provider.enabled }}}]
{{- if $provider.enabled }}
{{- include "service" (list (printf "%s-metrics-api" $agent) $agent 8443 8443) }}
{{- if $provider.registerAPIService }}
{{- include "apiservice" (list .Release.Namespace (printf "%s-metrics-api" $agent) 8443) }}
  insecureSkipTLSVerify: true
{{- end }}
{{- end }}
