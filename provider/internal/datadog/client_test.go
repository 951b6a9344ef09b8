package datadog

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// The replies here are made up: no recording shows a batch or these failures.

func clientOf(t testing.TB, timeout time.Duration, handler http.HandlerFunc) *Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return NewClient(Config{BaseURL: server.URL, APIKey: &Key{value: "api-secret"}, AppKey: &Key{value: "app-secret"}, Timeout: timeout})
}

var twoQueries = Request{From: time.Unix(100, 0), To: time.Unix(400, 0), Queries: []string{"private{a:b}", "other{*}"}}

func replyTo(t *testing.T, status int, body string) Reply {
	return clientOf(t, time.Minute, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}).Query(t.Context(), twoQueries)
}

func TestFailuresAreClassified(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		kind   store.FaultKind
		detail string
	}{
		{200, ``, store.Outage, notAResult},
		{200, `{}`, store.Outage, notAResult},
		{200, `<html>private</html>`, store.Outage, notAResult},
		{200, `{"status":"ok","series":[{"pointl`, store.Outage, notAResult},
		{200, `{"status":"ok","series":"none"}`, store.Outage, notAResult},
		{200, `{"status":"error","error":"bad\n  api-secret app-secret"}`, store.Rejected, "bad [key] [key]"},
		{200, `{"status":"ok","error":"partial","series":[]}`, store.Rejected, "partial"},
		{200, `{"status":"ok","series":[{"pointlist":[[1000,1]]}]}`, store.Unusable, "belongs to no query"},
		{200, `{"status":"ok","series":[{"pointlist":"none","query_index":0.5}]}`, store.Unusable, "belongs to no query"},
		{200, `{"status":"ok","series":[{"query_index":2}]}`, store.Unusable, "belongs to no query"},
		{200, `{"status":"ok","series":[{"query_index":-1}]}`, store.Unusable, "belongs to no query"},
		{200, `{"status":"ok","series":[{"query_index":"1"}]}`, store.Unusable, "belongs to no query"},
		{200, `{"status":"ok","series":[{"query_index":0,"pointlist":[[1000,NaN]]}]}`, store.Unusable, "finite"},
		{200, `{"status":"ok","series":[{"query_index":0,"pointlist":[[1000, -Infinity]]}]}`, store.Unusable, "finite"},
		{200, `{"status":"ok","series":[{"query_index":0,"pointlist":[[1000,1e999]]}]}`, store.Unusable, "finite"},
		{400, `{"errors":["one","two"]}`, store.Rejected, "one; two"},
		{414, `private`, store.Rejected, "414"},
		{401, `private`, store.BadKeys, "401"},
		{404, `private`, store.Outage, "404"},
		{408, ``, store.Outage, "408"},
		{422, `{"errors":["private"]}`, store.Unusable, "422"},
		{429, `<html>private</html>`, store.NoQuota, "429"},
		{502, `private`, store.Outage, "502"},
	} {
		reply := replyTo(t, c.status, c.body)
		if fault := reply.Fault; fault.Kind != c.kind || !strings.Contains(fault.Detail, c.detail) || strings.Contains(fault.Detail, "private") || reply.Answers != nil {
			t.Errorf("%d %s: got %+v, want %s with %q", c.status, c.body, reply, c.kind, c.detail)
		}
	}
}

func TestUnparsedSeriesSpoilsOnlyItsOwnQuery(t *testing.T) {
	for _, spoiled := range []string{`"pointlist":[[1000,"NaN"]]`, `"tag_set":7,"pointlist":[[1000,9]]`} {
		reply := replyTo(t, 200, `{"status":"ok","series":[{"query_index":1,`+spoiled+`},
			{"query_index":0,"pointlist":[[3000.0,3],[2000,null],[null,5],[4000],[1000,0]]}]}`)
		want := []Answer{{Series: []Series{{Points: []Point{{Start: time.Unix(1, 0), Value: 0}, {Start: time.Unix(3, 0), Value: 3}}}}}, {Unreadable: true}}
		if diff := cmp.Diff(want, reply.Answers); diff != "" {
			t.Errorf("with %s (-want +got):\n%s", spoiled, diff)
		}
	}
}

