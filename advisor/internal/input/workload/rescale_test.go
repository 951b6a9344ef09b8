package workload

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestReplicasManager(t *testing.T) {
	entry := func(manager string, operation metav1.ManagedFieldsOperationType, subresource, fields string) metav1.ManagedFieldsEntry {
		return metav1.ManagedFieldsEntry{Manager: manager, Operation: operation, Subresource: subresource, FieldsV1: metav1.NewFieldsV1(fields)}
	}
	const replicas = `{"f:spec":{"f:replicas":{}}}`
	status := entry("kube-controller-manager", "Update", "status", `{"f:status":{"f:replicas":{}}}`)
	label := entry("labeller", "Update", "", `{"f:metadata":{"f:labels":{"f:replicas":{}}},"f:spec":{"f:paused":{}}}`)
	for want, entries := range map[string][]metav1.ManagedFieldsEntry{
		"":        {status, label, {Manager: "bare"}},
		"helm":    {entry("helm", "Apply", "", replicas), status, label},
		"kubectl": {entry("argocd", "Apply", "", replicas), entry("kubectl", "Update", "scale", replicas), entry("flux", "Apply", "", replicas), status},
	} {
		if got := replicasManager(entries); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
