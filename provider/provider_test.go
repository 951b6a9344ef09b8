package provider

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/provider/api/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

func TestFirstRequestFetchesAndLaterOnesDoNot(t *testing.T) {
	r := newRig(t, "--refresh-period=1h")
	r.datadog.Set("load", 0.5)
	var callers sync.WaitGroup
	for range 20 {
		callers.Go(func() {
			for range 5 {
				if sample, err := r.Get(t.Context(), plain("load")); err != nil || sample.Value != 0.5 {
					t.Errorf("got %+v, %v", sample, err)
				}
			}
		})
	}
	callers.Wait()
	if got := len(r.datadog.Requests()); got != 1 {
		t.Errorf("%d requests to Datadog", got)
	}
}

func TestLastGoodValueIsServedUntilItExpires(t *testing.T) {
	for name, c := range map[string]struct {
		fault  fakedatadog.Fault
		reason Reason
	}{
		"401":       {fakedatadog.Fault{Status: http.StatusUnauthorized}, ReasonBadKeys},
		"403":       {fakedatadog.Fault{Status: http.StatusForbidden}, ReasonBadKeys},
		"422":       {fakedatadog.Fault{Status: http.StatusUnprocessableEntity}, ReasonUnusableReply},
		"429":       {fakedatadog.Fault{Status: http.StatusTooManyRequests}, ReasonNoQuota},
		"503":       {fakedatadog.Outage(), ReasonOutage},
		"garbage":   {fakedatadog.Garbage(), ReasonOutage},
		"oversized": {fakedatadog.Oversized(), ReasonBadQuery},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "--max-age=10m")
			r.datadog.Set("load", 3)
			metric := r.use(plain("load"))
			r.wantValue(metric, 3)

			restore := r.datadog.Fail(c.fault)
			last := r.wantFailure(metric, c.reason).Sample
			r.clock.skip(5 * time.Minute)
			r.refreshes("load", 2)
			if sample, err := r.Get(t.Context(), metric); err != nil || last == nil || sample != *last {
				t.Fatalf("got %+v, %v; want %+v, with its life no longer", sample, err, last)
			}
			r.clock.skip(last.Expires.Sub(r.clock.Now()))
			r.wantStatusCode(metric, http.StatusInternalServerError)

			restore()
			r.wantValue(metric, 3)
		})
	}
}

func TestAgeOfAPoint(t *testing.T) {
	p := newRig(t, "--grace-period=30s").Provider
	from := source{maxAge: 2 * time.Minute}
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	for name, c := range map[string]struct {
		firstSeen, lastSeen, now int64
		slowdown                 time.Duration
		served, failed           bool
	}{
		"fresh":                                {60, 60, 61, 0, true, false},
		"waiting for its next refresh":         {119, 119, 149, 0, true, false},
		"never refreshed":                      {119, 119, 150, 0, false, true},
		"too old when it arrived":              {121, 121, 122, 0, false, true},
		"once good, and nothing newer":         {60, 125, 126, 0, true, true},
		"refreshed slowly for want of quota":   {60, 60, 249, 100 * time.Second, true, false},
		"and no longer than that":              {60, 60, 250, 100 * time.Second, false, true},
		"a shortage excuses no stopped metric": {60, 190, 191, 100 * time.Second, false, true},
	} {
		point := store.Point{Start: at(0), FirstSeen: at(c.firstSeen), LastSeen: at(c.lastSeen), Slowdown: c.slowdown}
		got := p.reading(from, &store.Result{Point: &point}, at(c.now))
		if (got.Sample != nil) != c.served || (got.Failure != nil) != c.failed || c.failed && got.Failure.Reason != ReasonStale {
			t.Errorf("%s: got %+v and %v", name, got.Sample, got.Failure)
		}
	}
}

func TestSuggestedMaxAgeWorks(t *testing.T) {
	for _, lag := range []time.Duration{3 * time.Minute, 17 * time.Minute} { // inside the window, and beyond it
		r := newRig(t)
		r.datadog.SetSeries("cloud", fakedatadog.Series{Value: fakedatadog.Constant(5), Lag: lag})
		metric := r.use(r.put("cloud", `{query: "sum:cloud{*}.rollup(60)"}`))
		message := r.wantFailure(metric, ReasonStale, staleObject, outdatedResult).Failure.Message
		r.wantStatusCode(metric, http.StatusInternalServerError)
		suggested := regexp.MustCompile(`spec.maxAge to (\w+)`).FindStringSubmatch(message)[1]
		r.wantValue(r.put("cloud", `{query: "sum:cloud{*}.rollup(60)", maxAge: `+suggested+`}`), 5)
	}
}

