package e2e

import (
	"context"
	"sync"
	"testing"

	"github.com/tidemark-autoscaler/tidemark/test/kubelet"
)

var usageSlot sync.Mutex

// claimUsageSlot makes the cluster's one APIService for metrics.k8s.io, or its absence, the test's own.
func claimUsageSlot(t *testing.T) {
	usageSlot.Lock()
	t.Cleanup(usageSlot.Unlock)
}

// serveUsage serves the usage in pods' annotations as metrics.k8s.io, until the test ends.
func serveUsage(t *testing.T) {
	t.Helper()
	must(t, cluster.ServeUsage(t.Context(), kubelet.AnnotatedUsage))
	t.Cleanup(func() { must(t, cluster.StopUsage(context.Background())) })
}
