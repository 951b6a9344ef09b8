package install

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/tidemark-autoscaler/tidemark/test/controlplane"
	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

const (
	agentName = "cluster-agent"
	kedaName  = kedaService + ".keda.svc"
)

var codeBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// world is one test's own cluster, with a node that runs pods, and a shell in
// which the manual's commands work as they are written.
type world struct {
	*controlplane.ControlPlane
	t          *testing.T
	helm       int
	network    *network
	datadog    *fakedatadog.Server
	datadogURL string
	dir        string
	env        []string

	// operatorRegisters is registerAPIService in the DatadogAgent.
	operatorRegisters atomic.Bool
	// firstReleaseStops counts that release's servers that are stopping. In its
	// last moment, one may answer 503 with Retry-After, which an HPA's client obeys.
	firstReleaseStops atomic.Int32
	// certificates has a folder for each other provider, and starting guards them.
	certificates map[string]string
	starting     sync.Mutex
}

// underEachHelm runs a test with Helm 3 and with Helm 4.
func underEachHelm(t *testing.T, test func(*world)) {
	t.Parallel()
	for _, helm := range []int{3, 4} {
		if *onlyHelm == 0 || *onlyHelm == helm {
			t.Run(fmt.Sprint("Helm", helm), func(t *testing.T) { test(newWorld(t, helm)) })
		}
	}
}

// newWorld takes the major version of Helm that the test uses unless -helm is given.
func newWorld(t *testing.T, helm int) *world {
	t.Parallel()
	w := &world{
		t: t, helm: cmp.Or(*onlyHelm, helm), network: &network{t: t}, dir: t.TempDir(),
		certificates: map[string]string{agentName: t.TempDir(), kedaName: t.TempDir()},
	}
	w.datadog, w.datadogURL = startDatadog(t)
	var err error
	w.ControlPlane, err = controlplane.Start(t.Context(), controlplane.Options{
		APIServerFlags:  []string{w.network.serveAPIServer()},
		MoreControllers: []string{"daemonset-controller", "endpoints-controller", "endpointslice-controller", "serviceaccount-token-controller"},
	})
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	w.network.kube = w.Kube
	w.runNode(map[string]program{
		"tidemark": w.runTidemark, "cluster-agent": w.runClusterAgent, "operator": w.runDatadogOperator,
		"keda": w.runKEDAOperator, "keda-metrics-apiserver": w.runKEDAMetricsServer,
	})

	// Helm takes datadog/datadog for a folder, where there is one, before it looks for a repository.
	charts := *otherCharts
	for name, target := range map[string]string{"manifests": manifests, "testdata": "testdata", "datadog": charts, "kedacore": charts} {
		target, err := filepath.Abs(target)
		must(t, err)
		must(t, os.Symlink(target, filepath.Join(w.dir, name)))
	}
	must(t, os.WriteFile(filepath.Join(w.dir, "api-key"), []byte(fakedatadog.APIKey), 0o600))
	must(t, os.WriteFile(filepath.Join(w.dir, "app-key"), []byte(fakedatadog.AppKey), 0o600))
	path := []string{filepath.Dir(helmPrograms[w.helm]), w.Binaries, processes.Path("")}
	if w.helm == 3 {
		path = append(path, filepath.Join(w.dir, "manifests/keda/post-renderer"))
	}
	w.env = []string{
		"PATH=" + strings.Join(append(path, os.Getenv("PATH")), ":"), "HOME=" + t.TempDir(), "KUBECONFIG=" + w.Kubeconfig,
		"REPOSITORY=tidemark", "TAG=dev", "DATADOG_VERSION=" + chartVersion(t, charts, "datadog"), "KEDA_VERSION=" + chartVersion(t, charts, "keda"),
	}
	return w
}

func chartVersion(t *testing.T, charts, name string) string {
	text, err := os.ReadFile(filepath.Join(charts, name, "Chart.yaml"))
	must(t, err)
	var metadata struct{ Version string }
	must(t, yaml.Unmarshal(text, &metadata))
	return metadata.Version
}

