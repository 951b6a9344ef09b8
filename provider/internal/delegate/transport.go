package delegate

import (
	"errors"
	"net/http"
	"os"
	"reflect"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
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
	loaded  transport.TLSConfig
	current *http.Transport
}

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
	if t.current != nil && reflect.DeepEqual(files, t.loaded) {
		return t.current, nil
	}
	config, err := transport.TLSConfigFor(&transport.Config{TLS: files})
	if err != nil { // which can quote the files, so it is not passed on
		return nil, failf(reasonUntrusted, "ca-file=%s holds no PEM certificate, or cert-file= and key-file= are not a PEM certificate and its private key; "+
			"write them in PEM, not in base64", t.settings.caFile)
	}
	if t.isOwn(files.CertData) {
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

func (t *reloadingTransport) isOwn(certificate []byte) bool {
	own, err := cert.ParseCertsPEM(t.ownCertificate.CertData)
	if err != nil {
		own, err = cert.CertsFromFile(t.ownCertificate.CertFile)
	}
	shown, _ := cert.ParseCertsPEM(certificate)
	return err == nil && len(shown) > 0 && own[0].Equal(shown[0])
}

func (s *settings) readFiles() (files transport.TLSConfig, err error) {
	read := func(field, path string) []byte {
		if path == "" || err != nil {
			return nil
		}
		content, cause := os.ReadFile(path)
		if cause == nil && len(content) == 0 { // client-go would trust the system's authorities instead
			cause = errors.New("it is empty")
		}
		if cause != nil {
			err = failf(reasonUntrusted, "%s= cannot be read (%v); mount the file in Tidemark's pod, which needs no restart once it appears", field, cause)
		}
		return content
	}
	files = transport.TLSConfig{
		ServerName: s.serverName, CAData: read("ca-file", s.caFile), CertData: read("cert-file", s.certFile), KeyData: read("key-file", s.keyFile),
	}
	return files, err
}
