// Package otherprovider runs a second external metrics provider in the test's
// process. It is built as KEDA's and prometheus-adapter's servers are, on
// custom-metrics-apiserver, and asks the cluster who a caller is and what they may read.
package otherprovider

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/spf13/pflag"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/util/cert"
	adapter "sigs.k8s.io/custom-metrics-apiserver/pkg/cmd"
)

// Options configure a Server.
type Options struct {
	// Kubeconfig is for checking callers.
	Kubeconfig string
	// ServerName is in the certificate, beside 127.0.0.1.
	ServerName string
	// Dir receives the certificate and its key. Servers with the same Dir and ServerName share them, as replicas do.
	Dir string
}

// Server listens on loopback. Its methods are safe for concurrent use.
type Server struct {
	*Metrics
	Port int
	// CAFile holds the authority that verifies the server, and CA is its content.
	CAFile string
	CA     []byte
	// Stop may be called more than once.
	Stop func() error
	// Draining has each reply close its connection, so that callers move to another server.
	Draining atomic.Bool
}

// Start returns once the port is open.
func Start(options Options) (*Server, error) {
	chain, key, err := cert.GenerateSelfSignedCertKeyWithFixtures(options.ServerName, []net.IP{net.IPv4(127, 0, 0, 1)}, nil, options.Dir)
	if err != nil {
		return nil, err
	}
	s := &Server{Metrics: &Metrics{}, CAFile: filepath.Join(options.Dir, "tls.crt"), CA: chain}
	keyFile := filepath.Join(options.Dir, "tls.key")
	if err := errors.Join(os.WriteFile(s.CAFile, chain, 0o600), os.WriteFile(keyFile, key, 0o600)); err != nil {
		return nil, err
	}

	base := &adapter.AdapterBase{Name: "other-provider", FlagSet: pflag.NewFlagSet("", pflag.ContinueOnError)}
	base.WithExternalMetrics(s.Metrics)
	if err := base.Flags().Parse([]string{
		"--tls-cert-file=" + s.CAFile,
		"--tls-private-key-file=" + keyFile,
		"--lister-kubeconfig=" + options.Kubeconfig,
		"--authentication-kubeconfig=" + options.Kubeconfig,
		"--authorization-kubeconfig=" + options.Kubeconfig,
		// So that a test sees a change of RBAC at once.
		"--authorization-webhook-cache-authorized-ttl=1ms",
		"--authorization-webhook-cache-unauthorized-ttl=1ms",
	}); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	base.SecureServing.Listener, s.Port = listener, listener.Addr().(*net.TCPAddr).Port
	config, err := base.Config()
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	config.GenericConfig.BuildHandlerChainFunc = func(handler http.Handler, config *genericapiserver.Config) http.Handler {
		chain := s.keepTokens(genericapiserver.DefaultBuildHandlerChain(handler, config))
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if s.Draining.Load() {
				w.Header().Set("Connection", "close")
			}
			chain.ServeHTTP(w, r)
		})
	}
	if _, err := base.Server(); err != nil {
		return nil, errors.Join(err, listener.Close())
	}

	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- base.Run(ctx) }()
	s.Stop = sync.OnceValue(func() error {
		cancel()
		return <-ended
	})
	return s, nil
}

// URL reaches the server directly.
func (s *Server) URL() string { return fmt.Sprintf("https://127.0.0.1:%d", s.Port) }
