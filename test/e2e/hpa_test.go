package e2e

import "testing"

func TestHPAScalesOnDatadogMetric(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	newDeployment(t, namespace, "worker", 2)

	// Only this exact query has data, so the selector must have reached Datadog.
	const query = "avg:hpa.jobs.waiting{queue:mail}.rollup(1)"
	cluster.Datadog.Set(query, 500)
	apply(t, namespace, `
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: worker}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
  minReplicas: 1
  maxReplicas: 10
  metrics:
  - type: External
    external:
      metric:
        name: hpa.jobs.waiting
        selector:
          matchLabels: {queue: mail}
      target: {type: AverageValue, averageValue: "100"}
`)
	eventually(t, hasReadyReplicas(t, namespace, "worker", 5))

	cluster.Datadog.Set(query, 300)
	eventually(t, hasReadyReplicas(t, namespace, "worker", 3))
}
