package certificates

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"
)

// The layout of the Secret. Every version of it must keep ca.crt, tls.crt and
// tls.key, which is all that a replica needs to serve after a rollback.
const (
	formatAnnotation = "tidemark.dev/format"
	format           = "1"

	steppedAtAnnotation = "tidemark.dev/rotation-stepped-at"
	rotateAnnotation    = "tidemark.dev/rotate"

	bundleKey        = "ca.crt"
	authorityCertKey = "authority.crt"
	authorityKeyKey  = "authority.key"
	nextCertKey      = "next-authority.crt"
	nextKeyKey       = "next-authority.key"
	previousCertKey  = "previous-authority.crt"
)

// decode fails only if the authority is lost, since advance can replace the rest.
func decode(secret *corev1.Secret) (keyring, error) {
	data := secret.Data
	authority, err := parseAuthority(data[authorityCertKey], data[authorityKeyKey])
	if err != nil {
		return keyring{}, fmt.Errorf("%s and %s: %w", authorityCertKey, authorityKeyKey, err)
	}
	k := keyring{authority: authority, requested: secret.Annotations[rotateAnnotation] == "true"}
	k.serving, _ = parsePair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey])
	k.next, _ = parseAuthority(data[nextCertKey], data[nextKeyKey])
	if previous, err := certutil.ParseCertsPEM(data[previousCertKey]); err == nil {
		k.previousPEM = encodeCertificate(previous[0].Raw)
	}
	k.steppedAt, _ = time.Parse(time.RFC3339, secret.Annotations[steppedAtAnnotation])
	return k, nil
}

// encodeInto leaves other programs' labels and annotations as they are.
func (k keyring) encodeInto(secret *corev1.Secret) {
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, formatAnnotation, format)
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, steppedAtAnnotation, k.steppedAt.UTC().Format(time.RFC3339))
	if !k.requested {
		delete(secret.Annotations, rotateAnnotation)
	}
	secret.Data = map[string][]byte{
		bundleKey:               k.bundle(),
		corev1.TLSCertKey:       k.serving.certPEM,
		corev1.TLSPrivateKeyKey: k.serving.keyPEM,
		authorityCertKey:        k.authority.certPEM,
		authorityKeyKey:         k.authority.keyPEM,
	}
	if k.next != nil {
		secret.Data[nextCertKey], secret.Data[nextKeyKey] = k.next.certPEM, k.next.keyPEM
	}
	if k.previousPEM != nil {
		secret.Data[previousCertKey] = k.previousPEM
	}
}
