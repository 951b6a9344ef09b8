package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/sets"
	certutil "k8s.io/client-go/util/cert"

	"github.com/tidemark-autoscaler/tidemark/test/process"
)

var (
	// A Desc shows its parts only as text.
	descParts = regexp.MustCompile(`fqName: "(\w+)", .*variableLabels: \{(.*)\}\}`)
	wpaLabels = regexp.MustCompile(`^wpa_name,.*dry_run,?`)

	tableRow = regexp.MustCompile(`(?m)^\|.*`)
	inCode   = regexp.MustCompile("`(.*?)`")
)

func TestTelemetryPageListsEverySeries(t *testing.T) {
	page, err := os.ReadFile("../../docs/telemetry.md")
	if err != nil {
		t.Fatal(err)
	}
	documented := sets.New[string]()
	_, section, _ := strings.Cut(string(page), "\n## Series\n")
	for _, row := range tableRow.FindAllString(section, -1) {
		for _, series := range inCode.FindAllStringSubmatch(row, -1) {
			documented.Insert(series[1])
		}
	}

	registry, descs := registryOfAServer(t), make(chan *prometheus.Desc)
	go func() {
		defer close(descs)
		registry.Describe(descs)
	}()
	exposed := sets.New[string]()
	for desc := range descs {
		parts := descParts.FindStringSubmatch(desc.String())
		exposed.Insert(strings.TrimSuffix(parts[1]+"{"+wpaLabels.ReplaceAllString(parts[2], "")+"}", "{}"))
	}
	if !documented.Equal(exposed) {
		t.Errorf("docs/telemetry.md lacks %v, and should not have %v", sets.List(exposed.Difference(documented)), sets.List(documented.Difference(exposed)))
	}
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
