package certificates

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"time"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const (
	year = 365 * 24 * time.Hour
	// The authority lasts long because some clients, KEDA among them, hold a copy.
	authorityLifetime = 10 * year
	servingLifetime   = year
	// backdating lets a client whose clock is behind accept a new certificate.
	backdating = time.Hour
)

// pair is a certificate and its private key.
type pair struct {
	cert            *x509.Certificate
	key             crypto.PrivateKey
	certPEM, keyPEM []byte
}

// parsePair keeps only the certificate of certPEM. Anything else in it would spoil a bundle.
func parsePair(certPEM, keyPEM []byte) (*pair, error) {
	parsed, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return nil, err
	}
	return &pair{cert: parsed.Leaf, key: parsed.PrivateKey, certPEM: encodeCertificate(parsed.Leaf.Raw), keyPEM: keyPEM}, nil
}

func parseAuthority(certPEM, keyPEM []byte) (*pair, error) {
	authority, err := parsePair(certPEM, keyPEM)
	if err != nil {
		return nil, err
	}
	if err := authority.cert.CheckSignatureFrom(authority.cert); err != nil {
		return nil, fmt.Errorf("it is not a self-signed authority: %w", err)
	}
	return authority, nil
}

func encodeCertificate(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: certutil.CertificateBlockType, Bytes: der})
}

func newAuthority(now time.Time) (*pair, error) {
	return issue(nil, &x509.Certificate{
		Subject:               pkix.Name{CommonName: fmt.Sprintf("tidemark-ca@%d", now.Unix())},
		NotBefore:             now.Add(-backdating),
		NotAfter:              now.Add(authorityLifetime),
		KeyUsage:              x509.KeyUsageCertSign,
		BasicConstraintsValid: true,
		IsCA:                  true,
		MaxPathLenZero:        true,
	})
}

func newServing(authority *pair, names []string, now time.Time) (*pair, error) {
	notAfter := now.Add(servingLifetime)
	if notAfter.After(authority.cert.NotAfter) {
		notAfter = authority.cert.NotAfter
	}
	return issue(authority, &x509.Certificate{
		Subject:     pkix.Name{CommonName: "tidemark"},
		DNSNames:    names,
		NotBefore:   now.Add(-backdating),
		NotAfter:    notAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	})
}

// issue makes a new key. With no signer, the certificate signs itself.
func issue(signer *pair, template *x509.Certificate) (*pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, fmt.Errorf("generating a key: %w", err)
	}
	if signer == nil {
		signer = &pair{cert: template, key: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, signer.cert, key.Public(), signer.key)
	if err != nil {
		return nil, fmt.Errorf("signing %s: %w", template.Subject.CommonName, err)
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	if err != nil {
		return nil, fmt.Errorf("encoding a key: %w", err)
	}
	return parsePair(encodeCertificate(der), keyPEM)
}

// due reports whether two thirds of a lifetime have passed.
func (p *pair) due(lifetime time.Duration, now time.Time) bool {
	return p.cert.NotAfter.Sub(now) < lifetime/3
}
