package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
	"github.com/tidemark-autoscaler/tidemark/test/stack"
)

// One run covers wrong keys, their rotation and an outage, as restarts are slow.
func TestProviderThroughWrongKeysAndAnOutage(t *testing.T) {
	const wrongKey = "a-revoked-key"
	keyFile := filepath.Join(t.TempDir(), "app-key")
	setKey := func(key string) {
		must(t, os.WriteFile(keyFile+".new", []byte(key+"\n"), 0o600))
		must(t, os.Rename(keyFile+".new", keyFile))
	}
	setKey(wrongKey)
	restartTidemark(t, stack.Settings{Flags: []string{"--app-key-file=" + keyFile, "--max-age=6s", "-v=4"}})

	namespace := newNamespace(t)
	cluster.Datadog.Set("faults.load", 8)
	apply(t, namespace, alwaysActiveMetric("load", `query: "sum:faults.load{*}.rollup(1)"`)+
		alwaysActiveMetric("prying", `query: "sum:faults.load{key:%%env_DD_API_KEY%%}"`))
	path := servedMetricPath(namespace, "datadogmetric@load", "")

	var shown strings.Builder // all that a user could have seen
	failsButStaysUp := func(reason, cause string) {
		t.Helper()
		eventually(t, providerRefuses(t, path, "("+reason+")", cause))
		eventually(t, datadogMetricsShow(t, namespace, "reason: "+reason, "load", "-o=yaml"))
		_, err := cluster.Tidemark.Get(t.Context(), "/readyz")
		must(t, err)
		kubectl(t, "get", "--raw", "/apis/external.metrics.k8s.io/v1beta1")

		reply, _ := cluster.Tidemark.Get(t.Context(), path)
		shown.WriteString(reply + kubectl(t, "get", "datadogmetrics", "-n", namespace, "-o=yaml"))
	}
	failsButStaysUp("BadKeys", "Datadog refuses the keys")

	setKey(fakedatadog.AppKey)
	eventually(t, providerServes(t, path, "8"))

	outage := fakedatadog.Outage()
	outage.Body = "cannot serve " + fakedatadog.APIKey
	restore := cluster.Datadog.Fail(outage)
	defer restore()
	failsButStaysUp("Outage", "HTTP 503")
	restore()
	eventually(t, providerServes(t, path, "8"))

	defer cluster.Datadog.Reject("faults.load", "refused for "+fakedatadog.APIKey+" and "+fakedatadog.AppKey)()
	eventually(t, datadogMetricsShow(t, namespace, `refused for \[key\] and \[key\]`, "load", "-o=yaml"))

	metrics, err := cluster.Tidemark.Get(t.Context(), "/metrics")
	must(t, err)
	shown.WriteString(metrics + cluster.Tidemark.Log())
	for _, key := range []string{wrongKey, fakedatadog.APIKey, fakedatadog.AppKey} {
		if strings.Contains(shown.String(), key) {
			t.Errorf("the key %q is in a reply, a status, a Prometheus series or the log", key)
		}
	}
}
