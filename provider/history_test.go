package provider

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tidemark-autoscaler/tidemark/provider/history"
	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

// minuteNumber differs in every minute, so that a coarser bucket would show.
func minuteNumber(at time.Time) float64 { return float64(at.Unix() / 60 % 10_000) }

// lastSpan ends well before now, so that all of its buckets are complete.
func (r *rig) lastSpan(span time.Duration, metrics ...Metric) HistoryRequest {
	until := r.clock.Now().Add(-20 * time.Minute).Truncate(time.Minute)
	return HistoryRequest{Metrics: metrics, From: until.Add(-span), Until: until}
}

func (r *rig) history(request HistoryRequest) []MetricHistory {
	r.t.Helper()
	history, err := r.History(r.t.Context(), request)
	if r.must(err); !history.Until.Equal(request.Until) {
		r.t.Fatalf("the history ends at %s, want %s", history.Until, request.Until)
	}
	return history.Metrics
}

func (r *rig) wantMinutes(history MetricHistory, want func(time.Time) float64) {
	r.t.Helper()
	if history.Failure != nil || len(history.Series.Values) == 0 {
		r.t.Fatalf("%s has no series: %v", history.Query, history.Failure)
	}
	for minute, got := range history.Series.Values {
		if at := history.Series.Time(minute); got != want(at) && (!math.IsNaN(got) || !math.IsNaN(want(at))) {
			r.t.Fatalf("%s is %v at %s, want %v", history.Query, got, at, want(at))
		}
	}
}

func TestHistoryKeepsEachMinuteInTheLiveUnits(t *testing.T) {
	r := newRig(t)
	perFive := func(at time.Time) float64 { return minuteNumber(at.Truncate(5 * time.Minute)) }
	secondNumber := func(at time.Time) float64 { return float64(at.Second()) }
	withHoles := func(at time.Time) float64 {
		if at.Unix()/60%7 == 0 {
			return math.NaN()
		}
		return minuteNumber(at)
	}
	for _, c := range []struct {
		query    string
		interval time.Duration
		reports  func(time.Time) float64
		want     func(time.Time) float64
		requests int
	}{
		{"avg:a{*}.rollup(30)", 30 * time.Second, minuteNumber, minuteNumber, 2},
		{"avg:g{*}.rollup(1)", 30 * time.Second, minuteNumber, minuteNumber, 2},
		{"avg:b{*}", time.Minute, withHoles, withHoles, 2},
		{"sum:c{*}.as_count().rollup(sum, 30)", 10 * time.Second, fakedatadog.Constant(2), fakedatadog.Constant(6), 3},
		{"sum:d{*}.rollup(sum, 300)", time.Minute, perFive, func(at time.Time) float64 { return 5 * perFive(at) }, 2},
		{"avg:e{*}.rollup(30)", 5 * time.Minute, minuteNumber, perFive, 2},
		{"avg:f{*}.rollup(30)", 30 * time.Second, secondNumber, fakedatadog.Constant(15), 2},
		{"avg:h{*}.rollup(max, 30)", 10 * time.Second, secondNumber, fakedatadog.Constant(35), 3},
		{"sum:i{*}.as_count().rollup(sum, 30)", time.Minute, fakedatadog.Constant(2), fakedatadog.Constant(2), 3},
	} {
		name := strings.Split(c.query, ":")[1][:1]
		r.datadog.SetSeries(name, fakedatadog.Series{Value: c.reports, Interval: c.interval})
		metric := r.put(name, fmt.Sprintf("{query: %q}", c.query))
		r.wantMinutes(r.history(r.lastSpan(26*time.Hour, metric))[0], c.want)
		if got := len(r.datadog.RequestsFor(name)); got != c.requests {
			t.Errorf("%s took %d requests, want %d", c.query, got, c.requests)
		}
	}
}

