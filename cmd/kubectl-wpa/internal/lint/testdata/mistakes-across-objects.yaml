# Helm output with ten mistakes that span objects, each numbered. Right: a finding for each, which names the template.
# Source: fleet/templates/a.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: a, namespace: shop}
spec:
  replicas: 3    # 1: replicas pinned beside an HPA: every Argo sync / helm upgrade resets it
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}}
    spec: {containers: [{name: app, image: a}]}   # 2: no CPU request, HPA on Utilization can never work
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: a, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}
  minReplicas: 2
  maxReplicas: 10
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 5}}}]  # 3: 5% target
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: b, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: b-typo}   # 4: target not in the release
  maxReplicas: 10
  metrics: [{type: External, external: {metric: {name: "datadogmetric@shop:b-rsp"}, target: {type: AverageValue, averageValue: "50"}}}]  # 5: typo of b-rps
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {name: b-rps, namespace: shop}
spec: {query: "sum:trace.http.request.hits{service:b}.as_rate()"}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject    # 6: second autoscaler on Deployment a
metadata: {name: a, namespace: shop}
spec: {scaleTargetRef: {name: a}, triggers: []}
---
apiVersion: tidemark.dev/v1alpha1
kind: ScalingPolicy   # 7: policy for a WPA that does not exist; 8: sale in the past
metadata: {name: chekout, namespace: shop}
spec:
  schedules: [{name: sale, from: "2025-11-26T00:00:00Z", until: "2025-11-30T00:00:00Z", minReplicas: 40}]
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric   # 9: SQS with the default 2m maxAge: always stale in production
metadata: {name: q, namespace: shop}
spec: {query: "max:aws.sqs.approximate_number_of_messages_visible{queuename:q}"}
---
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler   # 10: queue worker without tolerateZero never scales down when the queue is empty
metadata: {name: q, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: q}
  minReplicas: 2
  maxReplicas: 10
  algorithm: average
  metrics: [{type: External, external: {metricName: "datadogmetric@shop:q", metricSelector: {matchLabels: {a: b}}, lowWatermark: "20", highWatermark: "50"}}]
