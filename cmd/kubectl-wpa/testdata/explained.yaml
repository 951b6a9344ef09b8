apiVersion: advisor.tidemark.dev/v1alpha1
kind: Recommendation
metadata: {name: web, namespace: shop}
autoscaler: {kind: WatermarkPodAutoscaler, name: web}
target: {apiVersion: apps/v1, kind: Deployment, name: web}
replicas: {current: 4, ready: 4, proposed: 9, recommended: 4}
metrics:
- {name: web.requests, query: "sum:web.requests{env:prod}.rollup(30)", value: "225", timestamp: "2027-03-01T08:59:38Z",
   lowWatermark: "50", highWatermark: "100", position: Above, proposed: 9}
- {name: memory, value: "419430400", timestamp: "2027-03-01T08:59:50Z", lowWatermark: 256Mi, highWatermark: 1Gi, suffix: Gi, position: Within, proposed: 4}
steps:
- {reason: AboveHighWatermark, from: 4, to: 9, message: "web.requests is 225 per pod, above the high watermark of 100"}
- {reason: ScaleUpLimit, from: 9, to: 6, message: "scaleUpLimitFactor allows 50% at a time"}
- {reason: BackoffUpscale, from: 6, to: 4, message: "upscaleForbiddenWindowSeconds allows no scale up until 2027-03-01T09:00:42Z"}
constraints:
  minReplicas: 2
  maxReplicas: 12
  schedules: [office]
  lastScaleTime: "2027-03-01T08:59:42Z"
  scaleUp: {limit: 6, notBefore: "2027-03-01T09:00:42Z", askedSince: "2027-03-01T08:58:00Z"}
  scaleDown: {limit: 3, notBefore: "2027-03-01T09:04:42Z", delaySeconds: 120}
forecast: {mode: Apply, inForce: false, reason: Learning, message: "the watermarks decide until the forecast has enough history; it has 5h of 24h"}
placement:
  schedulable: 5
  limitedBy: CPU
  message: "there is room for 5 replicas (4 on nodes now, and 1 more); no more fit: all 3 nodes lack CPU"
  notModelled: ["Volumes: the pods claim persistent volumes"]
findings:
- {code: WindowShorterThanLag, severity: Warning, message: "spec.upscaleForbiddenWindowSeconds is 60, but the metric lags by 2m, and after a scale the WPA waits for a newer value; set it to 120"}
nextSchedule: {name: sale, from: "2027-03-01T18:00:00Z", until: "2027-03-01T22:00:00Z", minReplicas: 8, maxReplicas: 20}
history:
- time: "2027-03-01T08:59:42Z"
  from: 3
  to: 4
  ready: 3
  metrics: [{name: web.requests, value: "128333m", timestamp: "2027-03-01T08:59:08Z", lowWatermark: "50", highWatermark: "100", position: Above, proposed: 4,
             error: "Datadog answered 503", errorReason: Outage}]
  steps: [{reason: AboveHighWatermark, from: 3, to: 4, message: "web.requests is 128.333 per pod, above the high watermark of 100"}]
- time: "2027-02-28T22:02:11Z"
  from: 10
  to: 8
  ready: 9
  dryRun: true
  metrics: [{name: web.requests, value: "17", timestamp: "2027-02-28T22:00:30Z", lowWatermark: "50", highWatermark: "100", position: Below, proposed: 3}]
  steps:
  - {reason: BelowLowWatermark, from: 10, to: 3, message: "web.requests is 17 per pod, below the low watermark of 50"}
  - {reason: ScaleDownLimit, from: 3, to: 8, message: "scaleDownLimitFactor allows 20% at a time"}
---
apiVersion: advisor.tidemark.dev/v1alpha1
kind: Recommendation
metadata: {name: search, namespace: shop}
autoscaler: {kind: WatermarkPodAutoscaler, name: search}
target: {apiVersion: apps/v1, kind: Deployment, name: search}
replicas: {current: 20, ready: 20, proposed: 26, recommended: 20}
metrics: [{name: search.queries, value: "95", timestamp: "2027-03-01T08:59:30Z", position: Above, proposed: 26}]
steps:
- {reason: Forecast, from: 20, to: 26, message: "the forecast plans for a demand of 2540"}
- {reason: PlacementCap, from: 26, to: 20, message: "there is room for 20 replicas"}
constraints: {minReplicas: 2, maxReplicas: 40, scaleUp: {limit: 30}, scaleDown: {limit: 16, heldBy: "the ScalingPolicy pauses scaling down"}}
forecast: {mode: Apply, inForce: true, reason: Ready, message: "the forecast decides, unless another metric asks for more",
           demand: "2540", replicas: 26, horizonSeconds: 240, expectedOverloadedPercent: 830m, overloadedPercent: 4200m, watchedMinutes: 600, overloadCause: PlacementCap,
           metric: requests, capacity: "100", capacityFrom: CPUFit, startupSeconds: 180, startupFrom: Pods}
