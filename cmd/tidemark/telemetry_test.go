package main

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/pflag"
	certutil "k8s.io/client-go/util/cert"

	"github.com/tidemark-autoscaler/tidemark/test/process"
)

var update = flag.Bool("update", false, "rewrite the table in docs/telemetry.md")

func TestTelemetryPageIsTrue(t *testing.T) {
	const path, tableHead = "../../docs/telemetry.md", "|---|---|---|\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	prose, documented, _ := strings.Cut(string(page), tableHead)
	table := seriesTable(registryOfAServer(t))
	if *update {
		documented = table
		if err := os.WriteFile(path, []byte(prose+tableHead+table), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(documented, table); diff != "" {
		t.Errorf("docs/telemetry.md is out of date; run this test with -update:\n%s", diff)
	}
}

// A Desc shows its parts only as text.
var (
	descParts = regexp.MustCompile(`fqName: "(\w+)", help: (".*?"), (?:unit: "\w*", )?constLabels: \{.*\}, variableLabels: \{(.*)\}\}`)
	wpaLabels = regexp.MustCompile(`^wpa_name,.*dry_run,?`)
)

func seriesTable(registry *prometheus.Registry) string {
	descs := make(chan *prometheus.Desc)
	go func() {
		defer close(descs)
		registry.Describe(descs)
	}()
	var rows []string
	for desc := range descs {
		parts := descParts.FindStringSubmatch(desc.String())
		help, _ := strconv.Unquote(parts[2])
		labels := wpaLabels.ReplaceAllString(parts[3], "")
		if labels != "" {
			labels = "`" + strings.ReplaceAll(labels, ",", "`, `") + "`"
		}
		rows = append(rows, fmt.Sprintf("| `%s` | %s | %s |\n", parts[1], labels, help))
	}
	slices.Sort(rows)
	return strings.Join(rows, "")
}

// registryOfAServer assembles a server, and never runs it.
func registryOfAServer(t *testing.T) *prometheus.Registry {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	write := func(name string, content []byte) string {
		path := filepath.Join(t.TempDir(), name)
		must(os.WriteFile(path, content, 0o600))
		return path
	}
	absent := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(absent.Close)
	cert, key, err := certutil.GenerateSelfSignedCertKey("localhost", nil, nil)
	must(err)
	ports, err := process.NewGroup()
	must(err)
	t.Cleanup(func() { must(ports.Close()) })
	port, err := ports.ReservePort()
	must(err)

	settings, flags := newOptions(), pflag.NewFlagSet("", pflag.ContinueOnError)
	for _, group := range settings.flags().FlagSets {
		flags.AddFlagSet(group)
	}
	must(flags.Parse([]string{
		"--bind-address=127.0.0.1", fmt.Sprint("--secure-port=", port), "--authentication-skip-lookup", "--datadog-url=" + absent.URL,
		"--tls-cert-file=" + write("cert", cert), "--tls-private-key-file=" + write("key", key),
		"--kubeconfig=" + write("kubeconfig", fmt.Appendf(nil,
			"current-context: c\ncontexts: [{name: c, context: {cluster: c}}]\nclusters: [{name: c, cluster: {server: %q}}]", absent.URL)),
	}))
	must(settings.complete(func(name string) (string, bool) {
		value, set := map[string]string{"DD_API_KEY": "api-key", "DD_APP_KEY": "app-key", "POD_NAMESPACE": "tidemark"}[name]
		return value, set
	}))
	registry := prometheus.NewRegistry()
	_, err = assemble(settings, registry)
	must(err)
	return registry
}
