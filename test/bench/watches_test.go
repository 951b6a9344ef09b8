package bench

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/test/fleet"
)

// BenchmarkWatches holds 100 watches open on 150 Recommendations, through kube-apiserver.
func BenchmarkWatches(b *testing.B) {
	const size, watches = 150, 100
	cluster := startCluster(b)
	must(b, fleet.CreateWPAs(b.Context(), cluster.ControlPlane, size))
	newLoad(cluster.Datadog, size)
	seen := observe(b, cluster)
	must(b, cluster.Tidemark.Start(b.Context(), defaultSettings()))
	await(b, cluster, "WPAs to be active", func() int { return size - seen.active.count() })

	var events atomic.Int64
	for range watches {
		watcher, err := cluster.Dynamic.Resource(recommendationv1alpha1.Resource).Watch(b.Context(), metav1.ListOptions{})
		must(b, err)
		go func() {
			for range watcher.ResultChan() {
				events.Add(1)
			}
		}()
	}
	await(b, cluster, "first events", func() int { return max(size*watches-int(events.Load()), 0) })

	before, err := cluster.Tidemark.Usage()
	must(b, err)
	eventsBefore := events.Load()
	time.Sleep(*restFor)
	after, err := cluster.Tidemark.Usage()
	must(b, err)
	fmt.Printf("\n%d watches on %d Recommendations\n", watches, size)
	show("Cores", (after.CPU-before.CPU).Seconds()/restFor.Seconds(), "", atMost(0.05))
	show("  events a minute for each Recommendation and watch", float64(events.Load()-eventsBefore)/size/watches/restFor.Minutes(), "", atLeast(1.9))
}
