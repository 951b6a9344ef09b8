{{/* Takes (list group kind scope). Nothing tells Helm to keep it. */}}
{{- define "crd" }}
{{- $plural := printf "%ss" (lower (index . 1)) }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {{ $plural }}.{{ first . }}
spec:
  group: {{ first . }}
  names: {kind: {{ index . 1 }}, plural: {{ $plural }}}
  scope: {{ last . }}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: {status: {}}
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
{{- end }}

{{/* Takes (list name image). More fields of the container, and then of the pod, may follow. */}}
{{- define "deployment" }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ first . }}}
spec:
  replicas: 1
  strategy: {rollingUpdate: {maxUnavailable: 0}}
  selector: {matchLabels: {app: {{ first . }}}}
  template:
    metadata: {labels: {app: {{ first . }}}}
    spec:
      containers:
      - name: main
        image: {{ last . }}
{{- end }}

{{/* Takes (list name app port targetPort). */}}
{{- define "service" }}
---
apiVersion: v1
kind: Service
metadata: {name: {{ first . }}}
spec:
  selector: {app: {{ index . 1 }}}
  ports: [{name: https, port: {{ index . 2 }}, targetPort: {{ last . }}}]
{{- end }}

{{/* Takes (list namespace service port). More fields of the spec may follow. */}}
{{- define "apiservice" }}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1beta1.external.metrics.k8s.io
  labels: {app.kubernetes.io/name: v1beta1.external.metrics.k8s.io}
spec:
  group: external.metrics.k8s.io
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {namespace: {{ first . }}, name: {{ index . 1 }}, port: {{ last . }}}
{{- end }}
