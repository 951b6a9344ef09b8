package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/leader"
	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
	"github.com/tidemark-autoscaler/tidemark/test/stack"
)

func TestStartupErrorsAreOneLineThatNamesTheSetting(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	absent, empty, garbled := filepath.Join(dir, "absent"), filepath.Join(dir, "empty"), filepath.Join(dir, "garbled")
	must(t, errors.Join(os.WriteFile(empty, nil, 0o600), os.WriteFile(garbled, []byte("clusters: [\n- a\n"), 0o600)))
	kubeconfig, err := cluster.ServiceAccountKubeconfig(t.Context(), stack.Namespace, stack.ServiceAccount)
	must(t, err)
	running, err := url.Parse(cluster.Tidemark.URL)
	must(t, err)

	for _, test := range []struct{ flags, env, want string }{
		{env: "DD_API_KEY=", want: "DD_API_KEY"},
		{env: "DD_APP_KEY=", want: "DD_APP_KEY"},
		{flags: "--api-key-file=" + absent, want: "--api-key-file"},
		{flags: "--datadog-url=", env: "DD_SITE=datadog.invalid", want: "DD_SITE"},
		{env: "POD_NAMESPACE=Not_A_Name", want: "POD_NAMESPACE"},
		{flags: "--kubeconfig=", want: "--kubeconfig is needed"},
		{flags: "--kubeconfig=" + absent, want: "--kubeconfig"},
		{flags: "--kubeconfig=" + empty, want: "--kubeconfig"},
		{flags: "--kubeconfig=" + garbled, want: "--kubeconfig"},
		{flags: "--dryrun", want: "unknown flag: --dryrun"},
		{flags: "--leader-elect false", want: "--leader-elect=false"},
		{flags: "--refresh-period=often", want: "--refresh-period"},
		{flags: "--namespace-selector=team=(", want: "--namespace-selector"},
		{flags: "--logging-format=xml", want: "--logging-format"},
		{flags: "--recommender-allowed-url=advice", want: "--recommender-allowed-url"},
		{flags: "--secure-port=0", want: "--secure-port"},
		{flags: "--tls-cert-file=" + empty, want: "--tls-private-key-file"},
		// With certificate flags, or a line about the self-signed one would come first.
		{flags: "--tls-cert-file=" + empty + " --tls-private-key-file=" + empty, want: "--secure-port: .*address already in use"},
	} {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		// The port is taken, so a mistake that went unnoticed still starts no server.
		command := exec.CommandContext(ctx, cluster.Binary, append([]string{
			"--kubeconfig=" + kubeconfig, "--datadog-url=" + cluster.DatadogURL, "--bind-address=127.0.0.1", "--secure-port=" + running.Port(),
		}, strings.Fields(test.flags)...)...)
		command.Env = append([]string{
			"DD_API_KEY=" + fakedatadog.APIKey, "DD_APP_KEY=" + fakedatadog.AppKey, "POD_NAMESPACE=" + stack.Namespace,
		}, strings.Fields(test.env)...)
		output, _ := command.CombinedOutput()
		cancel()
		if status := command.ProcessState.ExitCode(); status != 1 {
			t.Errorf("%+v: exit status %d, want 1", test, status)
		}
		expectPatterns(t, string(output), `\Atidemark: .*`+test.want+`.*\n\z`)
	}
}

// startSideReplica runs a replica beside the usual one. It may write nowhere,
// since no namespace has the label that it selects.
func startSideReplica(t *testing.T, flags ...string) *stack.Tidemark {
	t.Helper()
	replica, err := cluster.NewReplica()
	must(t, err)
	t.Cleanup(func() {
		if replica.Process != nil {
			must(t, replica.Kill())
		}
	})
	must(t, replica.Start(t.Context(), stack.Settings{Flags: append(flags, "--namespace-selector=no-such-label")}))
	return replica
}

// Not parallel: the replicas would poll for other tests' metrics, and spoil their counts.
func TestStartupAndShutdownOfAReplica(t *testing.T) {
	holder := func() string {
		return kubectl(t, "get", "lease", leader.LeaseName, "-n", stack.Namespace, "--ignore-not-found", "-o", "jsonpath={.spec.holderIdentity}")
	}
	kubectl(t, "delete", "lease", leader.LeaseName, "-n", stack.Namespace, "--ignore-not-found")

	trial := startSideReplica(t, "--leader-elect", "--dry-run")
	must(t, trial.Stop())
	if leases := kubectl(t, "get", "leases", "-n", stack.Namespace, "-o", "name"); leases != "" {
		t.Errorf("a dry run made %s", leases)
	}

	replica := startSideReplica(t, "--leader-elect", "--cert-dir=", "--logging-format=json", "--shutdown-delay-duration=4s")
	eventually(t, func() error {
		if holder() == "" {
			return errors.New("no one holds the Lease")
		}
		return nil
	})
	watcher, err := dynamic.NewForConfigOrDie(replica.DirectConfig()).Resource(recommendationv1alpha1.Resource).Watch(t.Context(), metav1.ListOptions{})
	must(t, err)
	defer watcher.Stop()

	must(t, replica.Signal(syscall.SIGTERM))
	must(t, replica.WaitUntil(t.Context(), func(ctx context.Context) error {
		if body, _ := replica.Get(ctx, "/readyz"); !strings.Contains(body, "[-]shutdown failed") {
			return fmt.Errorf("/readyz says %q", body)
		}
		_, err := replica.Get(ctx, "/apis/advisor.tidemark.dev/v1alpha1/recommendations")
		return err
	}))
	// A second signal would end it at once.
	eventually(t, func() error {
		if replica.Running() {
			return errors.New("the replica still runs")
		}
		return nil
	})
	must(t, replica.Stop())
	if left := holder(); left != "" {
		t.Errorf("the Lease is still held by %s", left)
	}
	for line := range strings.Lines(replica.Log()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("a log line is not JSON: %s", line)
		}
	}
}
