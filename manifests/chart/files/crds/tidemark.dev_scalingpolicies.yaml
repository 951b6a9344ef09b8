---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: scalingpolicies.tidemark.dev
spec:
  group: tidemark.dev
  names:
    kind: ScalingPolicy
    listKind: ScalingPolicyList
    plural: scalingpolicies
    singular: scalingpolicy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.autoscaler
      name: Autoscaler
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.activeSchedules
      name: Active schedules
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          ScalingPolicy adds controls to one WatermarkPodAutoscaler (WPA) or HorizontalPodAutoscaler
          (HPA). An HPA follows it by reading the External metric scalingpolicy@NAME.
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
            description: The controls. Every one is optional.
            properties:
              autoscalerRef:
                description: The autoscaler to extend. Defaults to the WPA with the
                  policy's name.
                properties:
                  kind:
                    description: The autoscaler's kind. Defaults to WatermarkPodAutoscaler.
                    enum:
                    - WatermarkPodAutoscaler
                    - HorizontalPodAutoscaler
                    type: string
                  name:
                    description: The autoscaler's name. Defaults to the policy's.
                    maxLength: 253
                    minLength: 1
                    type: string
                type: object
              fallback:
                description: A floor on replicas while a metric fails.
                properties:
                  after:
                    description: How long a metric must have failed, such as 5m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 0s to 168h, such as 5m
                      rule: self.matches('^([0-9]{1,6}([.][0-9]+)?[hms])+$') && duration(self)
                        >= duration('0s') && duration(self) <= duration('168h')
                  replicas:
                    description: The floor. It never exceeds the maximum in force.
                    format: int32
                    minimum: 1
                    type: integer
                required:
                - after
                - replicas
                type: object
              pause:
                description: Stops scaling in one direction or both, even to meet
                  the bounds.
                properties:
                  scaleDown:
                    description: Remove no replicas.
                    type: boolean
                  scaleUp:
                    description: Add no replicas.
                    type: boolean
                type: object
              placement:
                description: What to do when the replicas asked for would not fit
                  on today's nodes.
                properties:
                  mode:
                    default: Advise
                    description: |-
                      Advise only reports what fits. Cap, for a cluster that cannot grow, holds a
                      scale up at what fits; it never removes a replica.
                    enum:
                    - Advise
                    - Cap
                    type: string
                type: object
              predictive:
                description: Chooses replicas from a forecast of demand, to meet an
                  overload budget.
                properties:
                  capacityPerReplica:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      The demand that one replica can carry, in the metric's units, such as "100", or
                      in cores. By default it is measured.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a quantity above 0, such as "100", "0.5" or
                        "2Mi"
                      rule: 'type(self) == int ? self > 0 : self.matches(''^[0-9]{0,18}[.]?[0-9]{1,9}([numkMGTP]|[KMGTP]i)?$'')
                        && self.matches(''[1-9]'')'
                  mode:
                    default: Advise
                    description: |-
                      Advise only shows the forecast. Apply uses it in place of that metric's watermarks, or
                      asks an HPA for it; other metrics, bounds, limits, windows and pauses still hold.
                    enum:
                    - Advise
                    - Apply
                    type: string
                  overloadBudgetPercent:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      The share of minutes in which demand may exceed capacity, in percent, from
                      "0.1" to "25". Defaults to "1".
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a percentage from "0.1" to "25"
                      rule: 'type(self) == int ? self >= 1 && self <= 25 : self.matches(''^[0-9]{0,6}[.]?[0-9]{1,6}m?$'')
                        && quantity(self).compareTo(quantity(''0.1'')) >= 0 && quantity(self).compareTo(quantity(''25''))
                        <= 0'
                  startup:
                    description: How long a new replica takes until it serves, such
                      as 3m. By default it is measured.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 0s to 1h, such as 3m
                      rule: self.matches('^([0-9]{1,6}([.][0-9]+)?[hms])+$') && duration(self)
                        >= duration('0s') && duration(self) <= duration('1h')
                type: object
              scaleInProtection:
                description: Removes idle pods first, and never a busy one.
                properties:
                  query:
                    description: |-
                      A Datadog query with one series for each pod, such as
                      "sum:jobs.running{service:web} by {pod_name}". A pod is idle only while its
                      value is zero or less; one that is missing from the reply is busy.
                    maxLength: 4096
                    type: string
                    x-kubernetes-validations:
                    - message: must group by one tag that holds the pod's name, such
                        as 'by {pod_name}'
                      rule: self.matches('by[[:space:]]*[{][^,{}]+[}]')
                required:
                - query
                type: object
              scaleToZero:
                description: Removes every replica while all metrics are zero.
                properties:
                  after:
                    description: How long every metric must have been exactly zero,
                      such as 15m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 1s to 168h, such as 15m
                      rule: self.matches('^([0-9]{1,6}([.][0-9]+)?[hms])+$') && duration(self)
                        >= duration('1s') && duration(self) <= duration('168h')
                required:
                - after
                type: object
              schedules:
                description: |-
                  Periods with other bounds. Where several overlap, the highest minimum and
                  the highest maximum hold.
                items:
                  description: |-
                    Schedule moves the bounds for a period: a recurring one (start and duration)
                    or a single one (from and until).
                  properties:
                    duration:
                      description: How long each period lasts in elapsed time, such
                        as 10h.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be a duration from 1s to 8784h, such as 10h
                        rule: self.matches('^([0-9]{1,6}([.][0-9]+)?[hms])+$') &&
                          duration(self) >= duration('1s') && duration(self) <= duration('8784h')
                    from:
                      description: When the single period starts.
                      format: date-time
                      type: string
                    maxReplicas:
                      description: |-
                        The maximum during the period. Replicas come down to it within the WPA's
                        limits and windows, and not while above the high watermark or without data.
                      format: int32
                      minimum: 1
                      type: integer
                    minReplicas:
                      description: The minimum during the period. It raises a lower
                        maximum with it.
                      format: int32
                      minimum: 1
                      type: integer
                    name:
                      description: Identifies the schedule in status and recommendations.
                      maxLength: 63
                      minLength: 1
                      type: string
                    start:
                      description: |-
                        When each period starts, as five cron fields, such as "0 8 * * 1-5". A time
                        that the clocks skip starts as they change; one that they repeat starts once.
                      maxLength: 128
                      type: string
                      x-kubernetes-validations:
                      - message: must be five cron fields (minute 0-59, hour 0-23,
                          day 1-31, month 1-12, weekday 0-6 from Sunday), such as
                          '0 8 * * 1-5'
                        rule: self.matches('^(?i)([*]|[0-5]?[0-9](-[0-5]?[0-9])?)(/[1-9][0-9]?)?(,([*]|[0-5]?[0-9](-[0-5]?[0-9])?)(/[1-9][0-9]?)?)*
                          +([*]|([01]?[0-9]|2[0-3])(-([01]?[0-9]|2[0-3]))?)(/[1-9][0-9]?)?(,([*]|([01]?[0-9]|2[0-3])(-([01]?[0-9]|2[0-3]))?)(/[1-9][0-9]?)?)*
                          +([*]|(0?[1-9]|[12][0-9]|3[01])(-(0?[1-9]|[12][0-9]|3[01]))?)(/[1-9][0-9]?)?(,([*]|(0?[1-9]|[12][0-9]|3[01])(-(0?[1-9]|[12][0-9]|3[01]))?)(/[1-9][0-9]?)?)*
                          +([*]|(0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(-(0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))?)(/[1-9][0-9]?)?(,([*]|(0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(-(0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))?)(/[1-9][0-9]?)?)*
                          +([*]|([0-6]|sun|mon|tue|wed|thu|fri|sat)(-([0-6]|sun|mon|tue|wed|thu|fri|sat))?)(/[1-9][0-9]?)?(,([*]|([0-6]|sun|mon|tue|wed|thu|fri|sat)(-([0-6]|sun|mon|tue|wed|thu|fri|sat))?)(/[1-9][0-9]?)?)*$')
                    timeZone:
                      description: The IANA time zone of start, such as Europe/Paris.
                        Defaults to UTC.
                      maxLength: 64
                      type: string
                      x-kubernetes-validations:
                      - message: must be an IANA time zone, such as Europe/Paris
                        rule: self != 'Local' && self.matches('^[A-Za-z][A-Za-z0-9_+/-]*$')
                          && timestamp('2020-01-01T00:00:00Z').getHours(self) >= 0
                    until:
                      description: When it ends.
                      format: date-time
                      type: string
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: give either start and duration, or from and until
                    rule: 'has(self.start) ? has(self.duration) && !has(self.from)
                      && !has(self.until) : has(self.from) && has(self.until) && !has(self.duration)'
                  - message: timeZone goes with start; from and until carry their
                      own offset
                    rule: has(self.start) || !has(self.timeZone)
                  - message: until must be later than from
                    rule: '!has(self.from) || !has(self.until) || self.from < self.until'
                  - message: give minReplicas, maxReplicas or both
                    rule: has(self.minReplicas) || has(self.maxReplicas)
                  - message: minReplicas must not exceed maxReplicas
                    rule: '!has(self.minReplicas) || !has(self.maxReplicas) || self.minReplicas
                      <= self.maxReplicas'
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            type: object
          status:
            description: Whether the policy is in force.
            properties:
              activeSchedules:
                description: The schedules that are in force now.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              autoscaler:
                description: The name of the autoscaler that the policy extends.
                type: string
              conditions:
                description: Ready is true while all of the policy is in force.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              failingSince:
                description: Since when a metric of the HPA has failed, while the
                  policy has a fallback.
                format: date-time
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
