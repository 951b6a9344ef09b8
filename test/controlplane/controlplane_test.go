package controlplane_test

import (
	"strings"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/test/controlplane"
	"github.com/tidemark-autoscaler/tidemark/test/kubelet"
)

const workload = `
apiVersion: v1
kind: ServiceAccount
metadata: {name: nobody}
---
# An empty document is allowed.
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - {name: app, image: app}
`

// The end-to-end tests would pass for the wrong reasons without these properties.
func TestControlPlane(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a control plane")
	}
	const nobody = "system:serviceaccount:default:nobody"
	cluster, err := controlplane.Start(t.Context(), controlplane.Options{AuditedUsers: []string{nobody}})
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Close()) })
	node, err := kubelet.Start(t.Context(), cluster.Kube, time.Second)
	must(t, err)
	t.Cleanup(node.Stop)
	must(t, cluster.Apply(t.Context(), "default", workload))

	t.Run("pods become ready, unready and go", func(t *testing.T) {
		for _, command := range []string{
			"rollout status deployment/web --timeout=90s",
			"annotate pods --all " + kubelet.UnreadyAnnotation + "=true",
			"wait pods --all --for=condition=Ready=false --timeout=90s",
			"annotate pods --all " + kubelet.UnreadyAnnotation + "-",
			"wait pods --all --for=condition=Ready --timeout=90s",
			"delete deployment/web --cascade=foreground --timeout=90s",
		} {
			_, err := cluster.Kubectl(t.Context(), strings.Fields(command)...)
			must(t, err)
		}
	})

	t.Run("a ServiceAccount is subject to RBAC, and audited alone", func(t *testing.T) {
		kubeconfig, err := cluster.ServiceAccountKubeconfig(t.Context(), "default", "nobody")
		must(t, err)
		if _, err := cluster.KubectlAs(t.Context(), kubeconfig, "get", "secrets"); err == nil || !strings.Contains(err.Error(), "Forbidden") {
			t.Errorf("listing secrets gave %v, want Forbidden", err)
		}

		events, err := cluster.AuditEvents()
		must(t, err)
		if len(events) == 0 {
			t.Error("the audit log is empty")
		}
		for _, event := range events {
			if event.User.Username != nobody {
				t.Fatalf("the audit log holds a request by %s", event.User.Username)
			}
		}
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
