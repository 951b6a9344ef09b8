// Package install tests the chart and the migration with real helm and kubectl.
// A cluster holds one release, so the tests of the chart take turns on a shared
// control plane and leave it empty, and each migration has its own.
package install

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	"k8s.io/klog/v2"

	"github.com/tidemark-autoscaler/tidemark/test/controlplane"
	"github.com/tidemark-autoscaler/tidemark/test/process"
)

const (
	manifests = "../../manifests"
	chart     = manifests + "/chart"
)

var (
	cluster   *controlplane.ControlPlane
	processes *process.Group
	// helmPrograms are by major version.
	helmPrograms [5]string

	otherCharts = flag.String("charts", "testdata/charts", "a `folder` with the charts datadog, datadog-operator, watermarkpodautoscaler and keda")
	onlyHelm    = flag.Int("helm", 0, "run every migration under this major `version` of Helm, 3 or 4")
)

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		fmt.Println("Skipping installation tests because of -short.")
		return
	}
	klog.SetSlogLogger(slog.New(slog.DiscardHandler)) // the other providers run in this process
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	if processes, err = process.NewGroup(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, processes.Close()) }()

	setup, ctx := errgroup.WithContext(context.Background())
	setup.Go(func() (err error) {
		cluster, err = controlplane.Start(ctx, controlplane.Options{})
		return err
	})
	for _, major := range []int{3, 4} {
		setup.Go(func() (err error) {
			helmPrograms[major], err = output(exec.CommandContext(ctx, filepath.Join("..", "..", ".ci", "install-helm.sh"), fmt.Sprint(major)))
			return err
		})
	}
	setup.Go(func() error {
		build := exec.CommandContext(ctx, "go", "build", "-tags=grpcnotrace", "-ldflags=-s -w", "-o", processes.Path(""), "../../cmd/tidemark", "../../cmd/kubectl-wpa")
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		_, err := output(build)
		return err
	})
	if err = setup.Wait(); err == nil {
		m.Run() // its result becomes the exit status when TestMain returns
	}
	if cluster != nil {
		err = errors.Join(err, cluster.Close())
	}
	return err
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s%s", cmd, err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout)), nil
}
