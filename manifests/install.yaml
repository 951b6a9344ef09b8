# Generated from manifests/chart by "make generate". DO NOT EDIT.
#
# The CRDs and the keys are separate: see docs/install.md.
apiVersion: v1
kind: Namespace
metadata:
  name: tidemark
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tidemark
  namespace: "tidemark"
  labels:
    app.kubernetes.io/name: tidemark
spec:
  # Unlike minAvailable, this never blocks a drain when there is one replica.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: tidemark
---
# Delegates are shown this account's tokens, so it must have no right but to read external metrics.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tidemark-delegate
  namespace: "tidemark"
  labels:
    app.kubernetes.io/name: tidemark
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tidemark
  namespace: "tidemark"
  labels:
    app.kubernetes.io/name: tidemark
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tidemark-capacity
  labels:
    app.kubernetes.io/name: tidemark
rules:
- apiGroups: [tidemark.dev]
  resources: [capacityproviders]
  verbs: [list, watch]
- apiGroups: [tidemark.dev]
  resources: [capacityproviders/status]
  verbs: [patch]
---
# Not part of "view", because a status names nodes, which that role may not read.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tidemark-capacity-reader
  labels:
    app.kubernetes.io/name: tidemark
rules:
- apiGroups: [tidemark.dev]
  resources: [capacityproviders]
  verbs: [get, list, watch]
---
# In this group, each metric's name is a resource.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tidemark-external-metrics-reader
  labels:
    app.kubernetes.io/name: tidemark
rules:
- apiGroups: [external.metrics.k8s.io]
  resources: ["*"]
  verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tidemark-monitoring
  labels:
    app.kubernetes.io/name: tidemark
rules:
- nonResourceURLs: [/metrics]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tidemark-view
  labels:
    app.kubernetes.io/name: tidemark
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
- apiGroups: [datadoghq.com]
  resources: [watermarkpodautoscalers, datadogmetrics]
  verbs: [get, list, watch]
- apiGroups: [tidemark.dev]
  resources: [scalingpolicies]
  verbs: [get, list, watch]
- apiGroups: [advisor.tidemark.dev]
  resources: [recommendations]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tidemark-edit
  labels:
    app.kubernetes.io/name: tidemark
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
- apiGroups: [datadoghq.com]
  resources: [watermarkpodautoscalers, datadogmetrics]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
- apiGroups: [tidemark.dev]
  resources: [scalingpolicies]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
# Not aggregated to view or edit: each request spends the organisation's Datadog quota.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tidemark-history
  labels:
    app.kubernetes.io/name: tidemark
rules:
- apiGroups: [advisor.tidemark.dev]
  resources: [metrichistories]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tidemark-placement
  labels:
    app.kubernetes.io/name: tidemark
rules:
- apiGroups: [""]
  resources: [nodes, resourcequotas, limitranges]
  verbs: [list, watch]
---
# Bound only where Tidemark is to hold the external metrics APIService: by the chart,
# or by "kubectl wpa migrate takeover".
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tidemark-registration
  labels:
    app.kubernetes.io/name: tidemark
rules:
# With a name, create allows a server-side apply of that one object, and no POST.
- apiGroups: [apiregistration.k8s.io]
  resources: [apiservices]
  resourceNames: [v1beta1.external.metrics.k8s.io]
  verbs: [create, patch]
# The ClusterRole tidemark becomes the APIService's owner, so that uninstalling removes both.
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles]
  resourceNames: [tidemark]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tidemark
  labels:
    app.kubernetes.io/name: tidemark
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
- apiGroups: [datadoghq.com]
  resources: [datadogpodautoscalers]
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
- apiGroups: [apiregistration.k8s.io]
  resources: [apiservices]
  resourceNames: [v1alpha1.advisor.tidemark.dev, v1beta1.external.metrics.k8s.io]
  verbs: [get, list, watch]
# Only to keep caBundle current.
- apiGroups: [apiregistration.k8s.io]
  resources: [apiservices]
  resourceNames: [v1alpha1.advisor.tidemark.dev]
  verbs: [patch]
