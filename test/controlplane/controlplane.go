// Package controlplane runs a real Kubernetes control plane on loopback: etcd,
// kube-apiserver with aggregation and RBAC, kube-controller-manager and
// kube-scheduler. Any number can run on one machine.
package controlplane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/tidemark-autoscaler/tidemark/test/checkout"
	"github.com/tidemark-autoscaler/tidemark/test/process"
)

// Options configure a control plane.
type Options struct {
	// AuditedUsers are those whose requests AuditEvents returns.
	AuditedUsers []string
	// NoControllers leaves out kube-controller-manager and kube-scheduler, so
	// that objects stay as they were written.
	NoControllers bool
	// APIServerFlags are added to kube-apiserver's.
	APIServerFlags []string
	// MoreControllers run in kube-controller-manager, beside the usual ones.
	MoreControllers []string
}

// ControlPlane is a running control plane. Its clients are an administrator's.
type ControlPlane struct {
	// Kubeconfig is the path of the administrator's kubeconfig.
	Kubeconfig string
	Config     *rest.Config
	Kube       kubernetes.Interface
	Dynamic    dynamic.Interface
	// Binaries is the folder that holds kubectl and the servers.
	Binaries string
	// EtcdURL is where kube-apiserver stores its objects.
	EtcdURL string

	group  *process.Group
	ca     *authority
	url    string
	mapper *restmapper.DeferredDiscoveryRESTMapper

	apiServer      *process.Process
	apiServerFlags []string
	signingKeyFile string
}

// Start returns once every component is working. The context bounds start-up
// only: the control plane runs until Close, or until this process ends.
func Start(ctx context.Context, options Options) (*ControlPlane, error) {
	binaries, err := fetchBinaries(ctx)
	if err != nil {
		return nil, err
	}
	group, err := process.NewGroup()
	if err != nil {
		return nil, err
	}
	c := &ControlPlane{Binaries: binaries, group: group}
	if err := c.start(ctx, options); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// APIServerUsage returns what kube-apiserver has used since its last start.
func (c *ControlPlane) APIServerUsage() (process.Usage, error) { return c.apiServer.Usage() }

// Close ends every component and removes its files.
func (c *ControlPlane) Close() error {
	return c.group.Close()
}

func (c *ControlPlane) start(ctx context.Context, options Options) (err error) {
	if c.ca, err = newAuthority("cluster", c.group.Path("ca")); err != nil {
		return err
	}
	port, err := c.group.ReservePort()
	if err != nil {
		return err
	}
	c.url = fmt.Sprintf("https://127.0.0.1:%d", port)
	if err := c.createClients(); err != nil {
		return err
	}
	if c.EtcdURL, err = c.startEtcd(ctx); err != nil {
		return err
	}
	if err := c.startAPIServer(ctx, port, options); err != nil || options.NoControllers {
		return err
	}
	return c.startControllers(ctx, options.MoreControllers)
}

func (c *ControlPlane) createClients() (err error) {
	if c.Kubeconfig, err = c.userKubeconfig("admin", "system:masters"); err != nil {
		return err
	}
	if c.Config, err = clientcmd.BuildConfigFromFlags("", c.Kubeconfig); err != nil {
		return err
	}
	// A client would reload the files for good, and complain once Close has removed them.
	if err := rest.LoadTLSFiles(c.Config); err != nil {
		return err
	}
	c.Config.CertFile, c.Config.KeyFile = "", ""
	c.Config.QPS = -1 // Parallel tests share these clients.
	if c.Kube, err = kubernetes.NewForConfig(c.Config); err != nil {
		return err
	}
	c.mapper = restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(c.Kube.Discovery()))
	c.Dynamic, err = dynamic.NewForConfig(c.Config)
	return err
}

func fetchBinaries(ctx context.Context) (string, error) {
	root, err := checkout.Root()
	if err != nil {
		return "", err
	}
	fetch := exec.CommandContext(ctx, filepath.Join(root, "test", "controlplane", "binaries", "fetch.sh"))
	fetch.Stderr = os.Stderr
	folder, err := fetch.Output()
	if err != nil {
		return "", fmt.Errorf("obtaining the Kubernetes binaries: %w", err)
	}
	return strings.TrimSpace(string(folder)), nil
}
