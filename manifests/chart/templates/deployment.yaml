{{- $certificate := include "tidemark.suppliedCertificate" . -}}
{{- $port := include "tidemark.port" . -}}
apiVersion: apps/v1
kind: Deployment
{{ include "tidemark.metadata" (list "tidemark" .Release.Namespace) }}
spec:
  {{- /* A trial takes no Lease, so each replica would poll Datadog for itself. */}}
  replicas: {{ ternary 1 .Values.replicas .Values.dryRun }}
  strategy:
    type: RollingUpdate
    {{- /* On the host's network each pod needs a node to itself, and there may be none to spare. */}}
    rollingUpdate: {maxUnavailable: {{ if and .Values.hostNetwork (not .Values.dryRun) (gt (int .Values.replicas) 1) }}1{{ else }}0{{ end }}, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "tidemark.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "tidemark.selector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with include "tidemark.podAnnotations" . }}
      annotations:
        {{- . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: tidemark
      {{- if .Values.hostNetwork }}
      {{- if eq $port "10250" }}
      {{- fail "port 10250 is the kubelet's on the host's network: with hostNetwork, choose another" }}
      {{- end }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
      {{- range . }}
      - name: {{ . | quote }}
      {{- end }}
      {{- end }}
      {{- range $field := list "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
      {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
      - topologyKey: {{ . }}
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels:
            {{- include "tidemark.selector" $ | nindent 12 }}
      {{- end }}
      containers:
      - name: tidemark
        image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
        imagePullPolicy: {{ .Values.image.pullPolicy }}
        args:
        - --secure-port={{ $port }}
        {{- if .Values.keys.apiKey }}
        - --api-key-file=/etc/datadog/api-key
        {{- end }}
        - --app-key-file=/etc/datadog/app-key
        # Requests keep coming until every node and kube-apiserver has dropped the endpoint.
        - --shutdown-delay-duration=10s
        {{- if $certificate }}
        - --tls-cert-file=/etc/tidemark/tls/tls.crt
        - --tls-private-key-file=/etc/tidemark/tls/tls.key
        {{- end }}
        {{- if include "tidemark.registersExternalMetrics" . }}
        - --register-external-metrics
        {{- end }}
        {{- if .Values.dryRun }}
        - --dry-run
        {{- end }}
        {{- if not (include "tidemark.places" .) }}
        - --placement=false
        {{- end }}
        {{- with .Values.namespaceSelector }}
        - {{ printf "--namespace-selector=%s" . | quote }}
        {{- end }}
        {{- range $index, $delegate := .Values.delegates }}
        - {{ include "tidemark.delegate" (list $index $delegate) | printf "--delegate=%s" | quote }}
        {{- end }}
        {{- range .Values.extraArgs }}
        - {{ . | quote }}
        {{- end }}
        env:
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}
        - {name: DD_SITE, value: {{ .Values.site | quote }}}
        {{- with .Values.clusterName }}
        - {name: DD_CLUSTER_NAME, value: {{ . | quote }}}
        - {name: K8S_CLUSTER_NAME, value: {{ . | quote }}}
        {{- end }}
        {{- with .Values.watchNamespaces }}
        - {name: WATCH_NAMESPACE, value: {{ join "," . | quote }}}
        {{- end }}
        {{- with .Values.extraEnv }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
        ports:
        - {name: https, containerPort: {{ $port }}, protocol: TCP}
        readinessProbe:
          httpGet: {path: /readyz, port: https, scheme: HTTPS}
          periodSeconds: 5
          timeoutSeconds: 3
        livenessProbe:
          httpGet: {path: /livez, port: https, scheme: HTTPS}
          timeoutSeconds: 5
          failureThreshold: 6
        resources:
          {{- toYaml .Values.resources | nindent 10 }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: keys, mountPath: /etc/datadog, readOnly: true}
        {{- if $certificate }}
        - {name: tls, mountPath: /etc/tidemark/tls, readOnly: true}
        {{- end }}
        {{- range $index, $_ := .Values.delegates }}
        - {name: delegate-{{ $index }}, mountPath: /etc/tidemark/delegate-{{ $index }}, readOnly: true}
        {{- end }}
        {{- with .Values.extraVolumeMounts }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      volumes:
      - name: keys
        secret:
          secretName: {{ .Values.keys.secretName | quote }}
          items:
          {{- with .Values.keys.apiKey }}
          - {key: {{ . | quote }}, path: api-key}
          {{- end }}
          - {key: {{ .Values.keys.appKey | quote }}, path: app-key}
      {{- with $certificate }}
      - name: tls
        secret: {secretName: {{ . | quote }}}
      {{- end }}
      {{- range $index, $delegate := .Values.delegates }}
      - name: delegate-{{ $index }}
        projected:
          # Optional, so that a missing one fails only that delegate's metrics.
          sources:
          - configMap:
              optional: true
              name: {{ $delegate.caConfigMap | quote }}
              items: [{key: ca.crt, path: ca.crt}]
          {{- with $delegate.clientCertSecret }}
          - secret:
              optional: true
              name: {{ . | quote }}
              items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]
          {{- end }}
      {{- end }}
      {{- with .Values.extraVolumes }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
