package assumptions

import (
	"flag"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"k8s.io/utils/clock"
	testclock "k8s.io/utils/clock/testing"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/settings"
	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

var (
	live  = flag.Bool("live", false, "Check the Datadog account of DD_API_KEY, DD_APP_KEY and DD_SITE.")
	gauge = flag.String("gauge", "system.cpu.user", "A gauge `metric` that the account has.")
	count = flag.String("count-metric", "datadog.dogstatsd.client.metrics", "A count `metric` that the account has.")
)

// accountOf takes keys, site and proxy from the variables that the server does.
func accountOf(t *testing.T, lookupEnv func(string) (string, bool), transport http.RoundTripper, clock clock.Clock, out io.Writer) *account {
	s := settings.New()
	if err := s.Complete(lookupEnv); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{*gauge, *count} {
		if _, err := s.Plain.Build(name, "*"); err != nil {
			t.Fatal(err)
		}
	}
	return &account{ctx: t.Context(), clock: clock, out: out, gauge: *gauge, count: *count, client: datadog.NewClient(datadog.Config{
		BaseURL: s.BaseURL, APIKey: s.APIKey, AppKey: s.AppKey, Proxy: s.Proxy, Timeout: time.Minute, Transport: transport, Clock: clock,
	})}
}

func TestLiveAccount(t *testing.T) {
	if !*live {
		t.Skip("it needs an account; run make test-live")
	}
	a := accountOf(t, os.LookupEnv, nil, clock.RealClock{}, os.Stdout)
	if a.checkAll(); a.differences > 0 {
		t.Error("Datadog differs from what Tidemark assumes; please send us the report above")
	}
}

const privateTag = "private-value"

func reportOnStandIn(t *testing.T, arrange func(*fakedatadog.Server)) (string, *fakedatadog.Server) {
	now := testclock.NewFakeClock(time.Date(2027, 3, 1, 12, 0, 7, 0, time.UTC))
	standIn := fakedatadog.New(now)
	standIn.SetRateLimit(1600, time.Hour)
	standIn.SetRateLimitV2(300, 10*time.Second)
	for metric, metricType := range map[string]fakedatadog.Type{*gauge: fakedatadog.Gauge, *count: fakedatadog.Count, "kubernetes.cpu.usage.total": fakedatadog.Gauge} {
		source := fakedatadog.Agent(metricType, 0, 20*time.Second, func(at time.Time) float64 { return float64(50 + at.Unix()%37) })
		source.Tags = []string{"env:" + privateTag, "kube_namespace:" + privateTag, "kube_cluster_name:" + privateTag, "pod_name:" + privateTag}
		standIn.SetSeries(metric, source)
	}
	arrange(standIn)

	// Requests go to the stand-in in memory, so nothing dials this address.
	env := map[string]string{"DD_API_KEY": fakedatadog.APIKey, "DD_APP_KEY": fakedatadog.AppKey, "DATADOG_HOST": "http://127.0.0.1"}
	var report strings.Builder
	accountOf(t, func(name string) (string, bool) { value, set := env[name]; return value, set }, standIn, now, &report).checkAll()
	for _, secret := range []string{privateTag, fakedatadog.APIKey, fakedatadog.AppKey} {
		if strings.Contains(report.String(), secret) {
			t.Errorf("the report holds %s:\n%s", secret, &report)
		}
	}
	return report.String(), standIn
}

func TestEveryAssumptionHoldsOfTheStandIn(t *testing.T) {
	report, standIn := reportOnStandIn(t, func(*fakedatadog.Server) {})
	if t.Log(report); strings.Contains(report, "DIFFERS") || strings.Contains(report, "not shown") || len(standIn.Requests()) >= 30 {
		t.Errorf("want all to hold, in under 30 requests; made %d", len(standIn.Requests()))
	}
}

func TestDifferencesAreReported(t *testing.T) {
	for want, arrange := range map[string]func(*fakedatadog.Server){
		"DIFFERS   the keys may query: HTTP 403":   func(s *fakedatadog.Server) { s.Fail(fakedatadog.Fault{Status: http.StatusForbidden, OnlyV2: true}) },
		"DIFFERS   a reply states the rate limit":  func(s *fakedatadog.Server) { s.SetRateLimitV2(0, 0) },
		"DIFFERS   a query with no data has no":    func(s *fakedatadog.Server) { s.Set("tidemark.no_such_metric", 0) },
		"DIFFERS   v2 takes a weighted sum of CPU": func(s *fakedatadog.Server) { s.Reject("kubernetes.cpu.usage.total", "cannot read "+privateTag) },
		"not shown a count's bucket only rises":    func(s *fakedatadog.Server) { s.SetSeries(*count) },
		"DIFFERS   a bucket no longer changes": func(s *fakedatadog.Server) {
			s.SetSeries(*gauge, fakedatadog.Series{Value: fakedatadog.Constant(10)}, fakedatadog.Series{Value: fakedatadog.Constant(90), Lag: 4 * time.Minute})
		},
	} {
		if report, _ := reportOnStandIn(t, arrange); !strings.Contains(report, want) {
			t.Errorf("want %q in:\n%s", want, report)
		}
	}
}
