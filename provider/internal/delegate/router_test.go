package delegate

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/testutil"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
)

func newRouter(t *testing.T, flags ...string) *Router {
	t.Helper()
	return newRouterIn(t, (&issuer{}).config(), flags...)
}

func newRouterIn(t *testing.T, cluster *rest.Config, flags ...string) *Router {
	t.Helper()
	router, err := New(Options{Delegates: flags}, cluster, "tidemark", prometheus.NewRegistry())
	must(t, err)
	return router
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newCertificate is good for the name "provider" and for no address.
func newCertificate(t *testing.T) (certFile, keyFile string) {
	t.Helper()
	certificate, key, err := cert.GenerateSelfSignedCertKey("provider", nil, nil)
	must(t, err)
	certFile, keyFile = filepath.Join(t.TempDir(), "tls.crt"), filepath.Join(t.TempDir(), "tls.key")
	must(t, errors.Join(os.WriteFile(certFile, certificate, 0o600), os.WriteFile(keyFile, key, 0o600)))
	return certFile, keyFile
}

type provider struct {
	*httptest.Server
	caFile string
}

func newProvider(t *testing.T, handler http.HandlerFunc) provider {
	t.Helper()
	certFile, keyFile := newCertificate(t)
	pair, err := tls.LoadX509KeyPair(certFile, keyFile)
	must(t, err)
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequestClientCert}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return provider{server, certFile}
}

func (p provider) flag(rest string) string {
	return fmt.Sprintf("url=%s,ca-file=%s,server-name=provider,%s", p.URL, p.caFile, rest)
}

func list(items string) string { return `{"kind":"ExternalMetricValueList","items":[` + items + `]}` }

func answerOne(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, list(`{"value":"1"}`)) }

func expectFailure(t *testing.T, err error, code int32, reason metav1.StatusReason, words string) {
	t.Helper()
	var answer apierrors.APIStatus
	if !errors.As(err, &answer) {
		t.Fatalf("got %v, want %s", err, reason)
	}
	status := answer.Status()
	if status.Code != code || status.Reason != reason || !strings.Contains(status.Message, words) ||
		!strings.Contains(status.Message, "the delegate 127.0.0.1:") {
		t.Errorf("got %d %s %q; want %d %s, the delegate's name and %q", status.Code, status.Reason, status.Message, code, reason, words)
	}
}

func TestAsksWithTheReadersTokenAndAddsUp(t *testing.T) {
	requests := make(chan *http.Request, 1)
	router := newRouter(t, newProvider(t, func(w http.ResponseWriter, r *http.Request) {
		requests <- r
		fmt.Fprint(w, list(`{"value":"100m","timestamp":"2020-01-01T00:00:09Z"},{"value":0.6,"timestamp":"2020-01-01T00:00:05Z"},{"value":"0"}`))
	}).flag("name=*"))

	got, err := router.Get(t.Context(), "shop", "Lag?watch=1#a b|c", &metav1.LabelSelector{MatchLabels: map[string]string{"a/b": "c", "d": "e"}})
	must(t, err)
	if got.Value != 0.7 || !got.Timestamp.Equal(time.Date(2020, 1, 1, 0, 0, 5, 0, time.UTC)) {
		t.Errorf("got %+v, want the exact sum and the oldest time", got)
	}
	request := <-requests
	if request.URL.Path != "/apis/external.metrics.k8s.io/v1beta1/namespaces/shop/Lag?watch=1#a b|c" ||
		request.URL.RawQuery != "labelSelector=a%2Fb%3Dc%2Cd%3De" || request.Header.Get("Authorization") != "Bearer issued-1" {
		t.Errorf("the request was %s with %v", request.URL, request.Header)
	}
	client := router.clients[0]
	if count := testutil.ToFloat64(client.telemetry.requests.WithLabelValues(client.host, "Success")); count != 1 {
		t.Errorf("counted %v successes", count)
	}
}

func TestRefusesWhatCannotBeKeptAsText(t *testing.T) {
	router := newRouter(t, newProvider(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("sent %s", r.URL) }).flag("selector-key=k"))
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{"k": "v"}}
	for _, name := range []string{"", "..", "../bank/lag", "..%2Fbank"} {
		_, err := router.Get(t.Context(), "shop", name, selector)
		expectFailure(t, err, 400, reasonInvalidMetric, "cannot be a name")
	}
	_, err := router.Get(t.Context(), "shop", "lag", &metav1.LabelSelector{MatchLabels: map[string]string{"k": "v,other=x"}})
	expectFailure(t, err, 400, reasonInvalidMetric, "valid label selector")
}

