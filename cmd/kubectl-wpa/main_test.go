package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	discoveryfake "k8s.io/client-go/discovery/fake"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	metadatafake "k8s.io/client-go/metadata/fake"
	"k8s.io/client-go/rest"
	clienttesting "k8s.io/client-go/testing"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// terminal runs commands against testdata/cluster.yaml. When the test ends, it
// compares all that they printed and wrote with the test's golden file.
type terminal struct {
	client     *dynamicfake.FakeDynamicClient
	discovery  *discoveryfake.FakeDiscovery
	metadata   *metadatafake.FakeMetadataClient
	clock      *clocktesting.FakePassiveClock
	transcript strings.Builder
	// env has the variables of the environment. A command line may use $DATADOG.
	env      map[string]string
	cacheDir string
}

func newTerminal(t *testing.T) *terminal { return newTerminalOn(t, "cluster.yaml") }

// newTerminalOn takes its objects from other files in testdata.
func newTerminalOn(t *testing.T, files ...string) *terminal {
	t.Helper()
	term := &terminal{
		client:    dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), listKinds),
		discovery: &discoveryfake.FakeDiscovery{Fake: &clienttesting.Fake{Resources: servedKinds}},
		metadata:  metadatafake.NewSimpleMetadataClient(metadatafake.NewTestScheme()),
		clock:     clocktesting.NewFakePassiveClock(time.Date(2027, 3, 1, 9, 0, 0, 0, time.UTC)),
	}
	for _, file := range files {
		term.load(t, file)
	}
	t.Cleanup(func() { expectGolden(t, term.transcript.String()) })
	return term
}

// run splits line at spaces, and passes each of quoted as one more argument.
func (term *terminal) run(line string, quoted ...string) { term.pipe("", line, quoted...) }

func (term *terminal) pipe(input, line string, quoted ...string) {
	streams, in, out, errOut := genericiooptions.NewTestIOStreams()
	in.WriteString(input)
	flags := genericclioptions.NewConfigFlags(false)
	connect := func() (plugin.Cluster, error) {
		cluster := plugin.Cluster{Client: term.client, Discovery: term.discovery, Metadata: term.metadata, Config: &rest.Config{BearerToken: userToken, QPS: -1}, Namespace: "shop", CacheDir: term.cacheDir}
		cluster.Flags = plugin.ClusterFlags(flags)
		if *flags.Namespace != "" {
			cluster.Namespace, cluster.NamespaceGiven = *flags.Namespace, true
		}
		return cluster, nil
	}
	term.client.ClearActions()
	env := plugin.Environment{IOStreams: streams, Connect: connect, Clock: term.clock, Getenv: func(name string) string { return term.env[name] }}
	status := run(env, flags, append(strings.Fields(strings.ReplaceAll(line, "$DATADOG", term.env["DATADOG"])), quoted...))

	for _, argument := range quoted {
		line += fmt.Sprintf(" %.40q", argument)
	}
	fmt.Fprintf(&term.transcript, "$ kubectl wpa %s\n", line)
	term.note("stdin", input)
	term.transcript.WriteString(out.String())
	term.note("stderr", errOut.String())
	for _, action := range term.client.Actions() {
		if patch, ok := action.(clienttesting.PatchAction); ok {
			term.note("patch", fmt.Sprintf("%s/%s %s", patch.GetNamespace(), patch.GetName(), patch.GetPatch()))
		} else if verb := action.GetVerb(); verb != "get" && verb != "list" && action.GetResource().Resource != "subjectaccessreviews" {
			term.note(verb, action.GetResource().Resource+" in "+action.GetNamespace())
		}
	}
	if status != 0 {
		term.note("exit", fmt.Sprint(status))
	}
	term.transcript.WriteString("\n")
}

func (term *terminal) note(label, text string) {
	for line := range strings.Lines(text) {
		fmt.Fprintf(&term.transcript, "[%s] %s\n", label, strings.TrimSuffix(line, "\n"))
	}
}

// forbid refuses a verb on a resource in one namespace, or "" for a cluster-scoped one.
func (term *terminal) forbid(verb, resource, namespace string) {
	term.client.PrependReactor(verb, resource, func(action clienttesting.Action) (bool, runtime.Object, error) {
		return action.GetNamespace() == namespace, nil, apierrors.NewForbidden(action.GetResource().GroupResource(), "", errors.New("no RBAC rule"))
	})
}

func expectGolden(t *testing.T, got string) {
	t.Helper()
	path := filepath.Join("testdata", strings.TrimPrefix(t.Name(), "Test")+".golden")
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s differs; if that is meant, run this test with -update (-want +got):\n%s", path, diff)
	}
}

func TestHelp(t *testing.T) {
	term := newTerminal(t)
	for _, command := range []string{"", "compare ", "doctor ", "dry-run ", "dry-run list ", "dry-run enable ", "dry-run disable ", "dry-run revert ", "freeze ",
		"migrate ", "migrate protect ", "migrate takeover ", "migrate handback "} {
		term.run(command + "--help")
	}
	term.run("frieze")
	term.run("dry-run enabel web")
	term.run("dry-run list --al")
}

func TestEachProgramLinksOnlyWhatItNeeds(t *testing.T) {
	for program, unwanted := range map[string][]string{
		// Lint's validation brings the CEL library of k8s.io/apiserver, but not its server. History needs
		// the core of Datadog's client, but not its generated APIs.
		".":           {"k8s.io/apiserver/pkg/server", "k8s.io/apiserver/pkg/storage", "k8s.io/apiserver/pkg/endpoints", "github.com/DataDog/datadog-api-client-go/v2/api/datadogV"},
		"../tidemark": {"k8s.io/apiextensions-apiserver/pkg/apiserver"},
	} {
		packages, err := exec.CommandContext(t.Context(), "go", "list", "-deps", program).Output()
		if err != nil {
			t.Fatal(err)
		}
		for _, prefix := range unwanted {
			if strings.Contains(string(packages), "\n"+prefix) {
				t.Errorf("%s links %s", program, prefix)
			}
		}
	}
}