func TestHistoryLeavesOutBucketsThatMayStillRise(t *testing.T) {
	for _, query := range []string{"avg:late{*}.rollup(30)", "default_zero(avg:late{*}.rollup(30))"} {
		r := newRig(t)
		r.datadog.SetSeries("late", fakedatadog.Series{Value: fakedatadog.Constant(8), Lag: 10 * time.Minute, Newest: fakedatadog.Incomplete})
		now, metric := r.clock.Now(), r.put("late", fmt.Sprintf("{query: %q}", query))
		history, err := r.History(t.Context(), HistoryRequest{Metrics: []Metric{metric}, From: now.Add(-time.Hour), Until: now.Add(day)})
		r.must(err)
		unsettled := r.datadog.Requests()[0].Time.Add(-12 * time.Minute).Truncate(time.Minute)
		r.wantMinutes(history.Metrics[0], func(at time.Time) float64 {
			if at.Before(unsettled) {
				return 8
			}
			return math.NaN()
		})
		if history.Until.After(r.clock.Now()) {
			t.Errorf("the history ends in the future, at %s", history.Until)
		}
	}
}

func TestOneBadQueryDoesNotCostItsNeighboursTheirHistory(t *testing.T) {
	r := newRig(t, "--allow-env=SITE_CLUSTER")
	var metrics []Metric
	for i := range 40 {
		metrics = append(metrics, plain(fmt.Sprint("good", i)))
		r.datadog.Set(metrics[i].Name, float64(i))
	}
	r.datadog.Reject("secretive", "cannot parse cluster:west-live")
	r.datadog.FailFor("heavy", fakedatadog.Outage())
	r.datadog.SetSeries("grouped", fakedatadog.Series{Value: minuteNumber, Tags: []string{"host:a"}}, fakedatadog.Series{Value: minuteNumber, Tags: []string{"host:b"}})
	bad := []Metric{
		r.put("secretive", `{query: "avg:secretive{cluster:%%env_SITE_CLUSTER%%}.rollup(30)"}`), plain("heavy"),
		r.put("grouped", `{query: "avg:grouped{*} by {host}.rollup(30)"}`), r.put("count", `{query: "sum:hits{*}.as_count()"}`), reference("absent"),
	}
	histories := r.history(r.lastSpan(10*time.Minute, slices.Concat(bad[:1], metrics, bad[1:])...))
	for i := range metrics {
		r.wantMinutes(histories[1+i], fakedatadog.Constant(float64(i)))
	}
	failed := slices.Concat(histories[:1], histories[1+len(metrics):])
	for i, want := range []Reason{ReasonBadQuery, ReasonOutage, ReasonSeveralSeries, ReasonBadQuery, ReasonNotFound} {
		if got := failed[i]; got.Failure == nil || got.Failure.Reason != want || strings.Contains(got.Query+got.Failure.Message, "west-live") {
			t.Errorf("%s failed with %+v, want %s and no expanded variable", got.Query, got.Failure, want)
		}
	}
}

func TestHistorySharesRequestsAndGivesUpSoonInAnOutage(t *testing.T) {
	r := newRig(t)
	metrics := []Metric{plain("m0")}
	for i := range 35 {
		metrics = append(metrics, plain(fmt.Sprint("m", i)))
	}
	if r.history(r.lastSpan(day, metrics...)); len(r.datadog.Requests()) != 1 {
		t.Errorf("a day of 35 queries took %d requests, want 1", len(r.datadog.Requests()))
	}
	r.datadog.Fail(fakedatadog.Outage())
	if got := r.history(r.lastSpan(7*day, metrics...))[9].Failure; got == nil || got.Reason != ReasonOutage || len(r.datadog.Requests()) != 1+3 {
		t.Errorf("got %v after %d more requests, want an outage after 3", got, len(r.datadog.Requests())-1)
	}
}

