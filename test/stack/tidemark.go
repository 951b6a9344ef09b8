package stack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
	"github.com/tidemark-autoscaler/tidemark/test/process"
)

var certificateFlag = regexp.MustCompile(`^--(tls-cert-file|cert-dir|service-name)=.`)

// Settings override those that Tidemark otherwise runs with: the Datadog
// stand-in and its keys, a refresh period and rollup of one second, and no
// leader election, which would delay every restart after SIGKILL.
type Settings struct {
	// Flags are such as "--max-age=5s".
	Flags []string
	// Env entries are such as "DD_API_KEY=wrong".
	Env []string
	// Defaults keeps Tidemark's own refresh period, rollup and leader election.
	Defaults bool
}

// Tidemark is one replica, which keeps its port from run to run. The embedded
// Process is the latest run: use it to stop, kill or signal the replica, and to
// read its log. Start and Restart must not overlap with other calls.
type Tidemark struct {
	*process.Process
	// URL reaches the replica directly, not through kube-apiserver.
	URL string

	stack *Stack
	port  int
	// ownCertificate is set while flags keep the replica from using the Secret.
	ownCertificate bool
}

// NewReplica returns a replica that has yet to be started, and that no
// APIService points at.
func (s *Stack) NewReplica() (*Tidemark, error) {
	port, err := s.group.ReservePort()
	if err != nil {
		return nil, err
	}
	return &Tidemark{URL: fmt.Sprintf("https://127.0.0.1:%d", port), stack: s, port: port}, nil
}

// Start runs the replica under the shipped ServiceAccount. It waits until the
// replica is ready and, if the APIServices point at it, reachable through them.
func (t *Tidemark) Start(ctx context.Context, settings Settings) error {
	if t.Process != nil && t.Running() {
		return errors.New("tidemark is already running")
	}
	cmd, err := t.command(ctx, settings)
	if err != nil {
		return err
	}
	run, err := t.stack.group.Start(cmd)
	if err != nil {
		return err
	}
	t.Process = run
	t.ownCertificate = slices.ContainsFunc(settings.Flags, certificateFlag.MatchString)
	return t.WaitUntil(ctx, func(ctx context.Context) error {
		if _, err := t.Get(ctx, "/readyz"); err != nil || t != t.stack.pointedAt.Load() {
			return err
		}
		return t.stack.checkAggregation(ctx)
	})
}

// Restart stops the replica if it is running, and starts it with new settings.
func (t *Tidemark) Restart(ctx context.Context, settings Settings) error {
	var stopErr error
	if t.Process != nil && t.Running() {
		stopErr = t.Stop()
	}
	return errors.Join(stopErr, t.Start(ctx, settings))
}

// DirectConfig returns the administrator's client configuration for URL. It
// trusts the authorities that Tidemark's Secret holds now.
func (t *Tidemark) DirectConfig() *rest.Config {
	config := rest.CopyConfig(t.stack.Config)
	config.Host = t.URL
	config.CAFile, config.CAData, config.ServerName = "", t.stack.authorities(), ServerName
	if t.ownCertificate {
		config.CAData, config.Insecure = nil, true
	}
	return config
}

// Get returns the body at a path such as /metrics, read directly as the administrator.
func (t *Tidemark) Get(ctx context.Context, path string) (string, error) {
	client, err := discovery.NewDiscoveryClientForConfig(t.DirectConfig())
	if err != nil {
		return "", err
	}
	body, err := client.RESTClient().Get().RequestURI(path).DoRaw(ctx)
	if err != nil {
		return string(body), fmt.Errorf("getting %s: %w", path, err)
	}
	return string(body), nil
}

func (t *Tidemark) command(ctx context.Context, settings Settings) (*exec.Cmd, error) {
	kubeconfig, err := t.stack.ServiceAccountKubeconfig(ctx, Namespace, ServiceAccount)
	if err != nil {
		return nil, err
	}
	flags := []string{
		"--kubeconfig=" + kubeconfig,
		"--bind-address=127.0.0.1",
		"--secure-port=" + strconv.Itoa(t.port),
		"--datadog-url=" + t.stack.DatadogURL,
		"--register-external-metrics",
	}
	if !settings.Defaults {
		flags = append(flags, "--refresh-period=1s", "--rollup=1s", "--leader-elect=false")
	}
	// Of a repeated flag or variable, the last counts.
	cmd := exec.Command(t.stack.Binary, append(flags, settings.Flags...)...)
	cmd.Env = slices.Concat(inheritedEnv(), []string{
		"DD_API_KEY=" + fakedatadog.APIKey,
		"DD_APP_KEY=" + fakedatadog.AppKey,
		"POD_NAMESPACE=" + Namespace,
	}, settings.Env)
	return cmd, nil
}

// inheritedEnv is what it takes to reach the outside from this machine. The
// caller's Datadog and Kubernetes settings stay out of tests.
func inheritedEnv() []string {
	inherited := []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"}
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(inherited, strings.ToUpper(name))
	})
}
