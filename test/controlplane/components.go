package controlplane

import (
	"context"
	"crypto/x509/pkix"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/test/process"
)

// The node lifecycle controller is left out: it would evict the pods of a node
// that sends no heartbeats.
var controllers = []string{
	"clusterrole-aggregation-controller",
	"deployment-controller",
	"garbage-collector-controller",
	"horizontal-pod-autoscaler-controller",
	"namespace-controller",
	"replicaset-controller",
	"resourcequota-controller",
	"serviceaccount-controller",
	"statefulset-controller",
}

func (c *ControlPlane) run(program string, args ...string) (*process.Process, error) {
	cmd := exec.Command(filepath.Join(c.Binaries, program), args...)
	// An empty environment keeps out the caller's ETCD_* and in-cluster settings.
	cmd.Env = []string{}
	return c.group.Start(cmd)
}

func (c *ControlPlane) startEtcd(ctx context.Context) (url string, err error) {
	clientPort, err := c.group.ReservePort()
	if err != nil {
		return "", err
	}
	peerPort, err := c.group.ReservePort()
	if err != nil {
		return "", err
	}
	address := fmt.Sprintf("127.0.0.1:%d", clientPort)
	url, peerURL := "http://"+address, fmt.Sprintf("http://127.0.0.1:%d", peerPort)

	etcd, err := c.run("etcd",
		"--data-dir="+c.group.Path("etcd"),
		"--listen-client-urls="+url,
		"--advertise-client-urls="+url,
		"--listen-peer-urls="+peerURL,
		"--initial-advertise-peer-urls="+peerURL,
		"--initial-cluster=default="+peerURL,
		"--unsafe-no-fsync",
	)
	if err != nil {
		return "", err
	}
	return url, etcd.WaitUntil(ctx, func(ctx context.Context) error {
		connection, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return connection.Close()
	})
}

func (c *ControlPlane) startAPIServer(ctx context.Context, port int, options Options) error {
	serving, err := c.ca.issue(pkix.Name{CommonName: "kube-apiserver"}, c.group.Path("kube-apiserver"))
	if err != nil {
		return err
	}
	proxyCA, err := newAuthority("front-proxy", c.group.Path("front-proxy-ca"))
	if err != nil {
		return err
	}
	proxyClient, err := proxyCA.issue(pkix.Name{CommonName: "front-proxy-client"}, c.group.Path("front-proxy-client"))
	if err != nil {
		return err
	}
	auditFlags, err := c.auditFlags(options.AuditedUsers)
	if err != nil {
		return err
	}

	c.signingKeyFile = serving.keyFile
	c.apiServerFlags = append(slices.Concat(auditFlags, options.APIServerFlags),
		"--etcd-servers="+c.EtcdURL,
		"--bind-address=127.0.0.1",
		"--secure-port="+strconv.Itoa(port),
		// Endpoints may not hold a loopback address, so none is published.
		"--advertise-address=127.0.0.1",
		"--endpoint-reconciler-type=none",
		// Reserved for documentation, so that a cluster IP is never a real host.
		"--service-cluster-ip-range=192.0.2.0/24",
		"--tls-cert-file="+serving.certFile,
		"--tls-private-key-file="+serving.keyFile,
		"--client-ca-file="+c.ca.certFile,
		"--authorization-mode=RBAC",
		"--service-account-issuer="+c.url,
		"--service-account-key-file="+serving.certFile,
		"--service-account-signing-key-file="+serving.keyFile,
		"--requestheader-client-ca-file="+proxyCA.certFile,
		"--requestheader-allowed-names=front-proxy-client",
		"--requestheader-username-headers=X-Remote-User",
		"--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
		"--proxy-client-cert-file="+proxyClient.certFile,
		"--proxy-client-key-file="+proxyClient.keyFile,
	)
	return c.runAPIServer(ctx)
}

// RestartAPIServer kills kube-apiserver, starts another after downtime, and returns once that is ready.
func (c *ControlPlane) RestartAPIServer(ctx context.Context, downtime time.Duration) error {
	if err := c.apiServer.Kill(); err != nil {
		return err
	}
	time.Sleep(downtime)
	return c.runAPIServer(ctx)
}

func (c *ControlPlane) runAPIServer(ctx context.Context) (err error) {
	if c.apiServer, err = c.run("kube-apiserver", c.apiServerFlags...); err != nil {
		return err
	}
	return c.apiServer.WaitUntil(ctx, func(ctx context.Context) error {
		if err := c.Kube.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err != nil {
			return err
		}
		// Aggregated servers need this to start, and it can appear after readiness.
		_, err := c.Kube.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, "extension-apiserver-authentication", metav1.GetOptions{})
		return err
	})
}

// startControllers starts kube-scheduler and kube-controller-manager.
func (c *ControlPlane) startControllers(ctx context.Context, more []string) error {
	if _, err := c.runAsOwnUser("kube-scheduler"); err != nil {
		return err
	}
	manager, err := c.runAsOwnUser("kube-controller-manager",
		"--controllers="+strings.Join(slices.Concat(controllers, more), ","),
		"--service-account-private-key-file="+c.signingKeyFile,
		// As in a real cluster, RBAC then applies to the HPA controller's reads.
		"--use-service-account-credentials",
		"--horizontal-pod-autoscaler-sync-period=1s",
		"--horizontal-pod-autoscaler-downscale-stabilization=2s",
	)
	if err != nil {
		return err
	}
	return manager.WaitUntil(ctx, func(ctx context.Context) error {
		_, err := c.Kube.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}

// runAsOwnUser runs a component as the user that the default roles expect.
func (c *ControlPlane) runAsOwnUser(program string, args ...string) (*process.Process, error) {
	kubeconfig, err := c.userKubeconfig("system:" + program)
	if err != nil {
		return nil, err
	}
	return c.run(program, append(args,
		"--kubeconfig="+kubeconfig,
		"--secure-port=0",
		"--leader-elect=false",
		"--kube-api-qps=500",
		"--kube-api-burst=1000",
	)...)
}