placement: {schedulable: 20, limitedBy: PodAntiAffinity}
---
apiVersion: advisor.tidemark.dev/v1alpha1
kind: Recommendation
metadata: {name: "hpa:worker", namespace: shop}
autoscaler: {kind: HorizontalPodAutoscaler, name: worker}
target: {apiVersion: apps/v1, kind: Deployment, name: worker}
replicas: {current: 8, ready: 8, proposed: 4, recommended: 4}
policy: {name: worker, replicas: 3, steps: [{reason: Schedule, from: 0, to: 3, message: 'schedule "office" sets minReplicas to 3'}]}
metrics:
- {name: cpu, type: Resource, targetType: Utilization, value: "35", target: "80", lowWatermark: "72", highWatermark: "88", position: Below, proposed: 4}
- {name: jobs.waiting, type: External, query: "avg:jobs.waiting{queue:mail}.rollup(30)", targetType: AverageValue, value: 3125m, timestamp: "2027-03-01T08:59:31Z",
   target: "10", lowWatermark: "9", highWatermark: "11", position: Below, proposed: 3}
steps:
- {reason: BelowTarget, from: 8, to: 4, message: "cpu is 35% of requests, below the target of 80%"}
- {reason: MayBeHeld, from: 4, to: 4, message: "stabilization may hold this back: the HPA scales down only to the highest count asked for in the last 5m0s, which its controller alone knows"}
constraints: {minReplicas: 1, maxReplicas: 8, scaleUp: {limit: 8}, scaleDown: {limit: 1, delaySeconds: 300}}
placement: {message: "placement is switched off"}
---
apiVersion: advisor.tidemark.dev/v1alpha1
kind: Recommendation
metadata: {name: failing, namespace: shop}
autoscaler: {kind: WatermarkPodAutoscaler, name: failing}
target: {apiVersion: apps/v1, kind: Deployment, name: "fail\e[2Jing"}
replicas: {current: 1, ready: 1, proposed: 1, recommended: 1}
metrics:
- {name: "datadogmetric@shop:lag", lowWatermark: "5", highWatermark: "5", position: Unknown, proposed: 1, errorReason: BadQuery, error: "bad\r\nquery \u009b31m\u202e",
   query: "sum:kafka.consumer_lag{env:production,consumer_group:a-rather-long-name,topic:another-rather-long-name,region:eu-west-1}"}
steps: [{reason: MetricFailed, from: 1, to: 1, message: "no scale down while it fails: \e]0;title\a"}]
constraints: {minReplicas: 1, maxReplicas: 8, scaleUp: {limit: 2}, scaleDown: {limit: 1, heldBy: "datadogmetric@shop:lag fails"}}
---
apiVersion: advisor.tidemark.dev/v1alpha1
kind: Recommendation
metadata: {name: lost, namespace: shop}
autoscaler: {kind: WatermarkPodAutoscaler, name: lost}
target: {kind: Deployment, name: gone}
steps: [{reason: FailedGetScale, message: 'Deployment "gone" does not exist in namespace shop; create it, or correct spec.scaleTargetRef'}]
---
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {name: unwatched, namespace: shop}
---
apiVersion: advisor.tidemark.dev/v1alpha1
kind: Recommendation
metadata: {name: "trial", namespace: shop}
autoscaler: {kind: WatermarkPodAutoscaler, name: trial}
target: {apiVersion: apps/v1, kind: Deployment, name: web}
replicas: {current: 2, ready: 2, proposed: 3, recommended: 2}
metrics: [{name: jobs, lowWatermark: "50", highWatermark: "100", value: "150", position: Above, proposed: 3}]
steps:
- {reason: AboveHighWatermark, from: 2, to: 3, message: "jobs is 150 per pod, above the high watermark of 100"}
- {reason: BackoffUpscale, from: 3, to: 2, message: "upscaleForbiddenWindowSeconds allows no scale up until 2027-03-01T09:00:42Z"}
constraints:
  minReplicas: 1
  maxReplicas: 8
  lastScaleTime: "2027-03-01T08:59:42Z"
  scaleUp: {limit: 3, notBefore: "2027-03-01T09:00:42Z", heldBy: "not applied: spec.dryRun is set"}
  scaleDown: {limit: 1, heldBy: "not applied: spec.dryRun is set"}
