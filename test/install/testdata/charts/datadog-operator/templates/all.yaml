{{- include "crd" (list "datadoghq.com" "DatadogMetric" "Namespaced") }}
{{- include "crd" (list "datadoghq.com" "DatadogMonitor" "Namespaced") }}
{{- include "deployment" (list (printf "%s-datadog-operator" .Release.Name) "datadog/operator:1") }}
