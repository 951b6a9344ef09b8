// Package guides follows the guides in docs/guides as a reader would, on the demo's fleet.
// They share one cluster and run at once, so each must change only services of its own.
package guides

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/tidemark-autoscaler/tidemark/test/demofleet"
	"github.com/tidemark-autoscaler/tidemark/test/stack"
)

const (
	// migration needs Helm and Datadog's charts, so test/install follows it.
	migration = "migrate.md"
	// patience only bounds how long a failure takes to show.
	patience = 3 * time.Minute
)

func TestGuides(t *testing.T) {
	if testing.Short() {
		t.Skip("The guides need a control plane.")
	}
	cluster, err := stack.Start(t.Context(), stack.Options{PodStartup: time.Second})
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Close()) })
	must(t, demofleet.Stage(t.Context(), cluster))
	plugin, err := cluster.Build(t.Context(), "kubectl-wpa")
	must(t, err)
	env := []string{"KUBECONFIG=" + cluster.Kubeconfig, "PATH=" + filepath.Dir(plugin) + ":" + cluster.Binaries + ":" + os.Getenv("PATH")}

	pages, err := filepath.Glob("../../docs/guides/*.md")
	must(t, err)
	for _, page := range pages {
		if filepath.Base(page) == migration {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(page)
			must(t, err)
			r := reader{t: t, dir: t.TempDir(), env: append([]string{"HOME=" + t.TempDir()}, env...)}
			for _, step := range stepsOf(t, string(text)) {
				r.follow(step)
			}
		})
	}
}

// reader has a shell in a folder of their own.
type reader struct {
	t   *testing.T
	dir string
	env []string
}

// follow repeats a command until it prints what the guide shows, since the cluster
// takes a moment to react. A command that fails is not repeated.
func (r reader) follow(s step) {
	if s.file != "" {
		path := filepath.Join(r.dir, s.file)
		must(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(r.t, os.WriteFile(path, []byte(s.content), 0o600))
		return
	}
	var output []byte
	var missing string
	err := wait.PollUntilContextTimeout(r.t.Context(), time.Second, patience, true, func(context.Context) (_ bool, err error) {
		shell := exec.CommandContext(r.t.Context(), "bash", "-euo", "pipefail", "-c", s.command)
		shell.Dir, shell.Env = r.dir, r.env
		output, err = shell.CombinedOutput()
		missing = firstMissing(s.shown, string(output))
		return missing == "", err
	})
	r.t.Logf("$ %s\n%s", s.command, strings.TrimSpace(string(output)))
	if wait.Interrupted(err) {
		err = fmt.Errorf("the guide shows %q, which the command does not print", missing)
	}
	must(r.t, err)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
