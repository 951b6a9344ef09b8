// Package bench measures the built program on a real control plane.
package bench

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
	"github.com/tidemark-autoscaler/tidemark/test/stack"
)

const workloads = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: app}]}
---
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 4
  algorithm: average
  scaleUpLimitFactor: 100
  scaleDownLimitFactor: 50
  upscaleForbiddenWindowSeconds: 1
  downscaleForbiddenWindowSeconds: 1
  metrics:
  - {type: External, external: {metricName: load, highWatermark: 100}}
`

// BenchmarkReaction times one WPA, from the moment that the Datadog stand-in
// first puts a new value in a reply until a watch sees the target scaled.
func BenchmarkReaction(b *testing.B) {
	must := func(err error) {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
	}
	cluster, err := stack.Start(b.Context(), stack.Options{Tidemark: stack.Settings{Flags: []string{"--leader-elect"}}})
	must(err)
	b.Cleanup(func() { must(cluster.Close()) })
	cluster.Datadog.Set("load", 200)
	must(cluster.Apply(b.Context(), metav1.NamespaceDefault, workloads))
	changes, err := cluster.Kube.AppsV1().Deployments(metav1.NamespaceDefault).Watch(b.Context(), metav1.ListOptions{ResourceVersion: "0"})
	must(err)
	defer changes.Stop()
	await := func(done func(*appsv1.Deployment) bool) {
		for {
			select {
			case change := <-changes.ResultChan():
				if deployment, ok := change.Object.(*appsv1.Deployment); ok && done(deployment) {
					return
				}
			case <-time.After(time.Minute):
				must(fmt.Errorf("the target did not follow:\n%s", cluster.Tidemark.LogTail(20)))
			}
		}
	}

	var reactions []time.Duration
	for replicas := int32(2); b.Loop(); {
		await(func(d *appsv1.Deployment) bool {
			return d.Status.Replicas == replicas && d.Status.ReadyReplicas == replicas
		})
		time.Sleep(time.Second) // the forbidden window
		replicas = 6 - replicas
		firstServed, load := sync.OnceValue(time.Now), 100*float64(replicas)
		cluster.Datadog.SetSeries("load", fakedatadog.Series{Value: func(time.Time) float64 { firstServed(); return load }})
		await(func(d *appsv1.Deployment) bool { return *d.Spec.Replicas == replicas })
		reactions = append(reactions, time.Since(firstServed()))
	}
	slices.Sort(reactions)
	b.ReportMetric(0, "ns/op") // which is mostly waiting
	b.ReportMetric(reactions[len(reactions)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(slices.Max(reactions).Seconds()*1000, "slowest-ms")
}
