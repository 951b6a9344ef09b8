package delegate

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
)

// reloadingTransport reads its certificate files for each request, and drops
// its connections when they differ. So a renewal holds at once, and a file
// that is missing fails only reads from this delegate.
type reloadingTransport struct {
	settings settings
	// ownCertificate is how Tidemark authenticates to the cluster. It is only compared with cert-file.
	ownCertificate rest.TLSClientConfig

	mutex   sync.Mutex
	loaded  pemFiles
	current *http.Transport
}

type pemFiles struct{ authorities, certificate, key string }

func (t *reloadingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	current, err := t.load()
	if err != nil {
		return nil, err
	}
	return current.RoundTrip(request)
}

func (t *reloadingTransport) load() (*http.Transport, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	files, err := t.settings.readFiles()
	if err != nil {
		return nil, err
	}
	if t.current != nil && files == t.loaded {
		return t.current, nil
	}
	config, err := t.settings.tlsConfig(files)
	if err != nil {
		return nil, err
	}
	if len(config.Certificates) > 0 && t.isOwn(config.Certificates[0].Leaf) {
		return nil, failf(reasonUntrusted, "cert-file=%s is Tidemark's own certificate for the cluster, which no delegate is shown; "+
			"remove cert-file= and key-file= to use a token that can only read external metrics", t.settings.certFile)
	}
	if t.current != nil {
		t.current.CloseIdleConnections()
	}
	// No proxy, since HTTPS_PROXY is there for Datadog. No HTTP/2, under which one
	// dead connection would go on failing every read.
	t.loaded, t.current = files, &http.Transport{
		TLSClientConfig:        config,
		TLSHandshakeTimeout:    deadline,
		MaxConnsPerHost:        maxInFlight,
		MaxIdleConnsPerHost:    maxInFlight,
		IdleConnTimeout:        time.Minute,
		MaxResponseHeaderBytes: maxReplyBytes,
	}
	return t.current, nil
}

func (t *reloadingTransport) isOwn(certificate *x509.Certificate) bool {
	own, err := cert.ParseCertsPEM(t.ownCertificate.CertData)
	if err != nil {
		own, err = cert.CertsFromFile(t.ownCertificate.CertFile)
	}
	return err == nil && own[0].Equal(certificate)
}

func (s *settings) readFiles() (files pemFiles, err error) {
	if files.authorities, err = readFile("ca-file", s.caFile); err != nil || s.certFile == "" {
		return files, err
	}
	if files.certificate, err = readFile("cert-file", s.certFile); err != nil {
		return files, err
	}
	files.key, err = readFile("key-file", s.keyFile)
	return files, err
}

func readFile(field, path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", failf(reasonUntrusted, "%s= cannot be read (%v); mount the file in Tidemark's pod, which needs no restart once it appears", field, err)
	}
	return string(content), nil
}

// tlsConfig drops the parsers' errors, which can quote the files.
func (s *settings) tlsConfig(files pemFiles) (*tls.Config, error) {
	config := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: s.serverName, MinVersion: tls.VersionTLS12}
	if !config.RootCAs.AppendCertsFromPEM([]byte(files.authorities)) {
		return nil, failf(reasonUntrusted, "ca-file=%s holds no PEM certificate; put the delegate's authority in it, not in base64", s.caFile)
	}
	if s.certFile != "" {
		pair, err := tls.X509KeyPair([]byte(files.certificate), []byte(files.key))
		if err != nil {
			return nil, failf(reasonUntrusted, "cert-file=%s and key-file=%s must be a PEM certificate and its private key", s.certFile, s.keyFile)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
