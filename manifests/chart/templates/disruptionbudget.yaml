apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "tidemark.metadata" (list "tidemark" .Release.Namespace) }}
spec:
  # Unlike minAvailable, this never blocks a drain when there is one replica.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "tidemark.selector" . | nindent 6 }}
