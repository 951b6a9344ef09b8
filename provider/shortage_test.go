package provider

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/settings"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

func TestRemedyFitsTheShortage(t *testing.T) {
	const limit, raiseShare, raiseCap = "1600 requests an hour", "raise --quota-share", "raise --max-requests-per-hour"
	reset := time.Date(2027, 3, 1, 10, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		kind         store.FaultKind
		cause        store.Cause
		share        float64
		dryRun       bool
		want, refuse []string
	}{
		"429":             {store.NoQuota, store.Throttled, 0.75, false, []string{"429", "2027-03-01T10:00:00Z", "other clients"}, []string{"--", "fewer"}},
		"reserve":         {store.NoQuota, store.LimitSpent, 0.75, false, []string{"2027-03-01T10:00:00Z"}, []string{"--", "429"}},
		"other clients":   {store.NoQuota, store.OtherClients, 0.75, false, []string{"other clients leave"}, []string{"--"}},
		"cap":             {store.NoQuota, store.HourlyCap, 0.75, false, []string{"300 requests an hour", raiseCap}, []string{raiseShare, raiseLimit}},
		"share":           {store.NoQuota, store.QuotaShare, 0.75, false, []string{"75%", raiseShare}, []string{raiseCap}},
		"the whole limit": {store.NoQuota, store.QuotaShare, 1, false, []string{"95%", raiseLimit}, []string{"--"}},
		"a dry run":       {store.NoQuota, store.QuotaShare, 0.75, true, []string{"37.5%", raiseShare}, nil},
		"namespace":       {store.NoAllowance, store.QuotaShare, 0.75, false, []string{"fair share", "unused queries"}, []string{"ad-hoc"}},
		"ad hoc":          {store.NoAdHocAllowance, store.QuotaShare, 0.75, false, []string{"ad-hoc", "always-active"}, []string{"unused"}},
	} {
		p := &Provider{settings: &settings.Settings{QuotaShare: c.share, HourlyCap: 300}, dryRun: c.dryRun}
		fault := store.Fault{Kind: c.kind, Shortage: store.Shortage{Cause: c.cause, Limit: 1600, Period: time.Hour, Reset: reset}}
		got := p.explain(source{shown: "avg:load{*}"}, fault)
		t.Log(got)
		for _, fragment := range append(c.want, limit) {
			if got.Reason != ReasonNoQuota || !strings.Contains(got.Message, fragment) {
				t.Errorf("%s: %s %q lacks %q", name, got.Reason, got.Message, fragment)
			}
		}
		for _, fragment := range c.refuse {
			if strings.Contains(got.Message, fragment) {
				t.Errorf("%s: %q holds %q", name, got.Message, fragment)
			}
		}
	}
}

func Test429NamesTheLimitAndTheReset(t *testing.T) {
	r := newRig(t, "--datadog-timeout=10s")
	r.datadog.SetRateLimit(1600, time.Hour)
	r.datadog.SetRateLimitV2(1600, time.Hour)
	r.clock.skip(time.Until(time.Now().Truncate(time.Hour).Add(time.Hour + time.Second)))
	r.datadog.Fail(fakedatadog.Fault{Status: http.StatusTooManyRequests})
	reset := r.clock.Now().Truncate(time.Hour).Add(time.Hour).UTC().Format("2006-01-02T15:04")
	fragments := []string{"429", "1600 requests an hour", reset}
	r.wantFailure(r.use(plain("load")), ReasonNoQuota, fragments...)

	_, adHoc := r.Get(t.Context(), plain("other"))
	_, history := r.History(t.Context(), r.lastSpan(day, plain("load")))
	for _, err := range []error{adHoc, history} {
		for _, fragment := range fragments {
			if err == nil || !strings.Contains(err.Error(), fragment) {
				t.Errorf("%v lacks %q", err, fragment)
			}
		}
	}
}

func TestSlowedValueNamesTheShortage(t *testing.T) {
	p := &Provider{settings: &settings.Settings{QuotaShare: 0.75, GracePeriod: 30 * time.Second, MaxSlowdown: 5 * time.Minute}}
	start := time.Date(2027, 3, 1, 10, 0, 0, 0, time.UTC)
	from, result := source{maxAge: 2 * time.Minute}, &store.Result{
		Point:  &store.Point{Start: start, FirstSeen: start, LastSeen: start, Slowdown: 5 * time.Minute},
		Slowed: store.Fault{Kind: store.NoAllowance, Shortage: store.Shortage{Cause: store.QuotaShare, Limit: 1600, Period: time.Hour}},
	}
	overdue, expired := p.reading(from, result, start.Add(4*time.Minute)), p.reading(from, result, start.Add(8*time.Minute))
	for _, message := range []string{overdue.Sample.DescribeDoubt(), expired.Failure.Message} {
		if !strings.Contains(message, "fair share") || !strings.Contains(message, "1600 requests an hour") {
			t.Errorf("%q lacks the cause or the limit", message)
		}
	}
}

func TestMetricOnRequestIsNotFetchedBeforeItsRequest(t *testing.T) {
	r := newRig(t)
	r.datadog.Set("Queue.Depth", 7)
	r.Track(hpa("invalid"), Needs{OnRequest: []Metric{plain("Queue.Depth"), r.put("m", `{query: "sum:unwanted{*}"}`)}})
	r.use(plain("other"))
	r.refreshes("other", 3)
	if sent := len(r.datadog.RequestsFor("Queue.Depth")) + len(r.datadog.RequestsFor("unwanted")); sent > 0 {
		t.Errorf("%d requests, although nobody asked", sent)
	}
	if sample, err := r.Get(t.Context(), plain("queue.depth")); err != nil || sample.Value != 7 {
		t.Errorf("got %v, %v; want 7, from the name as the HPA spells it", sample.Value, err)
	}
}

func TestSlowedValueNamesALater429(t *testing.T) {
	reset := time.Date(2027, 3, 1, 11, 0, 0, 0, time.UTC)
	got := (&Provider{settings: settings.New()}).describeSlowdown(&store.Result{
		Slowed: store.Fault{Kind: store.NoAllowance, Shortage: store.Shortage{Cause: store.QuotaShare, Limit: 1600, Period: time.Hour}},
		Fault:  store.Fault{Kind: store.NoQuota, Shortage: store.Shortage{Cause: store.Throttled, Limit: 1600, Period: time.Hour, Reset: reset}},
	})
	if strings.Contains(got, "--quota-share") || !strings.Contains(got, "1600 requests an hour") || !strings.Contains(got, "2027-03-01T11:00:00Z") {
		t.Error(got)
	}
}
