package main

import (
	"math"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

func TestAdviseOffersAForecastThatBacktestConfirms(t *testing.T) {
	t.Parallel()
	term, datadog := newShop(t)
	const hpa = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: office, namespace: shop}, spec: {
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: office}, minReplicas: 2, maxReplicas: 40, metrics: [`
	term.put(t, hpa+`{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 45}}}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: office, namespace: shop}, spec: {replicas: 9, selector: {matchLabels: {app: office}},
  template: {spec: {containers: [{name: app, resources: {requests: {cpu: 1, memory: 2Gi}}}]}}}}`)
	// From nine to five the load is three times as high, and it gets there in ten minutes.
	cores := func(at time.Time) float64 {
		since := at.Sub(at.Truncate(24 * time.Hour).Add(9 * time.Hour)).Minutes()
		if since < 0 || since > 8*60 {
			return 4
		}
		return 4 + 8*min(since/10, 1)
	}
	for metric, value := range map[string]func(time.Time) float64{
		"kubernetes.cpu.usage.total":                   func(at time.Time) float64 { return 1e9 * cores(at) },
		"kubernetes_state.deployment.replicas_desired": func(at time.Time) float64 { return math.Ceil(cores(at) / 0.45) },
	} {
		datadog.AddSeries(metric, fakedatadog.Series{Value: value, Tags: []string{"kube_cluster_name:demo", "kube_namespace:shop", "kube_deployment:office", "kube_container_name:app"}})
	}
	term.run("advise office" + aWeek)
	term.run("advise office -o patch --forecast" + aWeek)
	term.run("advise office --forecast" + aWeek)

	term.pipe(hpa+`{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 81}}},
  {type: External, external: {metric: {name: scalingpolicy@office}, target: {type: AverageValue, averageValue: "1"}}}]}}
---
{apiVersion: tidemark.dev/v1alpha1, kind: ScalingPolicy, metadata: {name: office, namespace: shop}, spec: {
  autoscalerRef: {kind: HorizontalPodAutoscaler}, predictive: {mode: Apply, capacityPerReplica: 900m, overloadBudgetPercent: "0.1"}}}`,
		"backtest hpa:office -f - --warmup 4d"+aWeek)
}