func TestHistoryStopsWhenItsQuotaIsSpent(t *testing.T) {
	r := newRig(t, "--max-requests-per-hour=500")
	request := r.lastSpan(31*day, plain("load"))
	history, err := r.History(t.Context(), request)
	if r.must(err); !history.Until.After(request.From.Add(5*day)) || !history.Until.Before(request.Until) ||
		!history.Metrics[0].Series.Time(len(history.Metrics[0].Series.Values)).Equal(history.Until) {
		t.Fatalf("the history from %s ends at %s, want it and its series to end early", request.From, history.Until)
	}

	request.From = history.Until
	_, err = r.History(t.Context(), request)
	seconds, _ := apierrors.SuggestsClientDelay(err)
	if !apierrors.IsTooManyRequests(err) || seconds < 3 || !strings.Contains(err.Error(), "--max-requests-per-hour") {
		t.Fatalf("got %v, want a 429 that names the cap and says how long to wait", err)
	}
	r.datadog.Set("adhoc", 1)
	if _, err := r.Get(t.Context(), plain("adhoc")); err != nil {
		t.Errorf("history left no quota for an ad-hoc query: %v", err)
	}
	r.clock.skip(2 * time.Duration(seconds) * time.Second)
	if history, err = r.History(t.Context(), request); err != nil || !history.Until.After(request.From) {
		t.Errorf("after the wait, got as far as %s: %v", history.Until, err)
	}
}

func TestHistoryBeyondItsLimitsIsRefused(t *testing.T) {
	r := newRig(t)
	load := plain("load")
	for want, request := range map[string]HistoryRequest{
		"is empty":     r.lastSpan(0, load),
		"limit of 31":  r.lastSpan(32*day, load),
		"460 days ago": {Metrics: []Metric{load}, Until: r.clock.Now()},
	} {
		if _, err := r.History(t.Context(), request); !apierrors.IsBadRequest(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a 400 with %q", err, want)
		}
	}

	full := r.lastSpan(31*day, slices.Repeat([]Metric{load}, 100)...)
	if past, err := r.History(t.Context(), full); err != nil || past.Until.Sub(full.From) != 4*day {
		t.Errorf("100 series end after %s, want 4 days: %v", past.Until.Sub(full.From), err)
	}
}

func TestOneNamespaceCannotHoldAllCallsForHistory(t *testing.T) {
	r := newRig(t)
	load := plain("load")
	r.history(r.lastSpan(time.Hour, load)) // a first reply lifts the budget's caution
	defer r.datadog.FailFor("load", fakedatadog.Hang())()
	ctx, cancel := context.WithCancel(t.Context())
	var calls sync.WaitGroup
	for range usualHistoryCalls {
		calls.Go(func() {
			if _, err := r.History(ctx, r.lastSpan(time.Hour, load)); !apierrors.IsTimeout(err) {
				t.Errorf("a call that was cut short got %v, want a timeout", err)
			}
		})
	}
	r.await("the calls to hang", func() bool { return len(r.datadog.Requests()) == 1+usualHistoryCalls })
	if _, err := r.History(ctx, r.lastSpan(time.Hour, load)); !apierrors.IsTooManyRequests(err) {
		t.Errorf("one call too many got %v, want a 429", err)
	}
	other := r.lastSpan(time.Hour, plain("other"))
	other.Namespace = "other"
	r.history(other)
	cancel()
	calls.Wait()
}

func TestAnUnknownClusterCostsMetricsNoHistory(t *testing.T) {
	r := newRig(t)
	r.datadog.Set("load", 7)
	for _, cluster := range []string{"prod", "staging"} {
		r.datadog.AddSeries("kubernetes.cpu.usage.total", fakedatadog.Series{Value: fakedatadog.Constant(1e9), Tags: []string{"kube_cluster_name:" + cluster, "kube_deployment:web"}})
	}
	request := r.lastSpan(time.Hour, Metric{Namespace: namespace, Name: "load"})
	request.Workloads, request.Measures = []history.Workload{{Namespace: namespace, Kind: history.Deployment, Name: "web"}}, []history.Measure{history.CPU}
	const refusal = "(prod, staging); check"
	past, err := r.History(t.Context(), request)
	r.must(err)
	if r.wantMinutes(past.Metrics[0], fakedatadog.Constant(7)); !strings.Contains(fmt.Sprint(past.Workloads[0][0].Failure), refusal) {
		t.Errorf("the workload has %+v", past.Workloads[0][0])
	}
	request.Metrics = nil
	if _, err := r.History(t.Context(), request); !apierrors.IsBadRequest(err) || !strings.Contains(err.Error(), refusal) {
		t.Errorf("workloads alone got %v", err)
	}
	request.Cluster = "prod"
	past, err = r.History(t.Context(), request)
	r.must(err)
	r.wantMinutes(past.Workloads[0][0], fakedatadog.Constant(1))
}
