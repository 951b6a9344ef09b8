// Package certificates gives the server a certificate that kube-apiserver can
// verify. It keeps an authority in a Secret, rotates it, and publishes it on the
// APIServices. Every replica does all of this, and they agree through resource
// versions, because a replica must be able to serve before any leader exists.
package certificates

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/client-go/dynamic"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/internal/wake"
)

// syncTimeout keeps a hanging kube-apiserver from stopping renewals for good.
const syncTimeout = 30 * time.Second

// Config is what a Keeper works with.
type Config struct {
	Service Service
	// APIServices are looked after while they point at Service. The first is installed with Tidemark.
	APIServices []string
	// Supplied is the operator's own certificate, if any. A Keeper then writes
	// no Secret, and only copies the first APIService's caBundle to the others.
	Supplied   dynamiccertificates.CertKeyContentProvider
	Cluster    dynamic.Interface
	Secrets    corev1client.SecretsGetter
	Events     record.EventRecorder
	Registerer prometheus.Registerer
	Clock      clock.Clock
}

// Keeper looks after one replica's certificate.
type Keeper struct {
	config        Config
	secret        *sharedSecret // nil with a supplied certificate
	registrations map[string]*registration
	telemetry     telemetry
	changed       wake.Signal
}

// New returns once there is a certificate to serve. It reads no APIService, so
// that trouble with one cannot keep a replica from starting.
func New(ctx context.Context, config Config) (*Keeper, error) {
	telemetry, err := newTelemetry(config.Registerer)
	if err != nil {
		return nil, fmt.Errorf("registering the certificate metrics: %w", err)
	}
	k := &Keeper{config: config, registrations: map[string]*registration{}, telemetry: telemetry, changed: wake.NewSignal()}
	if config.Supplied != nil {
		config.Supplied.AddListener(k)
		return k, nil
	}
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	k.secret = &sharedSecret{client: config.Secrets.Secrets(config.Service.Namespace), service: config.Service}
	if _, err := k.secret.sync(ctx, func([]byte) bool { return false }, config.Clock.Now()); err != nil {
		return nil, err
	}
	return k, nil
}

// Certificate returns what to serve, now and after each renewal.
func (k *Keeper) Certificate() dynamiccertificates.CertKeyContentProvider {
	if k.secret == nil {
		return k.config.Supplied
	}
	return k.secret
}

// sync reads the APIServices before the Secret, and neither from a cache. The
// bundle is then no older than any that another replica has published, so no
// replica undoes a step of a rotation.
func (k *Keeper) sync(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	now := k.config.Clock.Now()
	apis, readErr := k.readAPIServices(ctx)
	problems := []error{readErr}

	if k.secret != nil {
		published := func(bundle []byte) bool {
			return readErr == nil && !slices.ContainsFunc(apis, func(api *apiService) bool { return !bytes.Equal(api.Spec.CABundle, bundle) })
		}
		if bundle, err := k.secret.sync(ctx, published, now); err != nil {
			problems = append(problems, err)
		} else {
			for _, api := range apis {
				problems = append(problems, k.registrations[api.Name].publish(ctx, api, bundle, now))
			}
		}
	} else if len(apis) > 0 && apis[0].Name == k.config.APIServices[0] && len(apis[0].Spec.CABundle) > 0 {
		for _, api := range apis[1:] {
			if !api.isInstalledWith(apis[0]) {
				problems = append(problems, k.registrations[api.Name].publish(ctx, api, apis[0].Spec.CABundle, now))
			}
		}
	}

	certPEM, _ := k.Certificate().CurrentCertKeyContent()
	chain, err := certutil.ParseCertsPEM(certPEM)
	if err != nil {
		return fmt.Errorf("reading the serving certificate: %w", err)
	}
	k.telemetry.expiry.Set(float64(chain[0].NotAfter.Unix()))
	// After a lost race, what was read is out of date, and a watch calls again.
	if !slices.ContainsFunc(problems, apierrors.IsConflict) {
		for _, api := range apis {
			k.registrations[api.Name].check(api, chain, now)
		}
	}
	return errors.Join(slices.DeleteFunc(problems, apierrors.IsConflict)...)
}

// readAPIServices returns those that point at the Service, and forgets the rest.
func (k *Keeper) readAPIServices(ctx context.Context) (ours []*apiService, problems error) {
	client := k.config.Cluster.Resource(apiServiceResource)
	for _, name := range k.config.APIServices {
		api, err := getAPIService(ctx, client, name)
		if err != nil && !apierrors.IsNotFound(err) {
			problems = errors.Join(problems, err)
			continue
		}
		if err != nil || api.Spec.Service != k.config.Service {
			delete(k.registrations, name)
			k.telemetry.trusted.DeleteLabelValues(name)
			continue
		}
		if known := k.registrations[name]; known == nil || known.uid != api.UID {
			k.registrations[name] = &registration{
				uid: api.UID, client: client, events: k.config.Events,
				repairs:   rate.NewLimiter(rate.Every(repairInterval), repairBurst),
				trusted:   k.telemetry.trusted.WithLabelValues(name),
				overwrite: k.telemetry.overwrites.WithLabelValues(name),
			}
		}
		ours = append(ours, api)
	}
	return ours, problems
}
