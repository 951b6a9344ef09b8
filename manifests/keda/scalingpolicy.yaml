# Has the ScaledObject "web" in the namespace "shop" follow a ScalingPolicy.
# KEDA's operator must first trust Tidemark's certificate authority: see docs/keda.md.
apiVersion: tidemark.dev/v1alpha1
kind: ScalingPolicy
metadata: {name: web, namespace: shop}
spec:
  autoscalerRef: {kind: HorizontalPodAutoscaler, name: keda-hpa-web} # the HPA that KEDA makes
  predictive: {mode: Apply}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: web, namespace: shop}
spec:
  scaleTargetRef: {name: web}
  minReplicaCount: 2 # not 0: a policy that asks for nothing serves 0, which KEDA takes for idle
  maxReplicaCount: 100
  triggers:
  - type: cpu # the safety net
    metricType: Utilization
    metadata: {value: "90"}
  - type: metrics-api
    metadata:
      url: https://tidemark.tidemark:8443/apis/external.metrics.k8s.io/v1beta1/namespaces/shop/scalingpolicy@web
      valueLocation: items.0.value # Tidemark knows the trigger by this
      targetValue: "1"
      authMode: bearer
    authenticationRef: {name: scalingpolicy-reader}
---
# The trigger sends its token to whatever URL it names, so the account may read only this one metric.
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {name: scalingpolicy-reader, namespace: shop}
spec:
  secretTargetRef:
  - {parameter: token, name: scalingpolicy-reader, key: token}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: scalingpolicy-reader, namespace: shop}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: scalingpolicy-reader
  namespace: shop
  annotations: {kubernetes.io/service-account.name: scalingpolicy-reader}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: scalingpolicy-reader, namespace: shop}
rules:
- {apiGroups: [external.metrics.k8s.io], resources: [scalingpolicy@web], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: scalingpolicy-reader, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: scalingpolicy-reader}
subjects:
- {kind: ServiceAccount, name: scalingpolicy-reader, namespace: shop}
