{{- include "crd" (list "datadoghq.com" "WatermarkPodAutoscaler" "Namespaced") }}
{{- if .Values.datadogCRDs.crds.datadogMonitors }}
{{- include "crd" (list "datadoghq.com" "DatadogMonitor" "Namespaced") }}
{{- end }}
{{- include "deployment" (list (printf "%s-watermarkpodautoscaler" .Release.Name) "datadog/watermarkpodautoscaler:v0") }}