func (w *world) try(script string) (string, error) {
	w.t.Helper()
	w.t.Log("$", script)
	ctx, cancel := context.WithTimeout(w.t.Context(), 2*patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.dir, w.env, time.Second
	return output(cmd)
}

// run runs commands in turn, and returns what the last one printed.
func (w *world) run(commands ...string) (printed string) {
	w.t.Helper()
	for _, command := range commands {
		var err error
		if printed, err = w.try(command); err != nil {
			w.t.Fatal(err)
		}
	}
	return printed
}

func (w *world) expectRefusal(command, text string) {
	w.t.Helper()
	_, err := w.try(command)
	expectRefusal(w.t, err, text)
}

// attempt runs a command that one version of Helm refuses and another accepts. Either way, the APIService must stay where it is.
func (w *world) attempt(command string) {
	w.t.Helper()
	const spec = "kubectl get apiservice " + externalMetricsAPI + " -o jsonpath={.spec}"
	before := w.run(spec)
	_, err := w.try(command)
	w.t.Log("Its error:", err)
	if after := w.run(spec); after != before {
		w.t.Fatalf("the APIService changed from %s to %s", before, after)
	}
}

// manual returns the commands in the code blocks under one heading of a page.
func (w *world) manual(page, heading string) (commands []string) {
	w.t.Helper()
	text, err := os.ReadFile("../../docs/" + page + ".md")
	must(w.t, err)
	_, section, _ := strings.Cut(string(text), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, block := range codeBlock.FindAllStringSubmatch(section, -1) {
		commands = append(commands, strings.Split(strings.TrimSpace(block[1]), "\n")...)
	}
	if len(commands) == 0 {
		w.t.Fatalf("docs/%s.md has no commands under %q", page, heading)
	}
	return commands
}

// prepare leaves out the command that builds the image.
func (w *world) prepare() {
	w.t.Helper()
	w.run(w.manual("install", "Prepare")[1:]...)
}

// followStatus runs what `migrate status` prints until nothing is left, and gives byHand each comment.
func (w *world) followStatus(byHand func(instruction string)) {
	w.t.Helper()
	for range 10 {
		var status struct {
			Next []struct {
				Description string
				Commands    []string
			}
		}
		must(w.t, json.Unmarshal([]byte(w.run("kubectl wpa migrate status -o json")), &status))
		if len(status.Next) == 0 {
			return
		}
		next := status.Next[len(status.Next)-1] // so the HPAs move first
		if len(next.Commands) == 0 {
			byHand(next.Description)
		}
		for _, command := range next.Commands {
			if strings.HasPrefix(command, "#") {
				byHand(command)
			} else {
				w.run(command)
			}
		}
	}
	w.t.Fatalf("the steps do not end:\n%s", w.run("kubectl wpa migrate status"))
}

func (w *world) nothingByHand(instruction string) {
	w.t.Fatalf("a step has no command: %s", instruction)
}

// createShop creates the objects of these files in testdata/shop. The function
// that it returns fails if any has since been deleted, replaced or edited.
func (w *world) createShop(files ...string) (expectIntact func()) {
	w.t.Helper()
	flags := " -n shop -f testdata/shop/" + strings.Join(files, ".yaml -f testdata/shop/") + ".yaml"
	w.run("kubectl get namespace shop || kubectl create namespace shop", "kubectl wait crd --all --for=condition=Established", "kubectl create"+flags)
	list := func() string {
		return w.run("kubectl get" + flags + " --no-headers -o custom-columns=:metadata.uid,:metadata.deletionTimestamp,:spec")
	}
	before := list()
	return func() {
		w.t.Helper()
		if after := list(); after != before {
			w.t.Errorf("the objects changed from\n%s\nto\n%s", before, after)
		}
	}
}

// expectHealthy allows warnings.
func (w *world) expectHealthy() {
	w.t.Helper()
	eventually(w.t, func() error {
		_, err := w.try("kubectl wpa doctor")
		return err
	})
}

// expectAPIServices waits until those with a Service point at these, and no others.
func (w *world) expectAPIServices(services string) {
	w.t.Helper()
	eventually(w.t, func() error {
		got, err := w.Kubectl(w.t.Context(), "get", "apiservices", "-o", "jsonpath={.items[*].spec.service.name}")
		if err == nil && got != services {
			err = fmt.Errorf("APIServices point at %q, want %q", got, services)
		}
		return err
	})
}

func decodeOne(t *testing.T, manifest string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(manifest), object); err != nil {
		t.Error(err)
	}
	return object
}
