package e2e

import (
	"context"
	"testing"

	"github.com/tidemark-autoscaler/tidemark/internal/freeze"
	"github.com/tidemark-autoscaler/tidemark/test/stack"
)

func TestPluginSwitchesDryRunAndReverts(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	apply(t, namespace, `
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {name: trial}
spec:
  scaleTargetRef: {kind: Deployment, name: trial}
  dryRun: true
---
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata:
  name: undecodable
  labels: {team: shop}
spec:
  scaleTargetRef: {kind: Deployment, name: web}
  tolerance: "1e1.5"
`)
	expectSpecs := func(trial, undecodable string) {
		t.Helper()
		want := `{"dryRun":` + trial + `,"scaleTargetRef":{"kind":"Deployment","name":"trial"}} ` +
			`{"dryRun":` + undecodable + `,"scaleTargetRef":{"kind":"Deployment","name":"web"},"tolerance":"1e1.5"}`
		if got := kubectl(t, "get", "wpa", "-n", namespace, "-o", "jsonpath={.items[*].spec}"); got != want {
			t.Errorf("the specs are %s, want %s", got, want)
		}
	}

	saved := kubectlWPA(t, "", "dry-run", "list", "-n", namespace, "-o", "csv")
	expectPatterns(t, saved, `\A`+namespace+`,trial,enabled\n`+namespace+`,undecodable,disabled\n\z`)
	expectPatterns(t, kubectlWPA(t, "", "dry-run", "list", "-A"), `^`+namespace+` +trial +enabled$`)

	kubectlWPA(t, "", "dry-run", "enable", "-n", namespace, "-l", "team=shop")
	expectSpecs("true", "true")
	kubectlWPA(t, "", "dry-run", "disable", "-n", namespace, "trial")
	expectSpecs("false", "true")
	kubectlWPA(t, saved, "dry-run", "revert")
	expectSpecs("true", "false")
}

// thawAfter removes any freeze when the test ends, so that one failure holds no later test's workloads.
func thawAfter(t *testing.T) {
	t.Cleanup(func() {
		_, err := cluster.Kubectl(context.Background(), "delete", "configmap", freeze.Name, "-n", stack.Namespace, "--ignore-not-found")
		must(t, err)
	})
}

// Not parallel: a freeze holds every test's workloads.
func TestPluginStoresAFreezeWhereTidemarkRuns(t *testing.T) {
	thawAfter(t)
	kubectlWPA(t, "", "freeze", "--for", "2h", "--reason", "checkout outage")
	expectPatterns(t, kubectl(t, "get", "configmap", freeze.Name, "-n", stack.Namespace, "-o", "yaml"), `reason: checkout outage`)
	expectPatterns(t, kubectlWPA(t, "", "freeze", "--for", "1h", "--reason", "deploy"), `shortens a freeze .*checkout outage`)
	expectPatterns(t, kubectlWPA(t, "", "freeze"), `^Scale-down is frozen until .*"deploy"`)
	kubectlWPA(t, "", "freeze", "--lift")
	expectPatterns(t, kubectlWPA(t, "", "freeze"), `^Scale-down is not frozen.$`)
}
