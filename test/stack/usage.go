package stack

import (
	"context"
	"fmt"
	"net"
	"net/http/httptest"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/test/kubelet"
)

const (
	usageAPIService = "v1beta1.metrics.k8s.io"
	usageManifest   = `
apiVersion: v1
kind: Service
metadata: {name: usage}
spec: {type: ExternalName, externalName: localhost}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: ` + usageAPIService + `}
spec:
  group: metrics.k8s.io
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: true
  service: {namespace: kube-system, name: usage, port: %d}
`
)

// ServeUsage stands in for metrics-server, behind a real APIService, until StopUsage or Close.
func (s *Stack) ServeUsage(ctx context.Context, meter kubelet.Meter) error {
	s.usageServer = httptest.NewTLSServer(kubelet.UsageHandler(s.Kube, meter))
	return s.Apply(ctx, metav1.NamespaceSystem, fmt.Sprintf(usageManifest, s.usageServer.Listener.Addr().(*net.TCPAddr).Port))
}

// StopUsage leaves the cluster without metrics.k8s.io again.
func (s *Stack) StopUsage(ctx context.Context) error {
	defer s.usageServer.Close()
	return s.Dynamic.Resource(apiServices).Delete(ctx, usageAPIService, metav1.DeleteOptions{})
}
