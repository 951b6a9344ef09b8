package delegate

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
)

// issuer stands in for kube-apiserver's TokenRequest API. It numbers its tokens.
type issuer struct {
	requests atomic.Int32
	// refusal is a status code to answer with.
	refusal atomic.Int32
	hangs   atomic.Bool
}

func (i *issuer) config() *rest.Config {
	return &rest.Config{Host: "https://localhost", BearerToken: "own-token", QPS: -1, Transport: i}
}

func (i *issuer) RoundTrip(r *http.Request) (*http.Response, error) {
	number := i.requests.Add(1)
	if i.hangs.Load() {
		<-r.Context().Done()
		return nil, r.Context().Err()
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	var asked authenticationv1.TokenRequest
	if _, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, &asked); err != nil {
		return nil, err
	}
	if r.URL.Path != "/api/v1/namespaces/tidemark/serviceaccounts/tidemark-delegate/token" || *asked.Spec.ExpirationSeconds != 600 {
		return nil, fmt.Errorf("%s was asked for %+v", r.URL, asked.Spec)
	}
	reply := httptest.NewRecorder()
	reply.Header().Set("Content-Type", "application/json")
	if code := i.refusal.Load(); code != 0 {
		reply.WriteHeader(int(code))
	} else {
		fmt.Fprintf(reply, `{"apiVersion":"authentication.k8s.io/v1","kind":"TokenRequest","status":{"token":"issued-%d"}}`, number)
	}
	return reply.Result(), nil
}

// tokenRig has one delegate, whose metric "token" is the number of the token that it is shown.
type tokenRig struct {
	issuer
	t      *testing.T
	router *Router
}

func withTokenRig(t *testing.T, test func(*testing.T, *tokenRig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &tokenRig{t: t}
		r.router = newRouterIn(t, r.config(), standIn(1, "*"))
		client := r.router.clients[0]
		tokens := client.transport.(interface{ WrappedRoundTripper() http.RoundTripper }).WrappedRoundTripper().(tokenTransport).tokens
		client.transport = tokenTransport{tokens, promhttp.RoundTripperFunc(func(request *http.Request) (*http.Response, error) {
			reply := httptest.NewRecorder()
			number, issued := strings.CutPrefix(request.Header.Get("Authorization"), "Bearer issued-")
			if !issued {
				t.Errorf("the delegate was sent %v", request.Header)
			}
			if !strings.HasSuffix(request.URL.Path, "/token") {
				reply.WriteHeader(http.StatusUnauthorized)
			}
			fmt.Fprint(reply, list(`{"value":`+number+`}`))
			return reply.Result(), nil
		})}
		test(t, r)
		time.Sleep(tokenRequestTimeout)
	})
}

func (r *tokenRig) read(name string) error {
	_, err := r.router.Get(r.t.Context(), "shop", name, nil)
	return err
}

func (r *tokenRig) expectToken(want float64) {
	r.t.Helper()
	if got, err := r.router.Get(r.t.Context(), "shop", "token", nil); err != nil || got.Value != want {
		r.t.Errorf("the delegate was shown token %v (%v), want %v", got.Value, err, want)
	}
}

func TestATokenIsSharedAndRenewed(t *testing.T) {
	withTokenRig(t, func(_ *testing.T, r *tokenRig) {
		var readers sync.WaitGroup
		for range maxInFlight {
			readers.Go(func() { r.expectToken(1) })
		}
		readers.Wait()
		time.Sleep(5*time.Minute - time.Second)
		r.expectToken(1)
		time.Sleep(time.Second)
		r.expectToken(1)
		synctest.Wait()
		r.expectToken(2)
		time.Sleep(time.Hour)
		r.expectToken(3)
	})
}

func TestATokenOutlastsFailedRenewalsUntilItExpires(t *testing.T) {
	withTokenRig(t, func(t *testing.T, r *tokenRig) {
		r.expectToken(1)
		r.hangs.Store(true)
		time.Sleep(9 * time.Minute)
		start := time.Now()
		r.expectToken(1)
		if waited := time.Since(start); waited > 0 {
			t.Errorf("a read with a valid token waited %s", waited)
		}
		time.Sleep(time.Minute)
		expectFailure(t, r.read("token"), 500, reasonNoToken, "check kube-apiserver")
	})
}

func TestAMissingTokenNamesItsRemedy(t *testing.T) {
	for code, remedy := range map[int32]string{403: "grant Tidemark create on serviceaccounts/token", 404: "does not exist; apply"} {
		withTokenRig(t, func(t *testing.T, r *tokenRig) {
			r.refusal.Store(code)
			for range 10 {
				expectFailure(t, r.read("token"), 500, reasonNoToken, remedy)
			}
			r.refusal.Store(0)
			time.Sleep(tokenRequestInterval)
			r.expectToken(2)
		})
	}
}

func TestARefusedTokenIsReplacedOnceASecondAtMost(t *testing.T) {
	withTokenRig(t, func(t *testing.T, r *tokenRig) {
		r.expectToken(1)
		time.Sleep(time.Minute)
		for range 10 {
			expectFailure(t, r.read("refused"), 500, reasonRefused, "401")
			synctest.Wait()
		}
		r.expectToken(2)
	})
}
