# Delegates are shown this account's tokens, so it must have no right but to read external metrics.
apiVersion: v1
kind: ServiceAccount
{{ include "tidemark.metadata" (list "tidemark-delegate" .Release.Namespace) }}
automountServiceAccountToken: false
