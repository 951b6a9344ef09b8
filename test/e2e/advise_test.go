package e2e

import (
	"encoding/json"
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/test/controlplane"
	"github.com/tidemark-autoscaler/tidemark/test/demofleet"
	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

var datadogKeys = []string{"DD_API_KEY=" + fakedatadog.APIKey, "DD_APP_KEY=" + fakedatadog.AppKey}

type advice struct {
	Source, ClusterName string
	Items               []struct {
		Target          struct{ Name string }
		Verdict, Reason string
		Basis           struct{ CapacityFrom, StartupFrom string }
	}
}

// verdicts are by name, since two savings are so close that a minute more of history could swap them.
func (a advice) verdicts() string {
	var rows []string
	for _, item := range a.Items {
		rows = append(rows, item.Target.Name+":"+item.Verdict+":"+item.Basis.CapacityFrom+":"+item.Basis.StartupFrom)
	}
	slices.Sort(rows)
	return a.Source + " " + a.ClusterName + " " + strings.Join(rows, " ")
}

func TestAdviceThroughTidemarkAndWithKeysApplies(t *testing.T) {
	t.Parallel()
	namespace, cache, folder := newNamespace(t), t.TempDir(), t.TempDir()
	must(t, demofleet.Install(t.Context(), cluster.ControlPlane, cluster.Datadog, namespace, time.Now()))
	advise := func(env []string, args ...string) []byte {
		command := pluginCommand(t, append([]string{"advise", "-n", namespace, "--since=7d", "--cache-dir", cache}, args...)...)
		var problems strings.Builder
		command.Env, command.Stderr = append(command.Env, env...), &problems
		output, err := command.Output()
		if err != nil {
			t.Fatalf("%v: %s", err, &problems)
		}
		return output
	}
	expect := func(source string, output []byte) {
		t.Helper()
		var got advice
		must(t, json.Unmarshal(output, &got))
		if want := source + " demo api:Save:CPUFit:Pods cart:Keep:Request:Pods catalog:Save:Request:Pods checkout:Save:Request:Pods " +
			"mailer:NoAdvice::Pods reports:Save:Request:Pods search:AtRisk:Request:Pods"; got.verdicts() != want {
			t.Fatalf("got %s, want %s:\n%+v", got.verdicts(), want, got)
		}
	}
	expect("Tidemark", advise(nil, "-o=json"))

	// This user may write nothing, and may not ask Tidemark for history. The role has every kind
	// of autoscaler, since other tests install their CRDs at any time.
	viewer := newAnalyst(t, namespace)
	apply(t, namespace, `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: viewer}, rules: [{verbs: [get, list], apiGroups: ["*"],
  resources: [deployments, statefulsets, pods, poddisruptionbudgets, horizontalpodautoscalers, watermarkpodautoscalers, scaledobjects, datadogpodautoscalers]}]}`)
	viewer.grant("viewer", "--role=viewer")
	eventually(t, func() error {
		_, err := cluster.KubectlAs(t.Context(), viewer.kubeconfig, "auth", "can-i", "list", "deployments", "-n", namespace)
		return err
	})
	expect("Datadog", advise(datadogKeys, "-o=json", "--kubeconfig", viewer.kubeconfig, "--datadog-url", cluster.DatadogURL))

	awaitPlugin(t, "backtest hpa:checkout --load=4 --since=1d -n "+namespace, 0, `needs a maxReplicas of 1\d\d, and has 40\. That fits`)

	advise(nil, "-o=patch", "--output-dir", folder)
	file := func(name string) string { return filepath.Join(folder, namespace, name+".yaml") }
	if files, _ := os.ReadDir(filepath.Join(folder, namespace)); len(files) != 5 {
		t.Fatalf("got the files %v", files)
	}
	for _, patch := range []string{"hpa-checkout", "hpa-search", "wpa-api"} {
		kind, name, _ := strings.Cut(patch, "-")
		if said := kubectl(t, "patch", kind, name, "-n", namespace, "--type=merge", "--patch-file", file(patch)); strings.Contains(said, "no change") {
			t.Error(said)
		}
	}
	kubectl(t, "apply", "-f", file("hpa-reports"))

	// The replicas that ran are no longer those of today's settings, so the saving is not counted twice.
	if again := string(advise(nil, "checkout")); !strings.Contains(again, "NoAdvice") || !strings.Contains(again, "off the replicas that really ran") {
		t.Error(again)
	}
}

func TestAdviceNeedsNothingInstalled(t *testing.T) {
	t.Parallel()
	bare, err := controlplane.Start(t.Context(), controlplane.Options{NoControllers: true})
	must(t, err)
	t.Cleanup(func() { must(t, bare.Close()) })
	objects, err := controlplane.Decode(demofleet.Manifest("default"))
	must(t, err)
	for _, object := range objects {
		if object.GetName() == "checkout" || object.GetName() == "search" {
			must(t, bare.ApplyObject(t.Context(), "", object))
		}
	}
	datadog := fakedatadog.New(clock.RealClock{})
	server := httptest.NewServer(datadog)
	defer server.Close()
	must(t, demofleet.Record(datadog, "default", time.Now()))

	command := pluginCommand(t, "advise", "-A", "--since=7d", "--kubeconfig", bare.Kubeconfig)
	if output, err := command.CombinedOutput(); err == nil || !strings.Contains(string(output), "set DD_API_KEY, DD_APP_KEY and DD_SITE") {
		t.Errorf("without keys: %v: %s", err, output)
	}
	command = pluginCommand(t, "advise", "-A", "--since=7d", "--kubeconfig", bare.Kubeconfig, "--datadog-url", server.URL)
	command.Env = append(command.Env, datadogKeys...)
	output, err := command.CombinedOutput()
	must(t, errors.Join(err, matching(`(?s)from Datadog, for the cluster demo.*hpa/search +AtRisk.*hpa/checkout +Save`, []string{string(output)})))
}