func TestBadAnswersAreNeverValues(t *testing.T) {
	tests := map[string]struct {
		code   int
		body   string
		served int32
		reason metav1.StatusReason
		words  string
	}{
		"empty":        {200, list(``), 500, reasonNoData, "no value"},
		"no-value":     {200, list(`{"value":"1"},{}`), 500, reasonUnusableReply, "not a finite"},
		"null":         {200, list(`{"value":null}`), 500, reasonUnusableReply, "not a finite"},
		"no-digit":     {200, list(`{"value":"."}`), 500, reasonUnusableReply, "not a finite"},
		"nan":          {200, list(`{"value":"NaN"}`), 500, reasonUnusableReply, "not a finite"},
		"nan-as-int":   {200, list(`{"value":"-9223372036854775808m"}`), 500, reasonUnusableReply, "not a finite"},
		"huge":         {200, list(`{"value":"1e30"}`), 500, reasonUnusableReply, "not a finite"},
		"slow":         {200, list(`{"value":"1e-999999999"}`), 500, reasonUnusableReply, "not a finite"},
		"huge-sum":     {200, list(`{"value":"5E"},{"value":"5E"}`), 500, reasonUnusableReply, "add up to"},
		"page":         {200, "<html>", 500, reasonUnusableReply, "not an ExternalMetricValueList"},
		"other-kind":   {200, `{"kind":"PodList","items":[{"value":"1"}]}`, 500, reasonUnusableReply, "not an ExternalMetricValueList"},
		"long":         {200, list(`{"value":"1"}`) + strings.Repeat(" ", maxReplyBytes), 500, reasonUnusableReply, "over the limit"},
		"redirect":     {302, "", 500, reasonUnusableReply, "follows no redirect"},
		"bad":          {400, "", 400, reasonInvalidMetric, "check the name"},
		"unauthorized": {401, "", 500, reasonRefused, "ServiceAccount tokens"},
		"forbidden":    {403, "", 500, reasonRefused, "to the ServiceAccount tidemark-delegate"},
		"unknown":      {404, `{"message":"no such series"}`, 404, reasonNotFound, "no such series"},
		"throttled":    {429, "", 500, reasonUnavailable, "429"},
		"unavailable":  {503, "", 500, reasonUnavailable, "503"},
	}
	router := newRouter(t, newProvider(t, func(w http.ResponseWriter, r *http.Request) {
		test := tests[filepath.Base(r.URL.Path)]
		w.Header().Set("Location", "empty")
		w.WriteHeader(test.code)
		fmt.Fprint(w, test.body)
	}).flag("name=*"))
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			_, err := router.Get(t.Context(), "shop", name, nil)
			expectFailure(t, err, test.served, test.reason, test.words)
		})
	}
}

func TestFollowsTheCAFile(t *testing.T) {
	server := newProvider(t, answerOne)
	right, err := os.ReadFile(server.caFile)
	must(t, err)
	otherFile, _ := newCertificate(t)
	must(t, os.Remove(server.caFile))
	router := newRouter(t, server.flag("name=*"))
	read := func() error {
		_, err := router.Get(t.Context(), "shop", "lag", nil)
		return err
	}

	expectFailure(t, read(), 500, reasonUntrusted, "ca-file= cannot be read")
	must(t, os.WriteFile(server.caFile, nil, 0o600))
	expectFailure(t, read(), 500, reasonUntrusted, "it is empty")
	must(t, os.WriteFile(server.caFile, []byte("LS0tLS1CRUdJTg=="), 0o600))
	expectFailure(t, read(), 500, reasonUntrusted, "no PEM certificate")
	must(t, os.WriteFile(server.caFile, right, 0o600))
	must(t, read())

	_, err = newRouter(t, "name=*,url="+server.URL+",ca-file="+server.caFile).Get(t.Context(), "shop", "lag", nil)
	expectFailure(t, err, 500, reasonUntrusted, "server-name=")

	// The connection that is still open must not outlive the trust in it.
	must(t, os.Rename(otherFile, server.caFile))
	expectFailure(t, read(), 500, reasonUntrusted, "unknown authority")
}

func TestACertificateReplacesTheToken(t *testing.T) {
	certFile, keyFile := newCertificate(t)
	router := newRouter(t, newProvider(t, func(w http.ResponseWriter, r *http.Request) {
		if len(r.TLS.PeerCertificates) == 0 || r.Header.Get("Authorization") != "" {
			t.Errorf("got %d certificates, and %v", len(r.TLS.PeerCertificates), r.Header)
		}
		answerOne(w, r)
	}).flag("name=*,cert-file="+certFile+",key-file="+keyFile))
	_, err := router.Get(t.Context(), "shop", "lag", nil)
	must(t, err)
}