func TestSizeIsCappedAfterDecompression(t *testing.T) {
	reply := clientOf(t, time.Minute, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		zipped := gzip.NewWriter(w)
		defer zipped.Close()
		_, _ = io.WriteString(zipped, strings.Repeat(" ", MaxReplyBytes)+`{"status":"ok"}`)
	}).Query(t.Context(), twoQueries)
	if reply.Fault.Kind != store.TooLarge {
		t.Errorf("got %+v", reply)
	}
}

func TestDeadlineCoversTheBody(t *testing.T) {
	const timeout = 50 * time.Millisecond
	reply := clientOf(t, timeout, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, `{"status":`)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}).Query(t.Context(), twoQueries)
	if reply.Fault != NoAnswer(timeout) {
		t.Errorf("got %+v", reply)
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	reply := clientOf(t, time.Minute, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != V1.Endpoint() {
			t.Errorf("the keys were sent on to %s", r.URL.Path)
		}
		http.Redirect(w, r, "/elsewhere", http.StatusFound)
	}).Query(t.Context(), twoQueries)
	if reply.Fault.Kind != store.Outage {
		t.Errorf("got %+v", reply)
	}
}

func TestRequestsGoThroughTheProxy(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"status":"ok"}`)
	}))
	defer proxy.Close()
	key := &Key{value: "some-key"}
	config := Config{BaseURL: "http://datadog.invalid", APIKey: key, AppKey: key, Timeout: time.Minute}
	config.Proxy.HTTPProxy = proxy.URL
	if reply := NewClient(config).Query(t.Context(), twoQueries); reply.Fault.Failed() {
		t.Error(reply.Fault)
	}
}

func TestNetworkErrorDoesNotQuoteTheBatch(t *testing.T) {
	reply := clientOf(t, time.Minute, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }).Query(t.Context(), twoQueries)
	if reply.Fault.Kind != store.Outage || reply.Fault.Detail == "" || strings.Contains(reply.Fault.Detail, "private") {
		t.Errorf("got %+v", reply)
	}
}

func TestRateLimitHeaders(t *testing.T) {
	for text, want := range map[[4]string]*RateLimit{
		{"1600", "3600", "12", "385"}:   {Limit: 1600, Period: time.Hour, Remaining: 12, Reset: 385 * time.Second},
		{"10", "10", "-3", "999999999"}: {Limit: 10, Period: 10 * time.Second, Reset: 10 * time.Second},
		{"1600", "3600", "", "385"}:     nil,
		{"0", "3600", "0", "385"}:       nil,
		{"1600", "0", "12", "385"}:      nil,
		{"many", "3600", "12", "385"}:   nil,
	} {
		header := http.Header{}
		for i, name := range []string{"Limit", "Period", "Remaining", "Reset"} {
			header.Set("X-RateLimit-"+name, text[i])
		}
		if diff := cmp.Diff(want, parseRateLimit(header)); diff != "" {
			t.Errorf("%q (-want +got):\n%s", text, diff)
		}
	}
}

// BenchmarkFullBatch is 35 plain names over the default window and rollup.
func BenchmarkFullBatch(b *testing.B) {
	request := Request{Queries: make([]string, 35)}
	series := make([]string, len(request.Queries))
	for i := range series {
		series[i] = fmt.Sprintf(`{"query_index":%d,"interval":30,"scope":"env:live","metric":"a.b","pointlist":[%s[1800000000000.0,1]]}`,
			i, strings.Repeat("[1800000000000.0,94.31900300343831],", 9))
	}
	body := `{"status":"ok","series":[` + strings.Join(series, ",") + `]}`
	client := clientOf(b, time.Minute, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) })
	for b.Loop() {
		if reply := client.Query(b.Context(), request); reply.Fault.Failed() {
			b.Fatal(reply.Fault)
		}
	}
}
