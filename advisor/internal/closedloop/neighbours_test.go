package closedloop

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/provider"
	providerv1alpha1 "github.com/tidemark-autoscaler/tidemark/provider/api/v1alpha1"
)

const noisy = "noisy"

// beside is a workload whose load rises fivefold, under Datadog's documented rate limit.
func beside() scenario {
	s := fivefold(countedRate, scalers["open WPA"])
	s.Length, s.Datadog.HourlyLimit = stepAt+4*minute, 1600
	return s
}

func names(prefix string, count int) []string {
	all := make([]string, count)
	for i := range all {
		all[i] = fmt.Sprint(prefix, ".m", i)
	}
	return all
}

// wantUndisturbed requires refreshes at the usual period, and the step to be answered as without neighbours.
func (w *world) wantUndisturbed() {
	w.t.Helper()
	var last, longest time.Duration
	for _, at := range append(w.refreshes(), w.now) {
		last, longest = at, max(longest, at-last)
	}
	if longest > refreshPeriod+5*second {
		w.t.Errorf("want a refresh every %s; one took %s", refreshPeriod, longest)
	}
	w.wantFirstScaleIn(period{stepAt, w.secondNewestShows(stepAt) + 5*second}, true)
	w.wantReplicas(15)
}

func TestNeighbourWithThousandsOfEmptyMetrics(t *testing.T) {
	direct(t, "40 WPAs of 64", beside(), func(w *world) {
		for i := range 40 {
			key := types.NamespacedName{Namespace: noisy, Name: fmt.Sprint("app", i)}
			metrics := names(key.Name, 64)
			for j, metricName := range metrics {
				metrics[j] = external(metricName, 1)
			}
			w.cluster.put(deployments, &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: noisy, Name: key.Name, UID: types.UID(key.Name)}})
			w.cluster.create(wpav1alpha1.Resource, wpav1alpha1.Kind, key, targetAndBounds(key.Name), "metrics: ["+strings.Join(metrics, ", ")+"]")
		}
		w.runUntil(w.Length)
		w.wantUndisturbed()
	})

	s := beside()
	s.Restart = 3 * minute
	direct(t, "an HPA of 9000, and a restart", s, func(w *world) {
		w.runUntil(minute)
		w.cluster.put(hpas, newHPA(noisy, targetFor(w.Metric), names("app", 9000)...))
		w.runUntil(w.Length)
		w.wantUndisturbed()
	})
}

func TestInvalidNeighbourIsNotFetched(t *testing.T) {
	direct(t, "a WPA and an HPA", beside(), func(w *world) {
		key := types.NamespacedName{Namespace: noisy, Name: "broken"}
		w.cluster.create(providerv1alpha1.Resource, providerv1alpha1.Kind, key, `query: "sum:unwanted.object{*}"`)
		w.cluster.create(wpav1alpha1.Resource, wpav1alpha1.Kind, key, targetAndBounds(key.Name), `tolerance: "7"`,
			"metrics: ["+external("unwanted.plain", 1)+", "+external("datadogmetric@broken", 1)+"]")
		w.cluster.create(policyv1alpha1.ScalingPolicyResource, "ScalingPolicy", key, `scaleInProtection: {query: "sum:unwanted.jobs{*} by {pod_name}"}`)
		w.cluster.put(hpas, newHPA(noisy, targetFor(w.Metric), append(names("unwanted", 100), "datadogmetric@broken")...))
		w.runUntil(2 * minute)
		for _, request := range w.datadog.Requests() {
			if queries := strings.Join(request.Queries, ","); strings.Contains(queries, "unwanted") {
				w.t.Fatalf("Datadog was asked for %.200s", queries)
			}
		}
	})
}

func TestNeighbourAsksForThousandsOfNames(t *testing.T) {
	for title, spacing := range map[string]time.Duration{"at once": 0, "over a minute": 40 * time.Millisecond} {
		direct(t, title, beside(), func(w *world) {
			w.runUntil(minute)
			var asking sync.WaitGroup
			defer asking.Wait()
			for i, metricName := range names("made.up", 1500) {
				asking.Go(func() {
					time.Sleep(time.Duration(i) * spacing)
					_, _ = w.tidemark.serve(w.t.Context(), provider.Metric{Namespace: noisy, Name: metricName}) // none has data
				})
			}
			w.runUntil(minute + 80*second)

			w.datadog.Set("queue.depth", 7)
			if sample, err := w.tidemark.serve(w.t.Context(), provider.Metric{Namespace: namespace, Name: "queue.depth"}); err != nil || sample.Value != 7 {
				w.t.Errorf("want a new name to be served 7; got %v, %v", sample.Value, err)
			}
		})
	}
}
