package certificates

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"
)

// sharedSecret is the server's certificate, as the Secret last held it.
type sharedSecret struct {
	client  corev1client.SecretInterface
	service Service
	// remembered restores a Secret that was deleted or damaged. A new authority
	// would fail requests until every party had heard of it.
	remembered keyring

	mutex           sync.Mutex
	certPEM, keyPEM []byte
	listeners       []dynamiccertificates.Listener
}

// sync brings the Secret up to date, serves its certificate and returns its bundle.
func (s *sharedSecret) sync(ctx context.Context, published func([]byte) bool, now time.Time) ([]byte, error) {
	var secret *corev1.Secret
	lostRace := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err := retry.OnError(retry.DefaultRetry, lostRace, func() (err error) {
		secret, err = s.update(ctx, published, now)
		return err
	})
	if err == nil {
		err = s.serve(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	}
	if err != nil {
		return nil, fmt.Errorf("keeping certificates in Secret %s: %w", s.Name(), err)
	}
	return secret.Data[bundleKey], nil
}

func (s *sharedSecret) update(ctx context.Context, published func([]byte) bool, now time.Time) (*corev1.Secret, error) {
	stored, err := s.client.Get(ctx, s.service.secretName(), metav1.GetOptions{})
	absent := apierrors.IsNotFound(err)
	switch {
	case absent:
		stored = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: s.service.secretName()}, Type: corev1.SecretTypeTLS}
	case err != nil:
		return nil, err
	case stored.Annotations[formatAnnotation] == "":
		return nil, errors.New("it was not made by Tidemark, which will not overwrite it: delete it, or mount it and use --tls-cert-file")
	case stored.Annotations[formatAnnotation] != format:
		klog.InfoS("Serving certificates from a newer Tidemark, and not renewing them; delete the Secret to have them replaced", "secret", s.Name())
		return stored, nil
	}

	keys, err := decode(stored)
	if err != nil {
		keys = s.remembered
		if !absent {
			klog.ErrorS(err, "Replacing damaged certificates", "secret", s.Name())
		}
	}
	if keys, err = keys.advance(s.service.dnsNames(), published, now); err != nil {
		return nil, err
	}
	wanted := stored.DeepCopy()
	keys.encodeInto(wanted)
	if !equality.Semantic.DeepEqual(wanted, stored) {
		if absent {
			_, err = s.client.Create(ctx, wanted, metav1.CreateOptions{FieldManager: fieldManager})
		} else {
			_, err = s.client.Update(ctx, wanted, metav1.UpdateOptions{FieldManager: fieldManager})
		}
		if err != nil {
			return nil, err
		}
		klog.InfoS("Stored certificates", "secret", s.Name(), "authority", keys.authority.cert.Subject.CommonName,
			"rotating", keys.next != nil || keys.previousPEM != nil, "expires", keys.serving.cert.NotAfter)
	}
	s.remembered = keys
	return wanted, nil
}

func (s *sharedSecret) serve(certPEM, keyPEM []byte) error {
	if _, err := parsePair(certPEM, keyPEM); err != nil {
		return fmt.Errorf("%s and %s: %w", corev1.TLSCertKey, corev1.TLSPrivateKeyKey, err)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.certPEM, s.keyPEM = certPEM, keyPEM
	for _, listener := range s.listeners {
		listener.Enqueue()
	}
	return nil
}

// Name implements dynamiccertificates.CertKeyContentProvider.
func (s *sharedSecret) Name() string { return s.service.Namespace + "/" + s.service.secretName() }

// CurrentCertKeyContent implements dynamiccertificates.CertKeyContentProvider.
func (s *sharedSecret) CurrentCertKeyContent() (certPEM, keyPEM []byte) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.certPEM, s.keyPEM
}

// AddListener implements dynamiccertificates.CertKeyContentProvider.
func (s *sharedSecret) AddListener(listener dynamiccertificates.Listener) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.listeners = append(s.listeners, listener)
}