---
# Bound only in the namespaces that use scaleInProtection.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tidemark-scale-in-protection
  labels:
    app.kubernetes.io/name: tidemark
rules:
- apiGroups: [""]
  resources: [pods]
  verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tidemark-capacity
  labels:
    app.kubernetes.io/name: tidemark
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tidemark-capacity}
subjects:
- {kind: ServiceAccount, name: tidemark, namespace: "tidemark"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tidemark-external-metrics-reader
  labels:
    app.kubernetes.io/name: tidemark
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tidemark-external-metrics-reader}
subjects:
- {kind: ServiceAccount, name: horizontal-pod-autoscaler, namespace: kube-system}
- {kind: ServiceAccount, name: tidemark-delegate, namespace: "tidemark"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tidemark-placement
  labels:
    app.kubernetes.io/name: tidemark
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tidemark-placement}
subjects:
- {kind: ServiceAccount, name: tidemark, namespace: "tidemark"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tidemark-registration
  labels:
    app.kubernetes.io/name: tidemark
  # A render without the cluster cannot see that Tidemark still holds the APIService, and
  # would prune the right to keep its caBundle current. Deleting the application removes it.
  annotations:
    argocd.argoproj.io/sync-options: Prune=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tidemark-registration}
subjects:
- {kind: ServiceAccount, name: tidemark, namespace: "tidemark"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tidemark
  labels:
    app.kubernetes.io/name: tidemark
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tidemark}
subjects:
- {kind: ServiceAccount, name: tidemark, namespace: "tidemark"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tidemark-auth-delegator
  labels:
    app.kubernetes.io/name: tidemark
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:auth-delegator"}
subjects:
- {kind: ServiceAccount, name: tidemark, namespace: "tidemark"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tidemark
  namespace: "tidemark"
  labels:
    app.kubernetes.io/name: tidemark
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
  resourceNames:
  - tidemark-state-0
  - tidemark-state-1
  - tidemark-state-2
  - tidemark-state-3
  - tidemark-state-4
  - tidemark-state-5
  - tidemark-state-6
  - tidemark-state-7
  - tidemark-scales-0
  - tidemark-scales-1
  - tidemark-scales-2
  - tidemark-scales-3
  - tidemark-scales-4
  - tidemark-scales-5
  - tidemark-scales-6
  - tidemark-scales-7
  - tidemark-scales-8
  - tidemark-scales-9
  - tidemark-scales-10
  - tidemark-scales-11
  - tidemark-scales-12
  - tidemark-scales-13
  - tidemark-scales-14
  - tidemark-scales-15
  - tidemark-scales-16
  - tidemark-scales-17
  - tidemark-scales-18
  - tidemark-scales-19
  - tidemark-scales-20
  - tidemark-scales-21
  - tidemark-scales-22
  - tidemark-scales-23
  - tidemark-scales-24
  - tidemark-scales-25
  - tidemark-scales-26
  - tidemark-scales-27
  - tidemark-scales-28
  - tidemark-scales-29
  - tidemark-scales-30
  - tidemark-scales-31
  verbs: [get, update]
- apiGroups: [""]
  resources: [serviceaccounts/token]
  resourceNames: [tidemark-delegate]
  verbs: [create]
- apiGroups: [""]
  resources: [secrets]
  verbs: [create]
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [tidemark-certificates]
  verbs: [get, list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tidemark
  namespace: "tidemark"
  labels:
    app.kubernetes.io/name: tidemark
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tidemark}
subjects:
- {kind: ServiceAccount, name: tidemark, namespace: "tidemark"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tidemark-auth-reader
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: tidemark
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: extension-apiserver-authentication-reader}
subjects:
- {kind: ServiceAccount, name: tidemark, namespace: "tidemark"}
---
apiVersion: v1
kind: Service
metadata:
  name: tidemark
  namespace: "tidemark"
  labels:
    app.kubernetes.io/name: tidemark
spec:
  selector:
    app.kubernetes.io/name: tidemark
  ports:
  - {name: https, port: 8443, targetPort: https, protocol: TCP}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tidemark
  namespace: "tidemark"
  labels:
    app.kubernetes.io/name: tidemark
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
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
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: tidemark
      - topologyKey: topology.kubernetes.io/zone
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: tidemark
      containers:
      - name: tidemark
        image: "tidemark:dev"
        imagePullPolicy: IfNotPresent
        args:
        - --secure-port=8443
        - --api-key-file=/etc/datadog/api-key
        - --app-key-file=/etc/datadog/app-key
        # Requests keep coming until every node and kube-apiserver has dropped the endpoint.
        - --shutdown-delay-duration=10s
        - --register-external-metrics
        env:
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}
        - {name: DD_SITE, value: "datadoghq.com"}
        ports:
        - {name: https, containerPort: 8443, protocol: TCP}
        readinessProbe:
          httpGet: {path: /readyz, port: https, scheme: HTTPS}
          periodSeconds: 5
          timeoutSeconds: 3
        livenessProbe:
          httpGet: {path: /livez, port: https, scheme: HTTPS}
          timeoutSeconds: 5
          failureThreshold: 6
        resources:
          requests:
            cpu: 100m
            memory: 192Mi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: keys, mountPath: /etc/datadog, readOnly: true}
      volumes:
      - name: keys
        secret:
          secretName: "datadog-keys"
          items:
          - {key: "api-key", path: api-key}
          - {key: "app-key", path: app-key}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1alpha1.advisor.tidemark.dev
  labels:
    app.kubernetes.io/name: tidemark
