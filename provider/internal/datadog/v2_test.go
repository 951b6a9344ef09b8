package datadog

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	testclock "k8s.io/utils/clock/testing"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
	"github.com/tidemark-autoscaler/tidemark/test/shareddata"
)

var v2Queries = Request{API: V2, From: time.Unix(100, 0), To: time.Unix(400, 0), Queries: []string{"private{a:b}", "other{*}"}}

func v2Body(series, times, values string) string {
	return fmt.Sprintf(`{"data":{"type":"timeseries_response","attributes":{"series":[%s],"times":[%s],"values":[%s]}}}`, series, times, values)
}

// These replies are made up, as no recording shows them.
func TestV2FailuresAreClassified(t *testing.T) {
	for body, want := range map[string]store.FaultKind{
		``: store.Outage, `{}`: store.Outage, `{"status":"ok","series":[]}`: store.Outage, `{"data":{"type":"timeseries_resp`: store.Outage,
		`{"errors":"cannot parse"}`:                              store.Rejected,
		v2Body(`{"query_index":0}`, `100000`, ``):                store.Outage,
		v2Body(`{"query_index":2}`, `100000`, `[1]`):             store.Unusable,
		v2Body(`{}`, `100000`, `[1]`):                            store.Unusable,
		v2Body(`{"query_index":0}`, `100000,200000`, `[1, NaN]`): store.Unusable,
	} {
		if answers, fault := matchV2([]byte(body), v2Queries); fault.Kind != want || answers != nil {
			t.Errorf("%s: got %+v and %+v, want %s", body, answers, fault, want)
		}
	}
}

func TestASeriesWhollyOutsideTheRequestIsNone(t *testing.T) {
	answers, fault := matchV2([]byte(v2Body(`{"query_index":0},{"query_index":1}`, `99000,200000`, `[1,null],[null,null]`)), v2Queries)
	if diff := cmp.Diff([]Answer{{}, {Series: []Series{{}}}}, answers); diff != "" || fault.Failed() {
		t.Error(fault, diff)
	}
}

func TestAnOddV2SeriesCostsOnlyItsOwnQuery(t *testing.T) {
	want := []Answer{{Unreadable: true}, {Series: []Series{{Tags: []string{"pod:a"}, Points: []Point{{Start: time.Unix(100, 0), Value: 2}}}}}}
	for _, odd := range []string{`[1,"NaN",1,1]`, `[1,1e999,1,1]`, `[1]`, `null`, `{}`} {
		body := v2Body(`{"query_index":0},{"query_index":1,"group_tags":["pod:a"]}`, `99000,100000,200000,401000`, odd+`,[1,2,null,4]`)
		answers, fault := matchV2([]byte(body), v2Queries)
		if diff := cmp.Diff(want, answers); diff != "" || fault.Failed() {
			t.Errorf("beside %s: %+v %s", odd, fault, diff)
		}
	}
}

// Seeded random queries, windows, sources and clocks. Each source has data in the window: a
// filled group that exists only through v2's overshoot cannot be told from one that reports zeros.
func TestBothAPIsGiveTheSamePoints(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		seconds := func(below int) time.Duration { return time.Duration(random.IntN(below)) * time.Second }
		now := testclock.NewFakePassiveClock(time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC).Add(time.Duration(random.Int64N(int64(time.Hour)))))
		datadog := fakedatadog.New(now)
		request := Request{From: now.Now().Add(-5*time.Minute - seconds([]int{1, 900, 7200}[random.IntN(3)])), To: now.Now()}
		for i := range 1 + random.IntN(4) {
			var sources []fakedatadog.Series
			for host := range random.IntN(3) {
				source := fakedatadog.Agent(fakedatadog.Type(random.IntN(3)), seconds(15), seconds(90), func(at time.Time) float64 { return float64(at.Unix()%977) / 7 })
				source.Tags = []string{fmt.Sprint("host:", host)}
				sources = append(sources, source)
			}
			datadog.SetSeries(fmt.Sprint("m", i), sources...)
			text := fmt.Sprint(pick("avg", "sum", "max"), ":m", i, pick("{*}", "{a:b,!c:d}", "{a IN (b,c)} by {host}"),
				pick("", ".as_rate()", ".as_count()"), pick("", ".rollup(30)", ".rollup(sum, 60)"), pick("", ".fill(null)"))
			request.Queries = append(request.Queries, fmt.Sprintf(pick("%s", "default_zero(%s)", "100 * %[1]s / clamp_min(%[1]s, 1)"), text))
		}
		client := NewClient(Config{BaseURL: "http://127.0.0.1", AppKey: &Key{value: fakedatadog.AccessToken}, Timeout: time.Minute, Transport: datadog, Clock: now})
		first := client.Query(t.Context(), request)
		request.API = V2
		second := client.Query(t.Context(), request)
		if diff := cmp.Diff(first.Answers, second.Answers, cmpopts.EquateEmpty()); diff != "" || first.Fault.Failed() || second.Fault.Failed() {
			t.Fatalf("seed %d, %q: %+v, %+v %s", seed, request.Queries, first.Fault, second.Fault, diff)
		}
	}
}

func TestV2Recordings(t *testing.T) {
	start := time.UnixMilli(1711977601000)
	sparse := []Point{{Start: start.Add(44 * time.Second), Value: 1}, {Start: start.Add(104 * time.Second), Value: 1}, {Start: start.Add(2624 * time.Second), Value: 87}}
	want := map[string]Reply{
		"400.json":    {Fault: store.Fault{Kind: store.Rejected, Detail: `API input validation failed: Invalid type. Expected "timeseries_request".`}},
		"empty.json":  {Answers: []Answer{{}}},
		"sparse.json": {Answers: []Answer{{Series: []Series{{Tags: []string{}, Points: sparse}}}}},
	}
	for _, path := range shareddata.Glob(t, "recordings/v2/*.json") {
		var recording struct {
			Status int
			Body   json.RawMessage
		}
		if text, err := os.ReadFile(path); err != nil || json.Unmarshal(text, &recording) != nil {
			t.Fatal(path, err)
		}
		got := clientOf(t, time.Minute, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(recording.Status)
			_, _ = w.Write(recording.Body)
		}).Query(t.Context(), Request{API: V2, From: start, To: start.Add(time.Hour), Queries: []string{"avg:a{*}"}})
		if diff := cmp.Diff(want[filepath.Base(path)], Reply{Fault: got.Fault, Answers: got.Answers}); diff != "" {
			t.Errorf("%s: %s", path, diff)
		}
	}
}
