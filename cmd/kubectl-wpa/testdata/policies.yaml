# A freeze reaches the first two HPAs, and not the other three.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 9
  metrics: [{type: External, external: {metric: {name: scalingpolicy@web}, target: {type: AverageValue, averageValue: "1"}}}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: keda-hpa-mail, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: keda-hpa-mail}
  maxReplicas: 9
  metrics: [{type: External, external: {metric: {name: s1-metric-api-items-0-value, selector: {matchLabels: {scaledobject.keda.sh/name: mail}}}, target: {type: AverageValue, averageValue: "1"}}}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, namespace: blog}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 9
  metrics: [{type: External, external: {metric: {name: scalingpolicy@web}, target: {type: AverageValue, averageValue: "1"}}}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: lacking, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: lacking}
  maxReplicas: 9
  metrics: [{type: External, external: {metric: {name: requests}, target: {type: AverageValue, averageValue: "1"}}}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: doubled, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: doubled}
  maxReplicas: 9
  metrics: [{type: External, external: {metric: {name: scalingpolicy@doubled}, target: {type: Value, value: "1"}}}]
---
apiVersion: tidemark.dev/v1alpha1
kind: ScalingPolicy
metadata: {name: web, namespace: shop}
spec: {autoscalerRef: {kind: HorizontalPodAutoscaler, name: web}}
---
apiVersion: tidemark.dev/v1alpha1
kind: ScalingPolicy
metadata: {name: mail, namespace: shop}
spec: {autoscalerRef: {kind: HorizontalPodAutoscaler, name: keda-hpa-mail}}
---
apiVersion: tidemark.dev/v1alpha1
kind: ScalingPolicy
metadata: {name: lacking, namespace: shop}
spec: {autoscalerRef: {kind: HorizontalPodAutoscaler, name: lacking}}
---
apiVersion: tidemark.dev/v1alpha1
kind: ScalingPolicy
metadata: {name: doubled, namespace: shop}
spec: {autoscalerRef: {kind: HorizontalPodAutoscaler, name: doubled}}
