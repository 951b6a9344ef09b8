package recommender

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
)

type tlsConfig = wpav1alpha1.TLSConfig

func TestServerVerification(t *testing.T) {
	server, authority := serveTLS(t, &tls.Config{MaxVersion: tls.VersionTLS12}, advisingSix)
	allowed, outside := t.TempDir(), t.TempDir()
	inAllowed := func(name string) string { return filepath.Join(allowed, name) }
	ca, operatorCA := writeFile(t, allowed, "..data/ca.crt", authority), writeFile(t, outside, "ca.crt", authority)
	junk := writeFile(t, allowed, "junk", []byte("-----BEGIN CONFIDENTIAL-----\nYQ==\n-----END CONFIDENTIAL-----\n"))
	huge := writeFile(t, allowed, "huge", make([]byte, maxFileBytes+1))
	sibling := writeFile(t, allowed+"-old", "ca.crt", authority)
	if err := errors.Join(os.Symlink("..data/ca.crt", inAllowed("mounted")), os.Symlink(operatorCA, inAllowed("leaves"))); err != nil {
		t.Fatal(err)
	}

	for name, test := range map[string]struct {
		own      *tlsConfig
		defaults tlsConfig
		want     string
	}{
		"no authority":             {want: "failed to verify certificate"},
		"the WPA's authority":      {own: &tlsConfig{CAFile: ca}},
		"the operator's authority": {defaults: tlsConfig{CAFile: operatorCA}},
		"the same file, named":     {own: &tlsConfig{CAFile: operatorCA}, defaults: tlsConfig{CAFile: operatorCA}},
		"defaults fill the gaps":   {own: &tlsConfig{ServerName: "example.com"}, defaults: tlsConfig{CAFile: operatorCA}},
		"another server name":      {own: &tlsConfig{CAFile: ca, ServerName: "other.test"}, want: "not other.test"},
		"verification off":         {own: &tlsConfig{InsecureSkipVerify: true}},
		"off by default":           {defaults: tlsConfig{InsecureSkipVerify: true}},
		"a tlsConfig turns it on":  {own: &tlsConfig{}, defaults: tlsConfig{InsecureSkipVerify: true}, want: "failed to verify"},
		"protocol too old":         {own: &tlsConfig{CAFile: ca, MinVersion: "TLS13"}, want: "protocol version"},
		"a mounted Secret's link":  {own: &tlsConfig{CAFile: inAllowed("mounted")}},
		"a link that leaves":       {own: &tlsConfig{CAFile: inAllowed("leaves")}, want: "escapes"},
		"outside":                  {own: &tlsConfig{CAFile: operatorCA}, want: "--recommender-allowed-cert-dir"},
		"a folder of like name":    {own: &tlsConfig{CAFile: sibling}, want: "--recommender-allowed-cert-dir"},
		"climbing out": {
			own: &tlsConfig{CAFile: allowed + "/../" + filepath.Base(outside) + "/ca.crt"}, want: "--recommender-allowed-cert-dir",
		},
		"missing":         {own: &tlsConfig{CAFile: inAllowed("gone")}, want: "no such file"},
		"missing default": {defaults: tlsConfig{CAFile: inAllowed("gone")}, want: "--recommender-tls-ca-file"},
		"a folder":        {own: &tlsConfig{CAFile: allowed}, want: "not a regular file"},
		"too large":       {own: &tlsConfig{CAFile: huge}, want: "limit of 1 MiB"},
		"not a CA":        {own: &tlsConfig{CAFile: junk}, want: "holds no PEM certificate"},
		"not a pair":      {own: &tlsConfig{CertFile: junk, KeyFile: junk}, want: "certificate and its private key"},
	} {
		t.Run(name, func(t *testing.T) {
			client := newClient(t, Options{AllowedURLs: []string{server.URL}, AllowedCertDirs: []string{allowed}, TLS: test.defaults})
			_, err := client.Recommend(t.Context(), requestTo(server.URL, test.own))
			expectError(t, err, test.want)
			if err != nil && strings.Contains(err.Error(), "CONFIDENTIAL") {
				t.Errorf("the error quotes a file: %v", err)
			}
		})
	}
}

func TestClientCertificates(t *testing.T) {
	type caller struct{ name, address string }
	callers := make(chan caller, 1)
	server, authority := serveTLS(t, &tls.Config{ClientAuth: tls.RequireAnyClientCert},
		http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			callers <- caller{nameIn(r.TLS.PeerCertificates), r.RemoteAddr}
			advisingSix(w, r)
		}))
	allowed, operator := t.TempDir(), t.TempDir()
	defaults, own := tlsConfig{CAFile: writeFile(t, operator, "ca.crt", authority)}, &tlsConfig{}
	defaults.CertFile, defaults.KeyFile = writeClientPair(t, operator, "operator")
	own.CertFile, own.KeyFile = writeClientPair(t, allowed, "team")
	client := newClient(t, Options{AllowedURLs: []string{server.URL}, AllowedCertDirs: []string{allowed}, TLS: defaults})
	callAs := func(config *tlsConfig, want string) caller {
		t.Helper()
		if _, err := client.Recommend(t.Context(), requestTo(server.URL, config)); err != nil {
			t.Fatal(err)
		}
		got := <-callers
		if got.name != want {
			t.Errorf("the server saw the certificate of %q, want %q", got.name, want)
		}
		return got
	}

	first := callAs(own, "team")
	callAs(nil, "operator")
	if again := callAs(own, "team"); again.address != first.address {
		t.Error("equal settings did not share a connection")
	}
	writeClientPair(t, allowed, "renewed")
	callAs(own, "renewed")
}

func TestPoolIsBounded(t *testing.T) {
	pool := newTransportPool()
	for i := range 2 * maxTransports {
		_, err := pool.get(tlsSettings{serverName: fmt.Sprint("name", i)})
		expectError(t, err, "")
	}
	if size := pool.transports.Len(); size != maxTransports {
		t.Errorf("the pool holds %d transports, want %d", size, maxTransports)
	}
}
