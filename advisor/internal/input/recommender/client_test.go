package recommender

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"k8s.io/apimachinery/pkg/api/resource"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
)

func TestExchange(t *testing.T) {
	sent := make(chan []byte, 1)
	server := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/json" {
			t.Errorf("got %s of %s, want a POST of JSON", r.Method, r.Header.Get("Content-Type"))
		}
		if got, want := slices.Sorted(maps.Keys(r.Header)), []string{"Accept-Encoding", "Content-Length", "Content-Type", "User-Agent"}; !slices.Equal(got, want) {
			t.Errorf("got the headers %q, want %q and no credential", got, want)
		}
		body, _ := io.ReadAll(r.Body)
		sent <- body
		answering(`{"timestamp": "2026-03-01T10:00:00Z", "targetReplicas": 6, "lowerBoundReplicas": 5,
			"upperBoundReplicas": 8, "observedTargets": [{"targetValue": 0.9}, {"targetValue": 3}]}`)(w, r)
	}))

	reply, err := newClient(t, Options{AllowedURLs: []string{server.URL}}).Recommend(t.Context(), Request{
		Spec: &wpav1alpha1.RecommenderSpec{
			URL: server.URL + "/advise", TargetType: "cpu", Settings: map[string]string{"pool": "general"},
			Watermarks: wpav1alpha1.Watermarks{LowWatermark: new(resource.MustParse("700m")), HighWatermark: new(resource.MustParse("1Ki"))},
		},
		Namespace: "shop",
		Target:    wpav1alpha1.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"},
		Replicas:  4, Ready: 3, Min: 2, Max: 10,
	})
	if err != nil {
		t.Fatal(err)
	}

	want := Reply{Replicas: 6, LowerBound: 5, UpperBound: 8, Timestamp: time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC), Value: new(0.9)}
	if diff := cmp.Diff(want, reply); diff != "" {
		t.Errorf("reply (-want +got):\n%s", diff)
	}
	expectJSON(t, <-sent, `{
		"targetRef": {"cluster": "paris", "namespace": "shop", "apiVersion": "apps/v1", "kind": "Deployment", "name": "web"},
		"constraints": {"minReplicas": 2, "maxReplicas": 10},
		"state": {"desiredReplicas": 4, "currentReplicas": 4, "readyReplicas": 3},
		"targets": [{"type": "cpu", "lowerBound": 0.7, "upperBound": 1024}],
		"settings": {"pool": "general"}}`)
}

func TestLoneWatermarkServesAsBothBounds(t *testing.T) {
	request := requestTo("", nil)
	request.Spec.HighWatermark = new(resource.MustParse("80"))
	body, err := encodeRequest(request, "")
	expectError(t, err, "")
	expectJSON(t, body, `{"targetRef": {}, "constraints": {}, "state": {"currentReplicas": 0, "readyReplicas": 0},
		"targets": [{"lowerBound": 80, "upperBound": 80}]}`)
}

func expectJSON(t *testing.T, got []byte, want string) {
	t.Helper()
	var gotValue, wantValue any
	if err := errors.Join(json.Unmarshal(got, &gotValue), json.Unmarshal([]byte(want), &wantValue)); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(wantValue, gotValue); diff != "" {
		t.Errorf("request (-want +got):\n%s", diff)
	}
}

