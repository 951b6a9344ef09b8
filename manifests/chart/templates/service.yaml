apiVersion: v1
kind: Service
{{ include "tidemark.metadata" (list "tidemark" .Release.Namespace) }}
spec:
  selector:
    {{- include "tidemark.selector" . | nindent 4 }}
  ports:
  - {name: https, port: 8443, targetPort: https, protocol: TCP}
