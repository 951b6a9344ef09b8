# The post-renderer's work as a Kustomize patch: for a kustomization's "patches", or a
# Flux HelmRelease's "postRenderers".
$patch: delete
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1beta1.external.metrics.k8s.io