func TestSparseReply(t *testing.T) {
	asked := time.Unix(1000, 0)
	got, err := decodeReply([]byte(`{"targetReplicas": 6, "observedTargets": [{"targetValue": "NaN"}]}`), asked)
	expectError(t, err, "")
	if diff := cmp.Diff(Reply{Replicas: 6, Timestamp: asked}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestBadReplies(t *testing.T) {
	for name, test := range map[string]struct {
		handler http.HandlerFunc
		want    string
	}{
		"error inside a 200": {answering(`{"error": {"code": 7, "message": "no history"}, "targetReplicas": 3}`), `error 7: "no history"`},
		"empty":              {answering(""), "not a WorkloadRecommendationReply"},
		"other JSON":         {answering(`{"status": "ok"}`), "not a WorkloadRecommendationReply"},
		"negative":           {answering(`{"targetReplicas": -2}`), "negative replica count"},
		"huge":               {answering(`{"reason": "` + strings.Repeat("x", maxReplyBytes) + `"}`), "limit of 64 KiB"},
		"unavailable": {func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "warming up", http.StatusServiceUnavailable)
		}, `503: "warming up"`},
		"dropped": {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "EOF"},
	} {
		t.Run(name, func(t *testing.T) {
			server := serve(t, test.handler)
			withSecrets := strings.Replace(server.URL, "//", "//secret-user:secret-password@", 1) + "/advise?token=secret"
			_, err := newClient(t, Options{AllowedURLs: []string{server.URL}}).Recommend(t.Context(), requestTo(withSecrets, nil))
			expectError(t, err, test.want)
			if err != nil && strings.Contains(err.Error(), "secret") {
				t.Errorf("the error leaks the URL's credentials: %v", err)
			}
		})
	}
}

func TestOnlyAllowedURLsAreCalled(t *testing.T) {
	var calls atomic.Int32
	other := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	redirecting := serve(t, http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	client := newClient(t, Options{AllowedURLs: []string{redirecting.URL}})

	_, err := client.Recommend(t.Context(), requestTo(other.URL, nil))
	expectError(t, err, "--recommender-allowed-url")
	_, err = client.Recommend(t.Context(), requestTo(redirecting.URL, nil))
	expectError(t, err, "redirects are not followed")
	if calls.Load() != 0 {
		t.Errorf("a server that is not allowed got %d calls", calls.Load())
	}
}

func TestSilentRecommenderIsGivenTenSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		silent := promhttp.RoundTripperFunc(func(r *http.Request) (*http.Response, error) {
			<-r.Context().Done()
			return nil, r.Context().Err()
		})
		start := time.Now()
		_, err := post(t.Context(), silent, "http://recommender.test", nil)
		if waited := time.Since(start); !errors.Is(err, context.DeadlineExceeded) || waited != 10*time.Second {
			t.Errorf("got %v after %v", err, waited)
		}
	})
}

func TestFailedLookUpLeavesOutTheLocalPort(t *testing.T) {
	unresolved := promhttp.RoundTripperFunc(func(*http.Request) (*http.Response, error) {
		return nil, &net.OpError{Op: "dial", Err: &net.DNSError{Name: "recommender.test", Err: "read udp 127.0.0.1:54321: connection refused"}}
	})
	if _, err := post(t.Context(), unresolved, "http://recommender.test", nil); err == nil || err.Error() != "cannot resolve recommender.test" {
		t.Errorf("got %v", err)
	}
}

func TestSeriesAreLabelledByAllowedURL(t *testing.T) {
	server := serve(t, advisingSix)
	registry := prometheus.NewRegistry()
	client, err := New(Options{AllowedURLs: []string{server.URL}}, "", registry)
	expectError(t, err, "")
	for _, path := range []string{"/a", "/b?token=secret"} {
		_, err = client.Recommend(t.Context(), requestTo(server.URL+path, nil))
		expectError(t, err, "")
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = client.Recommend(cancelled, requestTo(server.URL, nil))
	expectError(t, err, "canceled")

	want := strings.ReplaceAll(`
# HELP http_client_requests_errors_total Calls to recommenders that got no reply.
# TYPE http_client_requests_errors_total counter
http_client_requests_errors_total{client="URL"} 1
# HELP http_client_requests_total Calls to recommenders that got a reply.
# TYPE http_client_requests_total counter
http_client_requests_total{client="URL",code="200",method="post"} 2
`, "URL", server.URL)
	expectError(t, testutil.GatherAndCompare(registry, strings.NewReader(want),
		"http_client_requests_total", "http_client_requests_errors_total"), "")
}
