// Package stack runs Tidemark as its manifests install it, on a local control
// plane, with stand-ins for the kubelet and for Datadog.
package stack

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/test/checkout"
	"github.com/tidemark-autoscaler/tidemark/test/controlplane"
	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
	"github.com/tidemark-autoscaler/tidemark/test/kubelet"
	"github.com/tidemark-autoscaler/tidemark/test/process"
)

// The identity that the manifests give Tidemark.
const (
	Namespace      = "tidemark"
	ServiceAccount = "tidemark"
	User           = "system:serviceaccount:" + Namespace + ":" + ServiceAccount
	// ServerName is the name by which kube-apiserver verifies a replica.
	ServerName         = "tidemark." + Namespace + ".svc"
	CertificatesSecret = "tidemark-certificates"
)

// Options configure a stack.
type Options struct {
	// PodStartup is how long pods stay Pending.
	PodStartup time.Duration
	// Tidemark holds the settings of the first run.
	Tidemark Settings
	// NoControllers leaves out kube-controller-manager, kube-scheduler and the
	// kubelet, so that objects stay as they were written.
	NoControllers bool
	// Stopped leaves it to the caller to start Tidemark.
	Stopped bool
	// Binary is a tidemark program to run in place of a new build.
	Binary string
}

// Stack is a running installation. Its audit log holds Tidemark's requests.
type Stack struct {
	*controlplane.ControlPlane
	Datadog    *fakedatadog.Server
	DatadogURL string
	// Tidemark is the replica that the APIServices point at, until PointAt.
	Tidemark *Tidemark
	// Binary is the path of the tidemark program.
	Binary string

	root            string
	group           *process.Group
	kubelet         *kubelet.Kubelet
	datadogServer   *httptest.Server
	usageServer     *httptest.Server
	pointedAt       atomic.Pointer[Tidemark]
	lastAuthorities atomic.Value // []byte
}

// Start builds Tidemark and returns once both its APIs are served through
// kube-apiserver. The context bounds start-up only.
func Start(ctx context.Context, options Options) (*Stack, error) {
	root, err := checkout.Root()
	if err != nil {
		return nil, err
	}
	group, err := process.NewGroup()
	if err != nil {
		return nil, err
	}
	s := &Stack{Datadog: fakedatadog.New(clock.RealClock{}), root: root, group: group}
	s.datadogServer = httptest.NewServer(s.Datadog)
	s.DatadogURL = s.datadogServer.URL
	if err := s.start(ctx, options); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Stack) start(ctx context.Context, options Options) (err error) {
	both, bothCtx := errgroup.WithContext(ctx)
	both.Go(func() (err error) {
		if s.Binary = options.Binary; s.Binary == "" {
			s.Binary, err = s.Build(bothCtx, "tidemark")
		}
		return err
	})
	both.Go(func() (err error) {
		s.ControlPlane, err = controlplane.Start(bothCtx, controlplane.Options{AuditedUsers: []string{User}, NoControllers: options.NoControllers})
		return err
	})
	if err := both.Wait(); err != nil {
		return err
	}
	if !options.NoControllers {
		if s.kubelet, err = kubelet.Start(ctx, s.Kube, options.PodStartup); err != nil {
			return err
		}
	}
	if s.Tidemark, err = s.NewReplica(); err != nil {
		return err
	}
	s.pointedAt.Store(s.Tidemark)
	if err := s.install(ctx); err != nil || options.Stopped {
		return err
	}
	return s.Tidemark.Start(ctx, options.Tidemark)
}

// Build compiles a program under cmd/ and returns its path.
func (s *Stack) Build(ctx context.Context, program string) (string, error) {
	path := s.group.Path(program)
	// The tag is a release's. Leaving out debug information shortens the link.
	build := exec.CommandContext(ctx, "go", "build", "-C", s.root, "-tags=grpcnotrace", "-ldflags=-s -w", "-o", path, "./cmd/"+program)
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOTMPDIR="+s.group.Path("."))
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", program, err, output)
	}
	return path, nil
}

// authorities returns the bundle in Tidemark's Secret or, while a test has
// broken kube-apiserver, the last that was seen there.
func (s *Stack) authorities() []byte {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if secret, err := s.Kube.CoreV1().Secrets(Namespace).Get(ctx, CertificatesSecret, metav1.GetOptions{}); err == nil {
		s.lastAuthorities.Store(secret.Data["ca.crt"])
	}
	bundle, _ := s.lastAuthorities.Load().([]byte)
	return bundle
}

// Close ends everything that the stack started, and removes its files.
func (s *Stack) Close() error {
	err := s.group.Close()
	s.datadogServer.CloseClientConnections()
	s.datadogServer.Close()
	if s.kubelet != nil {
		s.kubelet.Stop()
	}
	if s.ControlPlane != nil {
		err = errors.Join(err, s.ControlPlane.Close())
	}
	if s.usageServer != nil {
		s.usageServer.Close()
	}
	return err
}
