{{- $server := "keda-operator-metrics-apiserver" }}
{{- include "crd" (list "keda.sh" "ClusterTriggerAuthentication" "Cluster") }}
{{- include "deployment" (list "keda-operator" "kedacore/keda:2.20.2") }}
        command: [/keda]
        args:
        - --leader-elect
        {{- with .Values.certificates.operator.apiServicePatching }}
        - --enable-apiservice-patching={{ .enabled }}
        {{- end }}
        {{- range .Values.certificates.operator.caDirs }}
        - --ca-dir={{ . }}
        {{- end }}
        volumeMounts: {{ toJson .Values.volumes.keda.extraVolumeMounts }}
      volumes: {{ toJson .Values.volumes.keda.extraVolumes }}
{{- include "deployment" (list $server "kedacore/keda-metrics-apiserver:2.20.2") }}
        args: [--secure-port=6443]
{{- include "service" (list $server $server 443 6443) }}
{{- include "apiservice" (list .Release.Namespace $server 443) }}
