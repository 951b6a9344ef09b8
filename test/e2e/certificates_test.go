package e2e

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	certutil "k8s.io/client-go/util/cert"

	"github.com/tidemark-autoscaler/tidemark/test/stack"
)

// None of these tests is parallel: they change what every other test depends on.

const advisorAPIService = "v1alpha1.advisor.tidemark.dev"

func publishedBundle(t *testing.T, apiService string) []byte {
	t.Helper()
	bundle, err := base64.StdEncoding.DecodeString(kubectl(t, "get", "apiservice", apiService, "-o", "jsonpath={.spec.caBundle}"))
	must(t, err)
	return bundle
}

// verifiedCertificate returns what a replica presents on a new connection.
func verifiedCertificate(ctx context.Context, replica *stack.Tidemark, name string, bundle []byte) (*x509.Certificate, error) {
	roots, err := certutil.NewPoolFromBytes(bundle)
	if err != nil {
		return nil, err
	}
	dialer := tls.Dialer{Config: &tls.Config{ServerName: name, RootCAs: roots}}
	connection, err := dialer.DialContext(ctx, "tcp", strings.TrimPrefix(replica.URL, "https://"))
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	return connection.(*tls.Conn).ConnectionState().PeerCertificates[0], nil
}

func readsThroughAggregator(ctx context.Context) error {
	client := cluster.Kube.Discovery().RESTClient()
	return errors.Join(
		client.Get().AbsPath("/apis/external.metrics.k8s.io/v1beta1").MaxRetries(0).Do(ctx).Error(),
		client.Get().AbsPath("/apis/advisor.tidemark.dev/v1alpha1/recommendations").MaxRetries(0).Do(ctx).Error(),
	)
}

func TestCertificatesRotateWithNoFailedRequest(t *testing.T) {
	replicas := []*stack.Tidemark{cluster.Tidemark, startSideReplica(t)}
	t.Cleanup(func() { must(t, cluster.PointAt(context.Background(), cluster.Tidemark)) })
	// This is the name that KEDA's proxy mode dials.
	first, err := verifiedCertificate(t.Context(), cluster.Tidemark, "tidemark."+stack.Namespace, publishedBundle(t, advisorAPIService))
	must(t, err)

	reading, stopReading := context.WithCancel(t.Context())
	defer stopReading()
	var reader errgroup.Group
	reader.Go(func() error {
		for ; reading.Err() == nil; time.Sleep(10 * time.Millisecond) {
			if err := readsThroughAggregator(t.Context()); err != nil {
				return err
			}
		}
		return nil
	})

	const anHourHasPassed = "tidemark.dev/rotation-stepped-at=2000-01-01T00:00:00Z"
	for i, step := range []struct {
		annotation  string
		authorities int
		servesFirst bool
	}{
		{"tidemark.dev/rotate=true", 2, true},
		{anHourHasPassed, 2, false},
		{anHourHasPassed, 1, false},
	} {
		kubectl(t, "annotate", "secret", stack.CertificatesSecret, "-n", stack.Namespace, "--overwrite", step.annotation)
		eventually(t, func() error {
			bundle := publishedBundle(t, advisorAPIService)
			count := bytes.Count(bundle, []byte("BEGIN CERTIFICATE"))
			if count != step.authorities || !bytes.Equal(bundle, publishedBundle(t, "v1beta1.external.metrics.k8s.io")) {
				return fmt.Errorf("step %d: the APIServices differ, or hold %d authorities", i+1, count)
			}
			for _, replica := range replicas {
				cert, err := verifiedCertificate(t.Context(), replica, stack.ServerName, bundle)
				must(t, err)
				if cert.Equal(first) != step.servesFirst {
					return fmt.Errorf("step %d: %s serves a certificate from %s", i+1, replica.URL, cert.Issuer)
				}
			}
			return nil
		})
		must(t, cluster.PointAt(t.Context(), replicas[(i+1)%2]))
	}
	stopReading()
	must(t, reader.Wait())
}

func TestCertificatesSurviveAnotherWriter(t *testing.T) {
	own := publishedBundle(t, advisorAPIService)
	foreign, _, err := certutil.GenerateSelfSignedCertKey("keda", nil, nil)
	must(t, err)

	for _, spec := range []string{
		fmt.Sprintf(`{"caBundle": %q}`, base64.StdEncoding.EncodeToString(foreign)),
		`{"caBundle": null, "insecureSkipTLSVerify": true}`,
	} {
		kubectl(t, "patch", "apiservice", advisorAPIService, "--field-manager=keda", "--type=merge", "-p", `{"spec": `+spec+`}`)
		eventually(t, func() error {
			if !bytes.Equal(publishedBundle(t, advisorAPIService), own) {
				return fmt.Errorf("caBundle has not been restored after %s", spec)
			}
			return readsThroughAggregator(t.Context())
		})
	}

	const warning = "caBundle was changed by keda. If KEDA is installed, start its operator with --enable-apiservice-patching=false"
	eventually(t, func() error {
		if events := kubectl(t, "events", "--for=apiservice/"+advisorAPIService, "-n", "default"); !strings.Contains(events, warning) {
			return fmt.Errorf("the events do not name the writer and the flag: %s", events)
		}
		return nil
	})
	series, err := cluster.Tidemark.Get(t.Context(), "/metrics")
	must(t, err)
	expectPatterns(t, series, `tidemark_apiservice_ca_bundle_overwrites_total\{apiservice="`+advisorAPIService+`"\} [1-9]`)
	expectPatterns(t, cluster.Tidemark.Log(), warning)
}

func TestCertificatesFromFilesReload(t *testing.T) {
	// One file for both makes the replacement atomic, as it is in a mounted Secret.
	file := filepath.Join(t.TempDir(), "tls.pem")
	issue := func() (bundle []byte) {
		cert, key, err := certutil.GenerateSelfSignedCertKey(stack.ServerName, nil, nil)
		must(t, err)
		must(t, os.WriteFile(file+".new", append(key, cert...), 0o600))
		must(t, os.Rename(file+".new", file))
		return cert
	}
	published, bundle := publishedBundle(t, advisorAPIService), issue()
	replica := startSideReplica(t, "--tls-cert-file="+file, "--tls-private-key-file="+file)
	verified := func() error {
		_, err := verifiedCertificate(t.Context(), replica, stack.ServerName, bundle)
		return err
	}
	must(t, verified())
	bundle = issue()
	eventually(t, verified)

	eventually(t, func() error {
		if !strings.Contains(replica.Log(), "CertificateNotTrusted") {
			return errors.New("the replica has not said that caBundle does not verify it")
		}
		return nil
	})
	if !bytes.Equal(publishedBundle(t, advisorAPIService), published) {
		t.Error("a replica with a supplied certificate changed caBundle")
	}
}
