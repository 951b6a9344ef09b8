package controlplane

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"net"
	"os"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// keyPair names the PEM files of a certificate and its key.
type keyPair struct {
	certFile, keyFile string
}

// authority signs certificates. Its own is in certFile.
type authority struct {
	keyPair
	cert *x509.Certificate
	key  crypto.Signer
}

func newAuthority(name, pathPrefix string) (*authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	cert, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: name}, key)
	if err != nil {
		return nil, err
	}
	files, err := writeKeyPair(pathPrefix, cert, key)
	return &authority{keyPair: files, cert: cert, key: key}, err
}

// issue writes a certificate that both identifies a user, whose groups are the
// subject's organisations, and serves on loopback.
func (a *authority) issue(subject pkix.Name, pathPrefix string) (keyPair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return keyPair{}, err
	}
	template := &x509.Certificate{
		Subject:     subject,
		NotBefore:   a.cert.NotBefore,
		NotAfter:    a.cert.NotAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth, x509.ExtKeyUsageServerAuth},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, a.cert, key.Public(), a.key)
	if err != nil {
		return keyPair{}, err
	}
	cert, err := x509.ParseCertificate(der)
	if err != nil {
		return keyPair{}, err
	}
	return writeKeyPair(pathPrefix, cert, key)
}

func writeKeyPair(pathPrefix string, cert *x509.Certificate, key crypto.PrivateKey) (keyPair, error) {
	certPEM, err := certutil.EncodeCertificates(cert)
	if err != nil {
		return keyPair{}, err
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	if err != nil {
		return keyPair{}, err
	}
	files := keyPair{certFile: pathPrefix + ".crt", keyFile: pathPrefix + ".key"}
	return files, errors.Join(os.WriteFile(files.certFile, certPEM, 0o600), os.WriteFile(files.keyFile, keyPEM, 0o600))
}
