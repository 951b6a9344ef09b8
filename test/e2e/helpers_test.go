package e2e

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/test/stack"
)

const (
	// patience only bounds how long a failure takes to show. No test asserts speed,
	// and on a busy machine, pods that blip can hold each scale up for a minute.
	patience     = 3 * time.Minute
	pollInterval = 200 * time.Millisecond
)

var notInDNSLabel = regexp.MustCompile(`[^a-z0-9]+`)

// newNamespace returns a namespace that is deleted when the test ends. If the
// test has failed by then, the end of Tidemark's log is printed.
func newNamespace(t *testing.T) string {
	t.Helper()
	prefix := notInDNSLabel.ReplaceAllString(strings.ToLower(strings.TrimPrefix(t.Name(), "Test")), "-")
	prefix = strings.Trim(prefix[:min(len(prefix), 30)], "-") + "-"

	namespaces := cluster.Kube.CoreV1().Namespaces()
	namespace, err := namespaces.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: prefix}}, metav1.CreateOptions{})
	must(t, err)
	t.Cleanup(func() {
		logTidemarkIfFailed(t)
		must(t, namespaces.Delete(context.Background(), namespace.Name, metav1.DeleteOptions{}))
	})

	// Pods are refused until this exists.
	eventually(t, func() error {
		_, err := cluster.Kube.CoreV1().ServiceAccounts(namespace.Name).Get(t.Context(), "default", metav1.GetOptions{})
		return err
	})
	return namespace.Name
}

// apply applies YAML documents, server-side.
func apply(t *testing.T, namespace, manifest string) {
	t.Helper()
	must(t, cluster.Apply(t.Context(), namespace, manifest))
}

// newDeployment creates a Deployment whose pods have the label app=name, and
// waits until they are ready.
func newDeployment(t *testing.T, namespace, name string, replicas int32) {
	t.Helper()
	apply(t, namespace, fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  replicas: %[2]d
  selector:
    matchLabels: {app: %[1]s}
  template:
    metadata:
      labels: {app: %[1]s}
    spec:
      containers:
      - {name: app, image: app}
`, name, replicas))
	eventually(t, hasReadyReplicas(t, namespace, name, replicas))
}

// hasReplicas checks the count in a Deployment's spec.
func hasReplicas(t *testing.T, namespace, name string, want int32) func() error {
	return func() error {
		scale, err := cluster.Kube.AppsV1().Deployments(namespace).GetScale(t.Context(), name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if scale.Spec.Replicas != want {
			return fmt.Errorf("%s has %d replicas, want %d", name, scale.Spec.Replicas, want)
		}
		return nil
	}
}

// hasReadyReplicas checks that a Deployment has settled on a count, all ready.
func hasReadyReplicas(t *testing.T, namespace, name string, want int32) func() error {
	return func() error {
		deployment, err := cluster.Kube.AppsV1().Deployments(namespace).Get(t.Context(), name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		asked, status := *deployment.Spec.Replicas, deployment.Status
		if asked != want || status.Replicas != want || status.ReadyReplicas != want {
			return fmt.Errorf("%s asks for %d replicas and has %d, with %d ready; want %d", name, asked, status.Replicas, status.ReadyReplicas, want)
		}
		return nil
	}
}

// kubectl returns the output of a command that must succeed. To expect a
// failure, or to act as another user, see cluster.Kubectl and cluster.KubectlAs.
func kubectl(t *testing.T, args ...string) string {
	t.Helper()
	output, err := cluster.Kubectl(t.Context(), args...)
	must(t, err)
	return output
}

// kubectlCommand is for a kubectl that reads input, keeps printing or runs a plugin.
func kubectlCommand(ctx context.Context, t *testing.T, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, filepath.Join(cluster.Binaries, "kubectl"), args...)
	command.Env = []string{"KUBECONFIG=" + cluster.Kubeconfig, "HOME=" + t.TempDir()}
	return command
}

// prints waits for kubectl's output to match.
func prints(t *testing.T, pattern string, args ...string) {
	t.Helper()
	eventually(t, func() error {
		output, err := cluster.Kubectl(t.Context(), args...)
		if err != nil {
			return err
		}
		return matching(pattern, []string{output})
	})
}

// restartTidemark runs Tidemark with other settings until the test ends, and
// then with the usual ones, even if the test left it stopped. The test must not
// be parallel.
func restartTidemark(t *testing.T, settings stack.Settings) {
	t.Helper()
	t.Cleanup(func() {
		logTidemarkIfFailed(t)
		must(t, cluster.Tidemark.Restart(context.Background(), stack.Settings{}))
	})
	must(t, cluster.Tidemark.Restart(t.Context(), settings))
}

// eventually waits for a check to pass.
func eventually(t *testing.T, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("still failing after %s: %v", patience, err)
		}
		time.Sleep(pollInterval)
	}
}

// consistently requires a check to keep passing for a while.
func consistently(t *testing.T, duration time.Duration, check func() error) {
	t.Helper()
	for start := time.Now(); ; time.Sleep(pollInterval) {
		elapsed := time.Since(start)
		if err := check(); err != nil {
			t.Fatalf("stopped holding after %s: %v", elapsed.Round(time.Millisecond), err)
		}
		if elapsed >= duration {
			return
		}
	}
}

// matching requires a regular expression to match, in which ^ and $ are a line's ends.
func matching(pattern string, lines []string) error {
	if text := strings.Join(lines, "\n"); !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
		return fmt.Errorf("nothing matches %q in:\n%s", pattern, text)
	}
	return nil
}

// expectPatterns requires text to match each regular expression, in which ^ and $ are a line's ends.
func expectPatterns(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
			t.Errorf("no match for %s in:\n%.3000s", pattern, text)
		}
	}
}

func wantRefusal(t *testing.T, err error, pattern string) {
	t.Helper()
	if err == nil {
		t.Fatalf("accepted; want a refusal that matches %q", pattern)
	}
	must(t, matching(pattern, []string{err.Error()}))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func logTidemarkIfFailed(t *testing.T) {
	if t.Failed() {
		t.Logf("End of Tidemark's log:\n%s", cluster.Tidemark.LogTail(40))
	}
}
