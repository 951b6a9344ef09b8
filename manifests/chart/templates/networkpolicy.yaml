{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "tidemark.metadata" (list "tidemark" .Release.Namespace) }}
spec:
  podSelector:
    matchLabels:
      {{- include "tidemark.selector" . | nindent 6 }}
  policyTypes: [Ingress{{ if .Values.networkPolicy.egress }}, Egress{{ end }}]
  ingress:
  - ports:
    - {port: {{ include "tidemark.port" . }}, protocol: TCP}
    {{- with .Values.networkPolicy.from }}
    from:
    {{- toYaml . | nindent 4 }}
    {{- end }}
  {{- with .Values.networkPolicy.egress }}
  egress:
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}