func TestHungCallDelaysNothingElse(t *testing.T) {
	r := newRig(t)
	r.datadog.FailFor("stuck", fakedatadog.Hang())
	stuck := r.use(plain("stuck"))
	r.refreshes("stuck", 1)
	r.datadog.Set("load", 1)
	r.wantValue(r.use(plain("load")), 1)
	r.datadog.Set("load", 2)
	r.wantValue(plain("load"), 2)
	if reading := r.Read(stuck); reading.Sample != nil || reading.Failure != nil {
		t.Errorf("got %+v, want the first fetch under way", reading)
	}
	r.clock.skip(time.Hour)
	r.wantFailure(stuck, ReasonOutage, "no answer")
}

func TestNames(t *testing.T) {
	r := newRig(t)
	r.datadog.Set("load", 1)
	r.use(r.put("load", `{query: "sum:load{*}"}`))
	r.wantValue(Metric{Namespace: namespace, Name: "DatadogMetric@Load"}, 1)
	for _, c := range []struct {
		metric   Metric
		reason   Reason
		code     int32
		fragment string
	}{
		{reference("gone"), ReasonNotFound, 404, "DatadogMetric not found"},
		{plain("datadogmetric@"), ReasonInvalidMetric, 400, "does not follow DatadogMetric format"},
		{plain("datadogmetric@a:b:c"), ReasonInvalidMetric, 400, "does not follow DatadogMetric format"},
		{Metric{Namespace: "other", Name: reference("load").Name}, ReasonCrossNamespace, 403, "--allow-cross-namespace-references"},
		{plain("load{*},sum:x"), ReasonInvalidMetric, 400, "not a Datadog metric name"},
		{plain("s0-redis", "scaledobject.keda.sh/name", "jobs"), ReasonOtherProvider, 404, "KEDA"},
	} {
		r.Track(hpa("refused"), Needs{Metrics: []Metric{c.metric}})
		r.wantFailure(c.metric, c.reason, c.fragment)
		r.wantStatusCode(c.metric, c.code)
	}
	r.refreshes("load", 2)
	r.wantSent("sum:load{*}")

	r = newRig(t, "--allow-cross-namespace-references")
	r.datadog.Set("load", 1)
	r.wantValue(r.use(Metric{Namespace: "other", Name: r.put("load", `{query: "sum:load{*}"}`).Name}), 1)
}

func TestNamesThatDifferOnlyInCase(t *testing.T) {
	r := newRig(t)
	r.datadog.Set("Sales", 1)
	r.datadog.Set("sales", 2)
	r.datadog.Set("SALES", 3)
	r.Track(autoscaler.Ref{Kind: autoscaler.KindWPA, Namespace: namespace, Name: "w"}, Needs{Metrics: []Metric{plain("SALES")}})
	r.wantValue(r.use(plain("Sales")), 1)
	r.wantValue(r.use(Metric{Namespace: "other", Name: "sales"}), 2)

	r.Track(hpa("rival"), Needs{Metrics: []Metric{plain("sales")}})
	if _, err := r.Get(t.Context(), plain("sales")); err == nil || !strings.Contains(err.Error(), "both Sales and sales") {
		t.Errorf("got %v, want no guess at which HPA is asking", err)
	}
	r.Track(hpa("Sales"), Needs{})
	r.wantValue(plain("sales"), 2)
}

func TestConsumersAreToldOfChangesOnly(t *testing.T) {
	r := newRig(t, "--rollup=100h", "--window=300h", "--max-window=300h") // so that no new point comes by itself
	r.datadog.Set("load", 1)
	told := func(consumer autoscaler.Ref, what string, change func()) {
		t.Helper()
		before := r.notifications(consumer).Load()
		change()
		r.await("word of "+what, func() bool { return r.notifications(consumer).Load() > before })
	}
	told(hpa("load"), "the first value", func() { r.use(plain("load")) })
	r.refreshes("load", 3)
	if got := r.notifications(hpa("load")).Load(); got != 1 {
		t.Errorf("told %d times of one value", got)
	}
	var restore func()
	told(hpa("load"), "a new value", func() { r.datadog.Set("load", 2) })
	told(hpa("load"), "a failure", func() { restore = r.datadog.Fail(fakedatadog.Outage()) })
	told(hpa("load"), "recovery", restore)

	referrer := hpa(r.use(reference("m")).Name)
	told(referrer, "creation", func() { r.put("m", `{query: ""}`) })
	told(referrer, "an edit", func() { r.put("m", `{query: "a{*}", maxAge: soon}`) })
	told(referrer, "deletion", func() {
		r.must(r.cluster.Resource(v1alpha1.Resource).Namespace(namespace).Delete(t.Context(), "m", metav1.DeleteOptions{}))
	})
}

