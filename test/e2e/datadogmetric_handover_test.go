package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/test/stack"
)

// It is not parallel, since the Agent's write stops Tidemark's in every namespace.
func TestHandoverOfDatadogMetricStatus(t *testing.T) {
	namespace := newNamespace(t)
	create := func(name string) {
		apply(t, namespace, fmt.Sprintf(`{apiVersion: datadoghq.com/v1alpha1, kind: DatadogMetric, metadata: {name: %s}, spec: {query: "avg:agents.load{*}"}}`, name))
	}
	statuses := func(want string) func() error {
		return func() error {
			return matching(want, []string{kubectl(t, "get", "datadogmetrics", "-n", namespace, "-o",
				`jsonpath={range .items[*]}{.metadata.name}={.status.conditions[?(@.type=="Valid")].status} {end}`)})
		}
	}
	must(t, cluster.Tidemark.Stop())
	create("unseen")
	create("written")
	kubectl(t, "patch", "datadogmetric", "written", "-n", namespace, "--subresource=status", "--type=merge", "--field-manager=datadog-cluster-agent",
		"-p", `{"status": {"currentValue": "40", "conditions": [{"type": "Active", "status": "True"}, {"type": "Valid", "status": "True"}]}}`)
	restartTidemark(t, stack.Settings{})
	consistently(t, settle, statuses("^unseen= written=True"))

	// The Agent has stopped, nearly two minutes ago. The API server ignores a write that changes only that time.
	must(t, cluster.Tidemark.Stop())
	kubectl(t, "patch", "datadogmetric", "written", "-n", namespace, "--type=json", "-p", fmt.Sprintf(
		`[{"op": "test", "path": "/metadata/managedFields/1/manager", "value": "datadog-cluster-agent"},
		  {"op": "replace", "path": "/metadata/managedFields/1/time", "value": %q},
		  {"op": "add", "path": "/metadata/annotations", "value": {"backdated": "true"}}]`, ago(115*time.Second)))
	must(t, cluster.Tidemark.Start(t.Context(), stack.Settings{}))
	eventually(t, statuses("^unseen=False written=False"))
}
