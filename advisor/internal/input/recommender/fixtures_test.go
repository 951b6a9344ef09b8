package recommender

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	certutil "k8s.io/client-go/util/cert"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
)

func answering(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

var advisingSix = answering(`{"targetReplicas": 6}`)

func serve(t *testing.T, handler http.Handler) *httptest.Server {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// serveTLS returns the server and the PEM of its authority.
func serveTLS(t *testing.T, config *tls.Config, handler http.Handler) (*httptest.Server, []byte) {
	t.Helper()
	server := httptest.NewUnstartedServer(handler)
	server.TLS = config
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}

func newClient(t *testing.T, options Options) *Client {
	t.Helper()
	client, err := New(options, "paris", prometheus.NewRegistry())
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func requestTo(url string, config *wpav1alpha1.TLSConfig) Request {
	return Request{Spec: &wpav1alpha1.RecommenderSpec{URL: url, TLSConfig: config}}
}

func writeFile(t *testing.T, dir, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// writeClientPair writes dir/tls.crt and dir/tls.key for name.
func writeClientPair(t *testing.T, dir, name string) (certFile, keyFile string) {
	t.Helper()
	certificate, key, err := certutil.GenerateSelfSignedCertKey(name, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return writeFile(t, dir, "tls.crt", certificate), writeFile(t, dir, "tls.key", key)
}

func nameIn(certificates []*x509.Certificate) string { return certificates[0].DNSNames[0] }

// expectError fails unless err holds want, or is nil where want is "".
func expectError(t *testing.T, err error, want string) {
	t.Helper()
	switch {
	case want == "" && err != nil:
		t.Errorf("unexpected error: %v", err)
	case want != "" && (err == nil || !strings.Contains(err.Error(), want)):
		t.Errorf("got error %v, want one with %q", err, want)
	}
}
