site: datadoghq.eu
clusterName: east
namespaceSelector: autoscaler=tidemark
watchNamespaces: [default, shop]
delegates:
- url: https://127.0.0.1:1
  caConfigMap: adapter-ca
  names: [prometheus_*, queue_length]
  selectorKeys: [scaledobject.keda.sh/name]
  serverName: adapter.monitoring.svc
rbac:
  scaleInProtectionNamespaces: [default]
  extraScaleTargets: [{apiGroup: apps.kruise.io, resource: clonesets}]
monitoring:
  datadogAnnotations: true
  readers: [{kind: User, name: prometheus}]
networkPolicy:
  enabled: true
  from: [{ipBlock: {cidr: 192.0.2.0/24}}]
  egress: [{ports: [{port: 443}]}]
nodeSelector: {pool: system}
tolerations: [{key: system, operator: Exists}]
podLabels: {team: platform}
extraArgs: [--refresh-period=15s]
extraEnv: [{name: DD_LABELS_AS_TAGS, value: team}]
