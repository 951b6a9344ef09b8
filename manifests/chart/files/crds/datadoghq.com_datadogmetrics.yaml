---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: datadogmetrics.datadoghq.com
spec:
  group: datadoghq.com
  names:
    kind: DatadogMetric
    listKind: DatadogMetricList
    plural: datadogmetrics
    singular: datadogmetric
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Active')].status
      name: active
      type: string
    - jsonPath: .status.conditions[?(@.type=='Valid')].status
      name: valid
      type: string
    - jsonPath: .status.currentValue
      name: value
      type: string
    - jsonPath: .status.autoscalerReferences
      name: references
      type: string
    - jsonPath: .status.conditions[?(@.type=='Updated')].lastUpdateTime
      name: update time
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          DatadogMetric gives a Datadog query a name. Autoscalers read its value as the
          external metric datadogmetric@NAMESPACE:NAME.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: The query, and how old its points may be.
            properties:
              externalMetricName:
                description: Set by the Cluster Agent on the objects that it generated.
                  Tidemark ignores it.
                type: string
              maxAge:
                description: |-
                  The age of the oldest point to accept, such as 90s or 15m. Raise it for
                  metrics that reach Datadog late. Defaults to the server's --max-age.
                type: string
              query:
                description: |-
                  One Datadog query that returns one series. It is sent as written, after
                  %%tag_kube_cluster_name%% and allowed %%env_NAME%% variables are expanded.
                type: string
              timeWindow:
                description: |-
                  How far back to look, such as 30m. Defaults to maxAge, and is never less
                  than the server's --window.
                type: string
            type: object
          status:
            description: The latest value, who reads it, and why it is missing if
              it is.
            properties:
              autoscalerReferences:
                description: The autoscalers that read this metric, as in "hpa:shop/web,
                  wpa:shop/jobs".
                type: string
              conditions:
                description: Active, Valid, Updated and Error.
                items:
                  description: Condition is one aspect of a DatadogMetric's state.
                  properties:
                    lastTransitionTime:
                      description: When status last changed.
                      format: date-time
                      type: string
                    lastUpdateTime:
                      description: When this was written. For Updated, the time of
                        the value's point.
                      format: date-time
                      type: string
                    message:
                      description: The cause of the failure, and its remedy.
                      type: string
                    reason:
                      description: The kind of failure, if there is one.
                      type: string
                    status:
                      description: True or False.
                      type: string
                    type:
                      description: Active, Valid, Updated or Error.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              currentValue:
                description: |-
                  The last good value as a decimal number, or 0 before there is one. It stays
                  after a failure, so read it together with the Valid condition.
                type: string
            required:
            - currentValue
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
