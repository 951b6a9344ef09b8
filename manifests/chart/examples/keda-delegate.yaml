# Values for Tidemark in front of KEDA: once it holds the APIService, it passes on the
# metrics of ScaledObjects. docs/keda.md has the steps, and makes the ConfigMap keda-ca.
delegates:
- url: https://keda-operator-metrics-apiserver.keda.svc
  caConfigMap: keda-ca
  selectorKeys: [scaledobject.keda.sh/name]
