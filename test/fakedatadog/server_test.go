package fakedatadog_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

// hour is the start of one. Tests give times as seconds after it.
var hour = time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC)

type fixture struct {
	*fakedatadog.Server
	clock *clocktesting.FakePassiveClock
}

func newFixture() fixture {
	clock := clocktesting.NewFakePassiveClock(hour.Add(35 * time.Second))
	return fixture{fakedatadog.New(clock), clock}
}

// query asks for the time from the start of the hour until now.
func (f fixture) query(ctx context.Context, batch string) *httptest.ResponseRecorder {
	target := fmt.Sprintf("/api/v1/query?from=%d&to=%d&query=%s", hour.Unix(), f.clock.Now().Unix(), url.QueryEscape(batch))
	request := httptest.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	request.Header.Set("DD-API-KEY", fakedatadog.APIKey)
	request.Header.Set("DD-APPLICATION-KEY", fakedatadog.AppKey)
	reply := httptest.NewRecorder()
	f.ServeHTTP(reply, request)
	return reply
}

// summarise gives a line for the error, and "index [tags] second=value ..." for each series.
func summarise(t *testing.T, reply *httptest.ResponseRecorder) (lines []string) {
	t.Helper()
	var body struct {
		Status, Error string
		Series        []struct {
			Index  int           `json:"query_index"`
			Tags   []string      `json:"tag_set"`
			Points [][2]*float64 `json:"pointlist"`
		}
	}
	if err := json.Unmarshal(reply.Body.Bytes(), &body); err != nil || reply.Code != http.StatusOK {
		t.Fatalf("got HTTP %d, %v: %s", reply.Code, err, reply.Body)
	}
	if body.Status != "ok" {
		lines = append(lines, body.Error)
	}
	for _, series := range body.Series {
		line := fmt.Sprint(series.Index, series.Tags)
		for _, point := range series.Points {
			value := "null"
			if point[1] != nil {
				value = fmt.Sprint(*point[1])
			}
			line += fmt.Sprintf(" %g=%s", time.UnixMilli(int64(*point[0])).Sub(hour).Seconds(), value)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestSeries(t *testing.T) {
	f := newFixture()
	eight := fakedatadog.Constant(8)
	f.Set("flat", 1)
	f.Set("avg:flat{env:prod}.rollup(30)", 2)
	f.SetSeries("late", fakedatadog.Series{Value: eight, Lag: 20 * time.Second})
	f.SetSeries("partial", fakedatadog.Series{Value: eight, Newest: fakedatadog.Incomplete})
	f.SetSeries("open", fakedatadog.Series{Value: eight, Newest: fakedatadog.Null})
	f.SetSeries("ramp", fakedatadog.Series{Value: func(at time.Time) float64 { return at.Sub(hour).Seconds() }, Interval: 10 * time.Second})
	f.SetSeries("fleet",
		fakedatadog.Series{Value: eight, Tags: []string{"host:a"}},
		fakedatadog.Series{Value: fakedatadog.Constant(4), Tags: []string{"host:b"}})

	for batch, want := range map[string][]string{
		"avg:absent{*}":                                 nil,
		"avg:flat{env:prod}.rollup(30)":                 {"0 [] 0=2 30=2"},
		"avg:absent{a:b,c:d},avg:flat{*}.rollup(30)":    {"1 [] 0=1 30=1"},
		"avg:flat{*}.rollup(20),avg:flat{*}.rollup(30)": {"0 [] 0=1 20=1 30=null", "1 [] 0=1 20=null 30=1"},
		"avg:flat{env IN (a,b) AND x:y}.rollup(60)":     {"0 [] 0=1"},
		"avg:late{*}.rollup(10)":                        {"0 [] 0=8 10=8"},
		"avg:partial{*}.rollup(30)":                     {"0 [] 0=8 30=4"},
		"avg:open{*}.rollup(30)":                        {"0 [] 0=8 30=null"},
		"avg:ramp{*}":                                   {"0 [] 0=0 10=10 20=20 30=30"},
		"avg:ramp{*}.rollup(20)":                        {"0 [] 0=5 20=25"},
		"avg:ramp{*}.rollup(sum, 20)":                   {"0 [] 0=10 20=50"},
		"sum:fleet{*}.rollup(60)":                       {"0 [] 0=12"},
		"sum:fleet{*} by {host}.rollup(60)":             {"0 [host:a] 0=8", "0 [host:b] 0=4"},
	} {
		if diff := cmp.Diff(want, summarise(t, f.query(t.Context(), batch))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", batch, diff)
		}
	}
}

func TestBucketsWidenWithTheWindow(t *testing.T) {
	f := newFixture()
	f.Set("flat", 1)
	f.clock.SetTime(hour.Add(time.Hour))
	for query, want := range map[string]string{
		"avg:flat{*}":           "0 [] 0=1 20=1 ",
		"avg:flat{*}.rollup(1)": "0 [] 0=1 3=1 ",
	} {
		if got := summarise(t, f.query(t.Context(), query))[0]; !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %.30s, want %s", query, got, want)
		}
	}
}

func TestOneBadQueryFailsItsBatch(t *testing.T) {
	f := newFixture()
	f.Set("good", 1)
	f.Reject("banned", "Invalid query input: no")
	for bad, want := range map[string]string{
		"avg:banned{*}":            "Invalid query input: no",
		"avg:bare":                 "expected a metric with a filter",
		"avg:m{}":                  "empty filter",
		"abs(avg:m{*}":             "unbalanced",
		"mean:m{*}":                "unknown aggregator",
		"avg:m{*}.rollup(soon)":    "unknown rollup argument",
		"avg:m{a:b,env IN (x, y)}": "mixes symbols with keywords",
	} {
		if got := summarise(t, f.query(t.Context(), "avg:good{*},"+bad)); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%s: got %q, want only an error with %q", bad, got, want)
		}
	}
}

func TestKeysAreCheckedAndRecorded(t *testing.T) {
	f := newFixture()
	f.SetKeys(fakedatadog.APIKey, "rotated")
	f.query(t.Context(), "avg:a{x:1,y:2},avg:b{*}")

	want := []fakedatadog.Request{{
		Time: f.clock.Now(), From: hour, To: f.clock.Now(),
		APIKey: fakedatadog.APIKey, AppKey: fakedatadog.AppKey,
		Queries: []string{"avg:a{x:1,y:2}", "avg:b{*}"},
		Status:  http.StatusForbidden,
	}}
	if diff := cmp.Diff(want, f.RequestsFor("b")); diff != "" {
		t.Errorf("requests (-want +got):\n%s", diff)
	}
}

func TestRateLimitFollowsTheCalendar(t *testing.T) {
	f := newFixture()
	f.SetRateLimit(2, time.Minute)
	for _, step := range []struct {
		second int
		want   string
	}{
		{35, "200, 1 left for 25s"},
		{40, "200, 0 left for 20s"},
		{59, "429, 0 left for 1s"},
		{60, "200, 1 left for 60s"},
	} {
		f.clock.SetTime(hour.Add(time.Duration(step.second) * time.Second))
		reply := f.query(t.Context(), "avg:m{*}")
		got := fmt.Sprintf("%d, %s left for %ss", reply.Code, reply.Header().Get("X-RateLimit-Remaining"), reply.Header().Get("X-RateLimit-Reset"))
		if got != step.want {
			t.Errorf("at second %d: got %s, want %s", step.second, got, step.want)
		}
	}
}

func TestFaultKeepsToItsQueryUntilRestored(t *testing.T) {
	f := newFixture()
	expect := func(batch string, want int) {
		t.Helper()
		if got := f.query(t.Context(), batch).Code; got != want {
			t.Errorf("%s: got HTTP %d, want %d", batch, got, want)
		}
	}
	restore := f.FailFor("cursed", fakedatadog.Outage())
	expect("avg:other{*},avg:cursed{*}", http.StatusServiceUnavailable)
	expect("avg:other{*}", http.StatusOK)
	restore()
	expect("avg:cursed{*}", http.StatusOK)
}

func TestPaddedReplyStaysValid(t *testing.T) {
	const padding = 100_000
	f := newFixture()
	f.Set("flat", 1)
	f.Fail(fakedatadog.Fault{Padding: padding})
	reply := f.query(t.Context(), "avg:flat{*}")
	if got := summarise(t, reply); len(got) != 1 || reply.Body.Len() <= padding {
		t.Errorf("got %q in %d bytes, want one series in over %d", got, reply.Body.Len(), padding)
	}
}

func TestHungRequestBlocksNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture()
		restore := f.FailFor("slow", fakedatadog.Hang())
		replies := make(chan int, 1)
		go func() { replies <- f.query(t.Context(), "avg:slow{*}").Code }()
		synctest.Wait()

		if code := f.query(t.Context(), "avg:other{*}").Code; code != http.StatusOK || len(replies) > 0 {
			t.Errorf("the other request got HTTP %d, and %d hung ones ended", code, len(replies))
		}
		restore()
		if code := <-replies; code != http.StatusGatewayTimeout {
			t.Errorf("the hung request ended with HTTP %d, want 504", code)
		}
	})
}
