---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: watermarkpodautoscalers.datadoghq.com
spec:
  group: datadoghq.com
  names:
    kind: WatermarkPodAutoscaler
    listKind: WatermarkPodAutoscalerList
    plural: watermarkpodautoscalers
    shortNames:
    - wpa
    singular: watermarkpodautoscaler
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="ScalingActive")].status
      name: scaling active
      type: string
    - jsonPath: .status.lastConditionType
      name: condition
      type: string
    - jsonPath: .status.lastConditionState
      name: condition state
      type: string
    - jsonPath: .status.currentMetrics[*].external.currentValue..
      name: value
      type: string
    - jsonPath: .spec..highWatermark
      name: high watermark
      type: string
    - jsonPath: .spec..lowWatermark
      name: low watermark
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: age
      type: date
    - jsonPath: .spec.minReplicas
      name: min replicas
      type: integer
    - jsonPath: .spec.maxReplicas
      name: max replicas
      type: integer
    - jsonPath: .status.conditions[?(@.type=="DryRun")].status
      name: dry-run
      type: string
    - jsonPath: .status.lastScaleTime
      name: last scale
      type: date
    - jsonPath: .status.scalingEventsCount
      name: scale count
      priority: 1
      type: integer
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          WatermarkPodAutoscaler scales a workload to keep its metrics between a low
          and a high watermark.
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
            description: What to scale, on which metrics, and how fast.
            properties:
              algorithm:
                description: |-
                  "absolute" (the default) compares a metric's value with the watermarks as
                  it is. "average" first divides it by the ready pods.
                type: string
              convergeTowardsWatermark:
                description: |-
                  Keep moving inside the band, one modulo at a time: "highwatermark" sheds
                  replicas and "lowwatermark" adds them. By default nothing moves there.
                type: string
              downscaleDelayBelowWatermarkSeconds:
                description: Seconds that a metric must stay below its band before
                  a scale down.
                format: int32
                minimum: 0
                type: integer
              downscaleForbiddenWindowSeconds:
                description: Seconds after any scale during which there is no scale
                  down. Defaults to 300.
                format: int32
                minimum: 1
                type: integer
              dryRun:
                description: Decide and report, but leave the target alone.
                type: boolean
              maxReplicas:
                description: The most replicas. It must be set, and at least minReplicas.
                format: int32
                minimum: 1
                type: integer
              metrics:
                description: The metrics to scale on. The one that asks for the most
                  replicas wins.
                items:
                  description: MetricSpec is one metric with its watermarks.
                  properties:
                    external:
                      description: A metric from Datadog.
                      properties:
                        highWatermark:
                          anyOf:
                          - type: integer
                          - type: string
                          description: Above this, add replicas.
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        lowWatermark:
                          anyOf:
                          - type: integer
                          - type: string
                          description: Below this, remove replicas.
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        metricName:
                          description: A Datadog metric name, or datadogmetric@[namespace:]name.
                          type: string
                        metricSelector:
                          description: Tags that filter a plain metric name. Without
                            any, it spans the organisation.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                      required:
                      - metricName
                      type: object
                    resource:
                      description: CPU or memory from metrics.k8s.io, summed over
                        the target's pods.
                      properties:
                        highWatermark:
                          anyOf:
                          - type: integer
                          - type: string
                          description: Above this, add replicas.
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        lowWatermark:
                          anyOf:
                          - type: integer
                          - type: string
                          description: Below this, remove replicas.
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        metricSelector:
                          description: Counts only those of the target's pods that
                            have these labels.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                        name:
                          description: cpu or memory.
                          type: string
                      required:
                      - name
                      type: object
                    type:
                      description: External or Resource, naming the field that is
                        set.
                      type: string
                  required:
                  - type
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              minAvailableReplicaPercentage:
                description: Metrics are not used while less than this percentage
                  of the pods is ready.
                format: int32
                maximum: 100
                type: integer
              minReplicas:
                description: The fewest replicas. Defaults to 1.
                format: int32
                minimum: 1
                type: integer
              readinessDelaySeconds:
                description: Seconds for which a Pending pod counts as ready, and
                  a new pod's CPU is ignored.
                format: int32
                minimum: 1
                type: integer
              recommender:
                description: An HTTP service that proposes the replica count, in place
                  of metrics.
                properties:
                  highWatermark:
                    anyOf:
                    - type: integer
                    - type: string
                    description: Above this, add replicas.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                  lowWatermark:
                    anyOf:
                    - type: integer
                    - type: string
                    description: Below this, remove replicas.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                  settings:
                    additionalProperties:
                      type: string
                    description: Passed to the service as they are.
                    type: object
                  targetType:
                    description: What the watermarks measure, in the service's own
                      terms.
                    type: string
                  tlsConfig:
                    description: How to verify the service, and to authenticate to
                      it.
                    properties:
                      caFile:
                        description: The certificate authorities to trust.
                        type: string
                      certFile:
                        description: The client certificate.
                        type: string
                      insecureSkipVerify:
                        description: Accept any certificate from the service.
                        type: boolean
                      keyFile:
                        description: The client certificate's private key.
                        type: string
                      maxVersion:
                        description: The newest protocol version to use, from TLS10
                          to TLS13.
                        pattern: ^TLS1[0-3]$
                        type: string
                      minVersion:
                        description: The oldest protocol version to use, from TLS10
                          to TLS13.
                        pattern: ^TLS1[0-3]$
                        type: string
                      serverName:
                        description: The name to expect in the service's certificate,
                          if not the URL's host.
                        type: string
                    type: object
                  url:
                    description: Where to send requests. Tidemark's operator must
                      have allowed it.
                    type: string
                required:
                - url
                type: object
              replicaScalingAbsoluteModulo:
                description: Round proposals up to a multiple of this. Defaults to
                  1.
                format: int32
                minimum: 1
                type: integer
              scaleDownLimitFactor:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  The most that one scale may remove, in percent (under 100) of the current
                  count, and at least one replica. 0 forbids scaling down. Defaults to 20.
                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                x-kubernetes-int-or-string: true
              scaleTargetRef:
                description: 'The workload to scale: any kind with a scale subresource,
                  in this namespace.'
                properties:
                  apiVersion:
                    description: The object's API group and version, such as apps/v1.
                    type: string
                  kind:
                    description: The object's kind, such as Deployment.
                    type: string
                  name:
                    description: The object's name.
                    type: string
                required:
                - kind
                - name
                type: object
              scaleUpLimitFactor:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  The most that one scale may add, in percent of the current count, and at
                  least one replica. 0 forbids scaling up. Defaults to 50.
                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                x-kubernetes-int-or-string: true
              tolerance:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  How far past a watermark a value must be, as a fraction from 0 to 1.
                  Quote it, as in "0.05": a bare decimal is refused. Defaults to "0.1".
                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                x-kubernetes-int-or-string: true
              tolerateZero:
                description: |-
                  Believe an External metric or a recommender that says exactly 0. Otherwise
                  a zero is taken for a fault, and holds the current count.
                type: boolean
              upscaleDelayAboveWatermarkSeconds:
                description: Seconds that a metric must stay above its band before
                  a scale up.
                format: int32
                minimum: 0
                type: integer
              upscaleForbiddenWindowSeconds:
                description: Seconds after any scale during which there is no scale
                  up. Defaults to 60.
                format: int32
                minimum: 1
                type: integer
            required:
            - scaleTargetRef
            type: object
          status:
            description: The latest decision.
            properties:
              conditions:
                description: Whether the autoscaler can scale, and what holds it back.
                items:
                  description: Condition is one aspect of the autoscaler's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause in words, with any remedy.
                      type: string
                    reason:
                      description: The cause, in CamelCase.
                      type: string
                    status:
                      description: True, False or Unknown.
                      type: string
                    type:
                      description: The aspect, such as AbleToScale.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              currentMetrics:
                description: |-
                  The figures that were compared with the watermarks. In a large cluster
                  they can lag; the Recommendation of the same name is always live.
                items:
                  description: MetricStatus is one metric's figure, in the shape of
                    autoscaling/v2beta1.
                  properties:
                    containerResource:
                      description: Never set; part of the autoscaling/v2beta1 shape.
                      properties:
                        container:
                          type: string
                        currentAverageUtilization:
                          format: int32
                          type: integer
                        currentAverageValue:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        name:
                          description: ResourceName is the name identifying various
                            resources in a ResourceList.
                          type: string
                      required:
                      - container
                      - currentAverageValue
                      - name
                      type: object
                    external:
                      description: An External metric, or a recommender's observed
                        value.
                      properties:
                        currentAverageValue:
                          anyOf:
                          - type: integer
                          - type: string
                          description: Never set.
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        currentValue:
                          anyOf:
                          - type: integer
                          - type: string
                          description: The value, divided by the ready pods under
                            the average algorithm.
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        metricName:
                          description: The metric's name in the spec.
                          type: string
                        metricSelector:
                          description: The metric's selector in the spec.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                      required:
                      - currentValue
                      - metricName
                      type: object
                    object:
                      description: Never set; part of the autoscaling/v2beta1 shape.
                      properties:
                        averageValue:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        currentValue:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        metricName:
                          type: string
                        selector:
                          description: |-
                            A label selector is a label query over a set of resources. The result of matchLabels and
                            matchExpressions are ANDed. An empty label selector matches all objects. A null
                            label selector matches no objects.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                        target:
                          description: CrossVersionObjectReference names an object
                            in the same namespace.
                          properties:
                            apiVersion:
                              description: The object's API group and version, such
                                as apps/v1.
                              type: string
                            kind:
                              description: The object's kind, such as Deployment.
                              type: string
                            name:
                              description: The object's name.
                              type: string
                          required:
                          - kind
                          - name
                          type: object
                      required:
                      - currentValue
                      - metricName
                      - target
                      type: object
                    pods:
                      description: Never set; part of the autoscaling/v2beta1 shape.
                      properties:
                        currentAverageValue:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        metricName:
                          type: string
                        selector:
                          description: |-
                            A label selector is a label query over a set of resources. The result of matchLabels and
                            matchExpressions are ANDed. An empty label selector matches all objects. A null
                            label selector matches no objects.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                      required:
                      - currentAverageValue
                      - metricName
                      type: object
                    resource:
                      description: A Resource metric.
                      properties:
                        currentAverageUtilization:
                          description: Never set.
                          format: int32
                          type: integer
                        currentAverageValue:
                          anyOf:
                          - type: integer
                          - type: string
                          description: The sum over the pods, divided by their number
                            under the average algorithm.
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        name:
                          description: cpu or memory.
                          type: string
                      required:
                      - currentAverageValue
                      - name
                      type: object
                    type:
                      description: External or Resource, naming the field that is
                        set.
                      type: string
                  required:
                  - type
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              currentReplicas:
                description: The count in the target's spec when the decision was
                  made.
                format: int32
                type: integer
              desiredReplicas:
                description: The count that was applied, or that a dry run would apply.
                format: int32
                type: integer
              lastConditionState:
                description: The status of that condition.
                type: string
              lastConditionType:
                description: The type of the condition that changed last.
                type: string
              lastScaleTime:
                description: When the replica count was last changed, or a dry run
                  would have changed it.
                format: date-time
                type: string
              observedGeneration:
                description: The generation of the spec that this status describes.
                format: int64
                type: integer
              scalingEventsCount:
                description: How many times that has happened.
                format: int32
                type: integer
            required:
            - currentReplicas
            - desiredReplicas
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