---
apiVersion: advisor.tidemark.dev/v1alpha1
kind: Recommendation
metadata: {name: "paused", namespace: shop}
autoscaler: {kind: WatermarkPodAutoscaler, name: paused}
target: {apiVersion: apps/v1, kind: Deployment, name: web}
replicas: {current: 2, ready: 2, proposed: 2, recommended: 2}
metrics: [{name: jobs, lowWatermark: "50", highWatermark: "100", value: "75", position: Within, proposed: 2}]
steps:
- {reason: WithinWatermarks, from: 2, to: 2, message: "jobs is 75 per pod, within the watermarks"}
- {reason: Paused, from: 2, to: 2, message: "the ScalingPolicy pauses all scaling"}
constraints:
  minReplicas: 1
  maxReplicas: 8
  scaleUp: {limit: 3, heldBy: "the ScalingPolicy pauses all scaling"}
  scaleDown: {limit: 1, heldBy: "the ScalingPolicy pauses all scaling"}
---
apiVersion: advisor.tidemark.dev/v1alpha1
kind: Recommendation
metadata: {name: "idle", namespace: shop}
autoscaler: {kind: WatermarkPodAutoscaler, name: idle}
target: {apiVersion: apps/v1, kind: Deployment, name: web}
replicas: {current: 1, ready: 1, proposed: 1, recommended: 1}
metrics: [{name: jobs, lowWatermark: "50", highWatermark: "100", value: "0", position: Below, proposed: 1}]
steps:
- {reason: BelowLowWatermark, from: 1, to: 1, message: "jobs is 0 per pod, below the low watermark of 50"}
- {reason: ScaleToZero, from: 1, to: 1, message: "every metric is 0; if that lasts, the target goes to zero at 2027-03-01T09:10:00Z"}
constraints:
  minReplicas: 1
  maxReplicas: 8
  scaleUp: {limit: 2}
  scaleDown: {limit: 0, delaySeconds: 900, askedSince: "2027-03-01T08:55:00Z"}
---
apiVersion: advisor.tidemark.dev/v1alpha1
kind: Recommendation
metadata: {name: "asleep", namespace: shop}
autoscaler: {kind: WatermarkPodAutoscaler, name: asleep}
target: {apiVersion: apps/v1, kind: Deployment, name: web}
replicas: {current: 0}
metrics: [{name: jobs, lowWatermark: "50", highWatermark: "100", value: "0", position: Unknown}]
steps:
- {reason: ScaleToZero, message: "the target stays at zero until a metric rises above 0 or fails"}
constraints:
  minReplicas: 1
  maxReplicas: 8
  scaleUp: {limit: 1}
  scaleDown: {limit: 0}
---
apiVersion: advisor.tidemark.dev/v1alpha1
kind: Recommendation
metadata: {name: "hpa:over", namespace: shop}
autoscaler: {kind: HorizontalPodAutoscaler, name: over}
target: {apiVersion: apps/v1, kind: Deployment, name: web}
replicas: {current: 9, ready: 9, proposed: 9, recommended: 8}
metrics: [{name: jobs, lowWatermark: "50", highWatermark: "100", value: "75", position: Within, proposed: 9}]
steps:
- {reason: TooManyReplicas, from: 9, to: 8, message: "maxReplicas is 8"}
constraints:
  minReplicas: 1
  maxReplicas: 8
  scaleUp: {limit: 8}
  scaleDown: {limit: 1, delaySeconds: 300}
---
apiVersion: advisor.tidemark.dev/v1alpha1
kind: Recommendation
metadata: {name: "hpa:night", namespace: shop}
autoscaler: {kind: HorizontalPodAutoscaler, name: night}
target: {apiVersion: apps/v1, kind: Deployment, name: night}
replicas: {current: 5, ready: 5, proposed: 5, recommended: 5}
history:
- {time: "2027-03-01T07:00:00Z", from: 6, to: 5, ready: 0, manager: helm, byOther: true, noticedLate: true}
- time: "2027-03-01T03:12:15Z"
  from: 2
  to: 6
  ready: 2
  manager: kube-controller-manager
  metrics: [{name: cpu, type: Resource, targetType: Utilization, value: "240", target: "80", lowWatermark: "72", highWatermark: "88", position: Above, proposed: 6}]
  steps: [{reason: AboveTarget, from: 2, to: 6, message: "cpu is 240% of requests, above the target of 80%"}]
- {time: "2027-03-01T03:09:41Z", from: 8, to: 2, ready: 8, manager: "argocd\e[2J", byOther: true}
- {time: "2027-02-28T21:00:00Z", from: 7, to: 8, ready: 7, manager: kube-controller-manager}
- {time: "2027-02-28T20:00:00Z", from: 4, to: 7, ready: 0, byOther: true}