func TestTidemarksOwnCertificateIsNeverShown(t *testing.T) {
	certFile, keyFile := newCertificate(t)
	certData, err := os.ReadFile(certFile)
	must(t, err)
	server := newProvider(t, func(http.ResponseWriter, *http.Request) { t.Error("the delegate was called") })
	for _, own := range []rest.TLSClientConfig{{CertFile: certFile, KeyFile: keyFile}, {CertData: certData, KeyFile: keyFile}} {
		router := newRouterIn(t, &rest.Config{TLSClientConfig: own}, server.flag("name=*,cert-file="+certFile+",key-file="+keyFile))
		_, err := router.Get(t.Context(), "shop", "lag", nil)
		expectFailure(t, err, 500, reasonUntrusted, "remove cert-file=")
	}
}

// standIn returns a flag for a delegate whose transport the test replaces.
func standIn(port int, name string) string {
	return fmt.Sprintf("url=https://127.0.0.1:%d,ca-file=unused,name=%s", port, name)
}

func TestAHungDelegateHoldsUpOnlyItsOwnNames(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		router := newRouter(t, standIn(1, "hung"), standIn(2, "well"))
		var arrived atomic.Int32
		router.clients[0].transport = promhttp.RoundTripperFunc(func(r *http.Request) (*http.Response, error) {
			arrived.Add(1)
			<-r.Context().Done()
			return nil, r.Context().Err()
		})
		router.clients[1].transport = promhttp.RoundTripperFunc(func(r *http.Request) (*http.Response, error) {
			reply := httptest.NewRecorder()
			answerOne(reply, r)
			return reply.Result(), nil
		})

		const reads = maxInFlight + maxWaiting + 1
		start, failures := time.Now(), make(chan error, reads)
		for range reads {
			go func() {
				_, err := router.Get(t.Context(), "shop", "hung", nil)
				failures <- err
			}()
		}
		synctest.Wait()
		expectFailure(t, <-failures, 500, reasonUnavailable, "already waiting")
		_, err := router.Get(t.Context(), "shop", "well", nil)
		must(t, err)
		if count, waited := arrived.Load(), time.Since(start); count != maxInFlight || waited > 0 {
			t.Errorf("%d reads reached the delegate at once, and another's waited %s", count, waited)
		}
		for range reads - 1 {
			expectFailure(t, <-failures, 500, reasonUnavailable, "no answer came in time")
		}
		if waited := time.Since(start); waited != 5*time.Second {
			t.Errorf("the last read gave up after %s", waited)
		}
	})
}

func TestNetworkFailuresLeaveOutTheLocalPort(t *testing.T) {
	local := &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 54321}
	for want, cause := range map[string]error{
		"(read: reset)":             &net.OpError{Op: "read", Net: "tcp", Source: local, Addr: local, Err: errors.New("reset")},
		"(cannot resolve provider)": &net.OpError{Op: "dial", Net: "tcp", Err: &net.DNSError{Name: "provider", Err: "read udp " + local.String()}},
	} {
		router := newRouter(t, standIn(1, "*"))
		router.clients[0].transport = promhttp.RoundTripperFunc(func(*http.Request) (*http.Response, error) { return nil, cause })
		_, err := router.Get(t.Context(), "shop", "lag", nil)
		expectFailure(t, err, 500, reasonUnavailable, want)
	}
}

func TestABurstOfPollsWaitsAndLeavesRoomForRequests(t *testing.T) {
	const polls = 2 * (maxInFlight + maxWaiting)
	arrivals, release := make(chan struct{}, polls), make(chan struct{})
	router := newRouter(t, newProvider(t, func(w http.ResponseWriter, r *http.Request) {
		if filepath.Base(r.URL.Path) == "polled" {
			arrivals <- struct{}{}
			select {
			case <-release:
			case <-r.Context().Done():
			}
		}
		answerOne(w, r)
	}).flag("name=*"))

	results := make(chan error, polls)
	for range polls {
		go func() {
			_, err := router.Poll(t.Context(), "shop", "polled", nil)
			results <- err
		}()
	}
	for range maxPolling {
		<-arrivals
	}
	_, err := router.Get(t.Context(), "shop", "requested", nil)
	must(t, err)
	close(release)
	for range polls {
		must(t, <-results)
	}
}
