{{- with .Values.tls.issuerRef }}
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "tidemark.metadata" (list "tidemark" $.Release.Namespace) }}
spec:
  secretName: {{ include "tidemark.suppliedCertificate" $ }}
  dnsNames:
  - tidemark.{{ $.Release.Namespace }}.svc
  - tidemark.{{ $.Release.Namespace }}
  issuerRef:
    {{- toYaml . | nindent 4 }}
{{- end }}
