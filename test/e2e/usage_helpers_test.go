package e2e

import (
	"context"
	"fmt"
	"net"
	"net/http/httptest"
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

// serveUsage puts metrics.k8s.io behind a real APIService until the test ends.
func serveUsage(t *testing.T, namespace string) {
	t.Helper()
	server := httptest.NewTLSServer(kubelet.UsageHandler(cluster.Kube))
	t.Cleanup(server.Close)
	apply(t, namespace, fmt.Sprintf(`
apiVersion: v1
kind: Service
metadata: {name: usage}
spec: {type: ExternalName, externalName: localhost}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.k8s.io}
spec:
  group: metrics.k8s.io
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: true
  service: {namespace: %s, name: usage, port: %d}
`, namespace, server.Listener.Addr().(*net.TCPAddr).Port))
	t.Cleanup(func() {
		_, err := cluster.Kubectl(context.Background(), "delete", "apiservice", "v1beta1.metrics.k8s.io")
		must(t, err)
	})
}
