site: datadoghq.eu
clusterName: east
namespaceSelector: kubernetes.io/metadata.name=default
watchNamespaces: [default, shop]
delegates:
- url: https://adapter.monitoring.svc
  caConfigMap: adapter-ca
  names: [prometheus_*, queue_length]
  selectorKeys: [scaledobject.keda.sh/name]
  serverName: adapter.monitoring.svc
rbac:
  scaleInProtectionNamespaces: [default]
  extraScaleTargets: [{apiGroup: apps.kruise.io, resource: clonesets}]
monitoring:
  datadogAnnotations: true
  readers: [{kind: ServiceAccount, name: default, namespace: default}]
networkPolicy:
  enabled: true
  from: [{ipBlock: {cidr: 192.0.2.0/24}}]
  egress: [{ports: [{port: 443}]}]
nodeSelector: {pool: system}
tolerations: [{key: system, operator: Exists}]
podLabels: {team: platform}
extraArgs: [--refresh-period=15s]
extraEnv: [{name: DD_LABELS_AS_TAGS, value: team}]
