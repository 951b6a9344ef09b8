# Values for Tidemark in front of KEDA: it holds the APIService, and passes on the
# metrics of ScaledObjects. KEDA's operator must run with
# --enable-apiservice-patching=false. First copy KEDA's authority:
#
#   kubectl -n keda get secret kedaorg-certs -o jsonpath='{.data.ca\.crt}' | base64 -d >ca.crt
#   kubectl -n tidemark create configmap keda-ca --from-file=ca.crt
delegates:
- url: https://keda-operator-metrics-apiserver.keda.svc
  caConfigMap: keda-ca
  selectorKeys: [scaledobject.keda.sh/name]