spec:
  group: advisor.tidemark.dev
  version: v1alpha1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {namespace: "tidemark", name: tidemark, port: 8443}
---
# A release that still lists the APIService would turn it back and leave the other provider's
# caBundle in it, which fails every read. A deliberate move changes that, or the owner.
# Helm's change of the owner is no such sign, since a revision of this chart can list one.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tidemark-protect-apiservice
  labels:
    app.kubernetes.io/name: tidemark
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [apiregistration.k8s.io]
      apiVersions: ["*"]
      resources: [apiservices]
      resourceNames: [v1beta1.external.metrics.k8s.io]
      operations: [UPDATE]
  variables:
  - name: isTidemarks
    expression: >-
      [oldObject, object].map(api, api.spec.?service.?name.orValue('') == 'tidemark'
      && api.spec.?service.?namespace.orValue('') == 'tidemark')
  validations:
  - expression: >-
      variables.isTidemarks[0] == variables.isTidemarks[1]
      || object.spec.?caBundle != oldObject.spec.?caBundle
      || object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences
      && !request.options.?fieldManager.orValue('').startsWith('helm')
    reason: Forbidden
    message: >-
      this would move every HPA's external metrics to or from Tidemark. Take the APIService out of the release
      as "kubectl wpa migrate status" says, or move it with "kubectl wpa migrate takeover" or "handback"
---
# Datadog's charts delete these CRDs when they are uninstalled, and a CRD takes all its objects with it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tidemark-protect-crds
  labels:
    app.kubernetes.io/name: tidemark
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [apiextensions.k8s.io]
      apiVersions: ["*"]
      resources: [customresourcedefinitions]
      operations: [DELETE]
  validations:
  # By oldObject, since a request to delete a collection has no name.
  - expression: >-
      !(oldObject.metadata.name in ['watermarkpodautoscalers.datadoghq.com', 'datadogmetrics.datadoghq.com', 'datadogmonitors.datadoghq.com'])
      || oldObject.metadata.?annotations[?'tidemark.dev/allow-deletion'].orValue('') == 'true'
    reason: Forbidden
    message: >-
      deleting this CRD would delete all its objects. To remove its Helm release, run "kubectl wpa migrate protect"
      and uninstall again. To delete the objects too, annotate the CRD with tidemark.dev/allow-deletion=true
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: tidemark-protect-apiservice
  labels:
    app.kubernetes.io/name: tidemark
spec:
  policyName: tidemark-protect-apiservice
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: tidemark-protect-crds
  labels:
    app.kubernetes.io/name: tidemark
spec:
  policyName: tidemark-protect-crds
  validationActions: [Deny]
