// Package install tests the chart with real helm and kubectl, on a control plane
// of its own. A cluster holds one release, so the tests that install one take
// turns, and each leaves the cluster empty.
package install

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/tidemark-autoscaler/tidemark/test/controlplane"
	"github.com/tidemark-autoscaler/tidemark/test/process"
)

const (
	manifests = "../../manifests"
	chart     = manifests + "/chart"
)

var (
	cluster     *controlplane.ControlPlane
	processes   *process.Group
	helmProgram string
)

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		fmt.Println("Skipping installation tests because of -short.")
		return
	}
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
	setup.Go(func() (err error) {
		helmProgram, err = output(exec.CommandContext(ctx, filepath.Join("..", "..", ".ci", "install-helm.sh")))
		return err
	})
	setup.Go(func() error {
		build := exec.CommandContext(ctx, "go", "build", "-tags=grpcnotrace", "-ldflags=-s -w", "-o", processes.Path("tidemark"), "../../cmd/tidemark")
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
		return "", fmt.Errorf("%s: %w: %s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(stdout)), nil
}
