{{- /*
Helm's crds/ folder will not do: Helm 4 and Argo CD apply it over CRDs that exist.

Datadog's CRDs are hooks, rendered only when they are seen to be absent. A hook is no
part of the release, so no upgrade, rollback or uninstall can change or delete them.
Tidemark's own are upgraded with the release, unless someone else installed them.
*/}}
{{- if .Values.installCRDs }}
{{- $seesCluster := lookup "v1" "Namespace" "" "kube-system" }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $live := lookup $crd.apiVersion $crd.kind "" $crd.metadata.name }}
{{- $annotations := dict }}
{{- if eq $crd.spec.group "datadoghq.com" }}
{{- if and $seesCluster (not $live) }}
{{- $annotations = dict "helm.sh/hook" "pre-install,pre-upgrade" }}
{{- end }}
{{- else }}
{{- $owner := dig "metadata" "annotations" dict $live }}
{{- $ours := and (eq (get $owner "meta.helm.sh/release-name") $.Release.Name) (eq (get $owner "meta.helm.sh/release-namespace") $.Release.Namespace) }}
{{- if or (not $live) $ours }}
{{- $annotations = dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" }}
{{- end }}
{{- end }}
{{- if $annotations }}
---
{{ merge $crd (dict "metadata" (dict "annotations" $annotations)) | toYaml }}
{{- end }}
{{- end }}
{{- end }}
