# Helm 4 runs a post-renderer only as a plugin. Helm 3 needs just the script, on the PATH.
apiVersion: v1
type: postrenderer/v1
name: drop-apiservice
version: 1.0.0
runtime: subprocess
runtimeConfig:
  platformCommand:
  - command: ${HELM_PLUGIN_DIR}/drop-apiservice