func TestEditedQueryNeverServesTheOldValue(t *testing.T) {
	r := newRig(t)
	r.datadog.Set("before", 1)
	metric := r.use(r.put("m", `{query: "sum:before{*}"}`))
	r.wantValue(metric, 1)
	r.datadog.Fail(fakedatadog.Outage())
	r.put("m", `{query: "sum:after{*}"}`)
	r.await("the edit", func() bool { return r.Read(metric).Query == "sum:after{*}" })
	var failure *Failure
	if sample, err := r.Get(t.Context(), metric); !errors.As(err, &failure) {
		t.Errorf("got %+v", sample)
	}
}

func TestGroupedQuery(t *testing.T) {
	r := newRig(t)
	late := series(9, "pod:late")
	late.Lag = 3 * time.Minute
	r.datadog.SetSeries("jobs", series(2, "pod:a"), series(0, "pod:b"), series(7), late)
	grouped, ungrouped := GroupedQuery{namespace, "sum:jobs{*} by {pod}"}, GroupedQuery{namespace, "sum:jobs{*}"}
	r.Track(autoscaler.Ref{Kind: autoscaler.KindWPA, Namespace: namespace, Name: "w"}, Needs{Grouped: []GroupedQuery{grouped, ungrouped}})

	r.await("groups", func() bool { return len(r.ReadGrouped(grouped).Samples) > 0 })
	samples := r.ReadGrouped(grouped).Samples
	if _, idle := samples["b"]; len(samples) != 2 || samples["a"].Value != 2 || !idle {
		t.Errorf("got %+v, want only the fresh, tagged groups", samples)
	}
	if failure := r.ReadGrouped(ungrouped).Failure; failure == nil || failure.Reason != ReasonBadQuery {
		t.Errorf("without a by clause, got %v", failure)
	}
	r.datadog.Fail(fakedatadog.Outage())
	r.await("the outage", func() bool { return r.ReadGrouped(grouped).Failure != nil })
	if got := r.ReadGrouped(grouped); len(got.Samples) > 0 || got.Failure.Reason != ReasonOutage {
		t.Errorf("got %+v", got)
	}
}

func (r *rig) scrape() string {
	reply := httptest.NewRecorder()
	promhttp.HandlerFor(r.registry, promhttp.HandlerOpts{}).ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return reply.Body.String()
}

func TestSeriesAndStateEndWithTheirConsumers(t *testing.T) {
	r := newRig(t)
	r.datadog.SetRateLimit(1_000_000, time.Hour)
	r.datadog.Set("load", 4)
	metrics := []Metric{plain("load"), plain("load"), r.put("m", `{query: "sum:load{*}"}`)}
	r.Track(hpa("a"), Needs{Metrics: metrics})
	r.wantValue(metrics[0], 4)
	r.wantValue(metrics[2], 4)
	scraped := r.scrape()
	for _, line := range []string{
		`datadog_requests{status="success"}`,
		`datadog_requests{status="rate_limit_error"} 0`,
		`external_metrics_api_requests{handler="get",in_error="false"} 2`,
		`external_metrics_processed_value{metric="sum:load{*}"} 4`,
		`external_metrics_datadog_metrics{active="true",name="m",namespace="orchard",valid="true"} 1`,
		`rate_limit_queries_limit{endpoint="/api/v1/query"} 1e+06`,
		`tidemark_datadog_projected_requests_per_hour 36000`,
		`tidemark_datadog_refresh_period_seconds 0.1`,
		`tidemark_datadog_queries{use="autoscaler"} 2`,
	} {
		if !strings.Contains(scraped, line) {
			t.Errorf("no %s in:\n%s", line, scraped)
		}
	}

	r.Track(hpa("a"), Needs{})
	if scraped := r.scrape(); strings.Contains(scraped, "load") || !strings.Contains(scraped, `queries{use="autoscaler"} 0`) {
		t.Errorf("series are left:\n%s", scraped)
	}
	r.tracking.mutex.Lock()
	defer r.tracking.mutex.Unlock()
	if left := len(r.tracking.consumers) + len(r.tracking.referrers) + len(r.tracking.active) + len(r.tracking.holds) + len(r.spellings.byCall); left > 0 {
		t.Errorf("%d records are left", left)
	}
}
