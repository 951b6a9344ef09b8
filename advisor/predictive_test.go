package advisor

import (
	"strings"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider"
)

func TestForecastLearnsOnlyFromRefreshesThatSucceed(t *testing.T) {
	r := newRig(t, `predictive: {mode: Apply, capacityPerReplica: "100", startup: 1m}`, "")
	value := 150.0
	pass := func(minutes int, query string, failure *provider.Failure, want string) {
		t.Helper()
		for range minutes {
			r.reading = provider.Reading{Query: query, Failure: failure, Sample: &provider.Sample{Value: value, Timestamp: r.clock.Now(), BucketWidth: time.Minute}}
			r.clock.Step(time.Minute)
			if _, err := r.WPAs.Reconcile(t.Context(), web); err != nil {
				t.Fatal(err)
			}
		}
		if got, _ := r.Recommendation(web.Namespace, web.Name); !strings.Contains(got.Forecast.Message, want) {
			t.Errorf("the forecast says %q, want %q", got.Forecast.Message, want)
		}
	}
	pass(12, "avg:load{*}", nil, "it has 12m of 24h; Datadog's history is being loaded")
	pass(5, "avg:load{*}", &provider.Failure{Reason: provider.ReasonStale}, "it has 12m of")
	pass(1, "", &provider.Failure{Reason: provider.ReasonNotFound}, "until the forecast has enough history")
	pass(1, "avg:load{*}", nil, "it has 13m of")
	pass(10, "sum:load{*}", nil, "it has 10m of")
	value = 0 // without tolerateZero
	pass(60, "sum:load{*}", nil, "it has 10m of")
}

func TestADecisionReadsItsMetricOnce(t *testing.T) {
	r := newRig(t, `predictive: {mode: Apply, capacityPerReplica: "100", startup: 1m}`, "")
	r.step(150, "")
	if r.Recommendation(web.Namespace, web.Name); r.reads != 2 {
		t.Errorf("a decision and a Recommendation read the metric %d times", r.reads)
	}
}
