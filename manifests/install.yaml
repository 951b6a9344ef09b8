# Apply manifests/crds/ first, and create the Secret that holds the keys:
#   kubectl -n tidemark create secret generic datadog-keys --from-file=api-key --from-file=app-key
apiVersion: v1
kind: Namespace
metadata:
  name: tidemark
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tidemark
  namespace: tidemark
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tidemark
rules:
- apiGroups: [datadoghq.com]
  resources: [watermarkpodautoscalers, datadogmetrics, datadogmonitors]
  verbs: [get, list, watch]
# Only to remove the finalizer that Datadog's controller left on a deleted WPA.
- apiGroups: [datadoghq.com]
  resources: [watermarkpodautoscalers]
  verbs: [patch]
- apiGroups: [datadoghq.com]
  resources: [watermarkpodautoscalers/status, datadogmetrics/status]
  verbs: [update, patch]
- apiGroups: [tidemark.dev]
  resources: [scalingpolicies]
  verbs: [list, watch]
- apiGroups: [tidemark.dev]
  resources: [scalingpolicies/status]
  verbs: [patch]
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [pods, namespaces]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [deployments, statefulsets, replicasets]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [deployments/scale, statefulsets/scale, replicasets/scale]
  verbs: [update]
- apiGroups: [""]
  resources: [replicationcontrollers/scale]
  verbs: [get, update]
- apiGroups: [argoproj.io]
  resources: [rollouts/scale]
  verbs: [get, update]
- apiGroups: [metrics.k8s.io]
  resources: [pods]
  verbs: [list]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tidemark
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tidemark}
subjects:
- {kind: ServiceAccount, name: tidemark, namespace: tidemark}
---
# Not bound: a namespace that uses scaleInProtection grants it with a RoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tidemark-scale-in-protection
rules:
- apiGroups: [""]
  resources: [pods]
  verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tidemark
  namespace: tidemark
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [tidemark]
  verbs: [get, update]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [create, list, watch]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [tidemark-state-0, tidemark-state-1, tidemark-state-2, tidemark-state-3, tidemark-state-4, tidemark-state-5, tidemark-state-6, tidemark-state-7]
  verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tidemark
  namespace: tidemark
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tidemark}
subjects:
- {kind: ServiceAccount, name: tidemark, namespace: tidemark}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tidemark-auth-delegator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:auth-delegator"}
subjects:
- {kind: ServiceAccount, name: tidemark, namespace: tidemark}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tidemark-auth-reader
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: extension-apiserver-authentication-reader}
subjects:
- {kind: ServiceAccount, name: tidemark, namespace: tidemark}
---
# In this group, each metric's name is a resource.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tidemark-external-metrics-reader
rules:
- apiGroups: [external.metrics.k8s.io]
  resources: ["*"]
  verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tidemark-external-metrics-reader
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tidemark-external-metrics-reader}
subjects:
- {kind: ServiceAccount, name: horizontal-pod-autoscaler, namespace: kube-system}
---
apiVersion: v1
kind: Service
metadata:
  name: tidemark
  namespace: tidemark
spec:
  selector:
    app.kubernetes.io/name: tidemark
  ports:
  - {name: https, port: 8443, targetPort: https}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tidemark
  namespace: tidemark
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: tidemark
  template:
    metadata:
      labels:
        app.kubernetes.io/name: tidemark
    spec:
      serviceAccountName: tidemark
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: tidemark
        image: tidemark:dev
        args:
        - --secure-port=8443
        - --api-key-file=/etc/datadog/api-key
        - --app-key-file=/etc/datadog/app-key
        env:
        - name: DD_SITE
          value: datadoghq.com
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef: {fieldPath: metadata.namespace}
        ports:
        - {name: https, containerPort: 8443}
        readinessProbe:
          httpGet: {path: /readyz, port: https, scheme: HTTPS}
          periodSeconds: 5
        livenessProbe:
          httpGet: {path: /livez, port: https, scheme: HTTPS}
          failureThreshold: 6
        resources:
          requests: {cpu: 100m, memory: 192Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: keys, mountPath: /etc/datadog, readOnly: true}
      volumes:
      - name: keys
        secret: {secretName: datadog-keys}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1beta1.external.metrics.k8s.io
spec:
  group: external.metrics.k8s.io
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {namespace: tidemark, name: tidemark, port: 8443}
  insecureSkipTLSVerify: true
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1alpha1.advisor.tidemark.dev
spec:
  group: advisor.tidemark.dev
  version: v1alpha1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {namespace: tidemark, name: tidemark, port: 8443}
  insecureSkipTLSVerify: true
