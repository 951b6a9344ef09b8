package controlplane

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Kubectl runs kubectl as the administrator and returns its standard output.
// The error includes its standard error.
func (c *ControlPlane) Kubectl(ctx context.Context, args ...string) (string, error) {
	return c.KubectlAs(ctx, c.Kubeconfig, args...)
}

// KubectlAs is Kubectl with another kubeconfig, such as a ServiceAccount's.
func (c *ControlPlane) KubectlAs(ctx context.Context, kubeconfig string, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, filepath.Join(c.Binaries, "kubectl"), args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	// A home of its own keeps out the caller's preferences and discovery cache.
	cmd.Env = []string{"KUBECONFIG=" + kubeconfig, "HOME=" + c.group.Path("home"), "PATH=" + os.Getenv("PATH")}
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, strings.TrimSpace(stderr.String()))
	}
	return stdout.String(), nil
}
