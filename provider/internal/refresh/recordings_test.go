package refresh

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
	"github.com/tidemark-autoscaler/tidemark/test/shareddata"
)

type outcome struct {
	Value            float64
	Second           int64
	Width            time.Duration
	Fault            store.FaultKind
	Limit, Remaining int
}

// Each recorded reply goes through the real client, and then the choice of point.
// Of five-minute buckets, the newest counts where it is the higher.
func TestRecordedReplies(t *testing.T) {
	const second = time.Second
	outcomes := map[string]outcome{
		"v1-single-day":                    {Value: 94.34899172465006, Second: 1623932100, Width: 300 * second, Limit: 1600, Remaining: 1597},
		"v1-single-day-integer-timestamps": {Value: 92.57754687873684, Second: 1641429900, Width: 300 * second},
		"v1-group-by-host":                 {Value: 10.5, Second: 1618221195, Limit: 1600, Remaining: 1596},
		"v1-sparse-no-tag-set":             {Value: 1, Second: 1580746735, Limit: 600, Remaining: 592},
		"v1-one-point":                     {Value: 1, Second: 1580746695, Limit: 600, Remaining: 595},
		"v1-gauge-ten-minutes":             {Value: 5913.785714285715, Second: 1652973720, Width: 10 * second},
		"v1-formula-null-points":           {Value: 1.9851116339365642, Second: 1667816300, Width: 10 * second},
		"v1-formula-hour":                  {Value: 0.18535713648676658, Second: 1601571380, Width: 20 * second},
		"v1-rate-incomplete-last-bucket":   {Value: 10414.8, Second: 1670307250, Width: 10 * second},
		"v1-trailing-nulls":                {Value: 2467.5000551529242, Second: 1670221170, Width: 10 * second},
		"v1-200-status-error":              {Fault: store.Rejected},
		"v1-403":                           {Fault: store.BadKeys},
		"v1-429":                           {Fault: store.NoQuota},
		// These come from another endpoint. None may pass for a value or for no data.
		"validate-200":         {Fault: store.Outage},
		"validate-403-bad-key": {Fault: store.BadKeys},
		"validate-403-no-key":  {Fault: store.BadKeys},
	}
	for _, path := range shareddata.Glob(t, "recordings/*.json") {
		name := strings.TrimSuffix(filepath.Base(path), ".json")
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(outcomes[name], replay(t, path)); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}

func replay(t *testing.T, path string) (got outcome) {
	var recording struct {
		Request struct{ Query struct{ Query string } }
		Status  int
		Headers map[string]string
		Body    json.RawMessage
	}
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &recording)
	}
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for name, value := range recording.Headers {
			w.Header().Set(name, value)
		}
		w.WriteHeader(recording.Status)
		_, _ = w.Write(recording.Body)
	}))
	defer server.Close()

	key, _ := datadog.FixedKey("some-key")
	client := datadog.NewClient(datadog.Config{BaseURL: server.URL, APIKey: key, AppKey: key, Timeout: time.Minute})
	query, now := recording.Request.Query.Query, time.Unix(1_700_000_000, 0)
	reply := client.Query(t.Context(), datadog.Request{To: now, Queries: []string{query}})
	if reply.RateLimit != nil {
		got.Limit, got.Remaining = reply.RateLimit.Limit, reply.RateLimit.Remaining
	}
	if got.Fault = reply.Fault.Kind; reply.Fault.Failed() {
		return got
	}
	// A second reply shows that no bucket is still rising.
	var result store.Result
	e := newEntry(now, store.Key{Query: query, Window: window}, new(store.Store).Add(store.Key{}))
	for range 2 {
		result = interpret(e, reply.Answers[0], round{asked: now, answered: now}, 0)
		e.slot.Set(new(result))
	}
	if got.Fault = result.Fault.Kind; result.Point != nil {
		got.Value, got.Second, got.Width = result.Point.Value, result.Point.Start.Unix(), result.Point.Width
	}
	return got
}
