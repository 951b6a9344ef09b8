image:
  # Where you pushed the image that "make image" builds.
  repository: tidemark
  # Defaults to the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# An existing Secret in the release's namespace, and its two entries. Changed keys need no restart.
# With an access token under appKey, set apiKey to "".
keys:
  secretName: datadog-keys
  apiKey: api-key
  appKey: app-key

site: datadoghq.com
# The cluster's kube_cluster_name tag in Datadog. It fills %%tag_kube_cluster_name%% in queries,
# and is sent to recommenders. For history and forecasts, Tidemark otherwise finds it by its pods.
clusterName: ""

# A trial: advise, but scale nothing. It runs one replica.
dryRun: false
# Act only in namespaces that match this label selector, such as autoscaler=tidemark.
namespaceSelector: ""
# Read WPAs only in these namespaces. Empty means all.
watchNamespaces: []

placement:
  # Watch nodes and quotas, to work out whether recommended replicas fit.
  enabled: true

externalMetrics:
  # Whether to register the APIService for external.metrics.k8s.io whenever the cluster has none.
  # null means yes, unless dryRun is set and Tidemark does not hold it already.
  # No value takes it from another provider or deletes it: "kubectl wpa migrate" moves it.
  register: null
  # RBAC subjects that may read external metrics, besides the HPA controller.
  readers: []

# Other providers, and the metrics that go to them. See examples/keda-delegate.yaml.
#   url               https://HOST[:PORT]
#   caConfigMap       a ConfigMap in the release's namespace, with ca.crt
#   names             patterns of metric names, and/or
#   selectorKeys      keys of metric selectors
#   serverName        optional: the name to verify, if not HOST
#   clientCertSecret  optional: a Secret with tls.crt and tls.key
delegates: []

# By default Tidemark keeps its own authority. Set at most one of the other two ways.
tls:
  # A cert-manager issuer that fills in ca.crt, such as {kind: ClusterIssuer, name: internal}.
  issuerRef: {}
  # Your own Secret with tls.crt and tls.key, and the PEM of the authorities that verify it.
  secretName: ""
  caBundle: ""

# Create the CRDs that the cluster lacks. None is ever deleted. "helm template" cannot
# see the cluster, so it leaves out the two of datadoghq.com.
installCRDs: true
# Refuse the deletion of the CRDs of WPAs, DatadogMetrics and DatadogMonitors. It needs Kubernetes 1.30.
protectCRDs: true

rbac:
  # Add autoscalers to the view, edit and admin roles. Whoever can write a query
  # can read any metric of the Datadog organisation.
  aggregate: true
  # Namespaces where Tidemark may patch pods, for a ScalingPolicy's scaleInProtection.
  scaleInProtectionNamespaces: []
  # More kinds that WPAs may scale, such as {apiGroup: apps.kruise.io, resource: clonesets}.
  extraScaleTargets: []

monitoring:
  # RBAC subjects that may read /metrics.
  readers: []
  # Pod annotations that have Datadog's agent scrape Tidemark. The series are billed as custom metrics.
  datadogAnnotations: false
  serviceMonitor:
    enabled: false
    labels: {}
  prometheusRule:
    enabled: false
    labels: {}
  # A ConfigMap for Grafana's dashboard sidecar. With no labels, it gets grafana_dashboard: "1".
  grafanaDashboard:
    enabled: false
    labels: {}

# The pods' port, which kube-apiserver connects to. A private GKE cluster needs 10250. The Service's stays 8443.
port: 8443
# For a control plane that cannot reach pods' addresses, as on EKS with an overlay network.
hostNetwork: false

networkPolicy:
  enabled: false
  # Peers that may reach that port. Empty means any, since kube-apiserver's addresses differ by cluster.
  from: []
  # Egress rules. Empty leaves egress open.
  egress: []

replicas: 2
# Enough for 1,000 WPAs; docs/performance.md has the figures for more.
resources:
  requests: {cpu: 100m, memory: 192Mi}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
podLabels: {}
podAnnotations: {}

extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
