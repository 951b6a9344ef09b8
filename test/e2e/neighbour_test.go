package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
	"github.com/tidemark-autoscaler/tidemark/test/stack"
)

// Not parallel: the rate limit is everyone's.
func TestNoisyNeighbourSlowsOnlyItself(t *testing.T) {
	const (
		// To a refresh every second, this is what 1,600 an hour is to one every 30 s.
		limit, period = 800, time.Minute
		wpas, metrics = 40, 64
		refreshes     = 10
	)
	// v2 would end the shortage. The restart also makes it forget the limit afterwards.
	restartTidemark(t, stack.Settings{Flags: []string{"--datadog-api=v1"}})
	cluster.Datadog.SetRateLimit(limit, period)
	t.Cleanup(func() { cluster.Datadog.SetRateLimit(0, 0) })
	web := newAutoscaled(t, newNamespace(t), "web", 2).start("")
	web.explains("^WithinWatermarks")

	noisy := autoscaled{t: t, namespace: newNamespace(t)}
	t.Cleanup(func() {
		must(t, noisy.client().DeleteCollection(context.Background(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	})
	for i := range wpas {
		noisy.name = fmt.Sprint("app", i)
		var spec strings.Builder
		for j := range metrics {
			fmt.Fprintf(&spec, "{type: External, external: {metricName: noisy.%s.m%d, highWatermark: 100}},", noisy.name, j)
		}
		newDeployment(t, noisy.namespace, noisy.name, 0)
		noisy.start("spec: {metrics: [" + spec.String() + "]}")
	}
	noisy.explains("^ScalingDisabled")

	// Requests measure the period, as a clock could not on a slow machine: slowed
	// to the neighbour's pace, each refresh would come with all of its 74 batches.
	holds := func(text string) func(fakedatadog.Request) bool {
		return func(r fakedatadog.Request) bool { return strings.Contains(strings.Join(r.Queries, ","), text) }
	}
	before := len(cluster.Datadog.Requests())
	var requests []fakedatadog.Request
	eventually(t, func() error {
		requests = cluster.Datadog.Requests()[before:]
		others := len(slices.DeleteFunc(slices.Clone(requests), holds(web.metric())))
		if own := len(requests) - others; own < refreshes {
			return fmt.Errorf("web had %d refreshes among %d requests", own, len(requests))
		}
		return nil
	})
	if most := 2 * refreshes * limit / int(period.Seconds()); len(requests) > most {
		t.Errorf("%d refreshes came among %d requests, want at most %d", refreshes, len(requests), most)
	}
	if !slices.ContainsFunc(cluster.Datadog.Requests(), holds(":noisy.app")) {
		t.Error("the neighbour's metrics were never asked for")
	}

	web.load(500)
	web.reaches(5)
}

// Another program has left so little of v1's limit that a refresh would come once an hour.
func TestNoisyNeighbourOnV1MovesRefreshesToV2(t *testing.T) {
	restartTidemark(t, stack.Settings{}) // so that it forgets the limit afterwards
	cluster.Datadog.SetRateLimit(3, time.Hour)
	t.Cleanup(func() { cluster.Datadog.SetRateLimit(0, 0) })
	web := newAutoscaled(t, newNamespace(t), "web", 2).start("")
	for _, replicas := range []int32{4, 6, 8} {
		web.load(100 * float64(replicas))
		web.reaches(replicas)
	}
	if requests := cluster.Datadog.RequestsFor(web.metric()); !requests[len(requests)-1].V2 {
		t.Errorf("the last request was %+v, want one to v2", requests[len(requests)-1])
	}
}
