package history

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/provider/history"
)

var monday = time.Date(2020, 3, 2, 0, 0, 0, 0, time.UTC)

// impatientClock adds up waits in place of sitting them out.
type impatientClock struct {
	clock.RealClock
	waited time.Duration
}

func (c *impatientClock) After(wait time.Duration) <-chan time.Time {
	c.waited += wait
	return time.After(0)
}

type answerer func(call int, history *v1alpha1.MetricHistory) *apierrors.StatusError

// oneDay answers a day at most, with the number of the call in its second minute.
func oneDay(call int, history *v1alpha1.MetricHistory) *apierrors.StatusError {
	from := history.Spec.From.Time
	series := v1alpha1.MetricSeries{Name: "load", Query: "avg:load{*}", Segments: []v1alpha1.Segment{
		{Start: metav1.NewTime(from.Add(time.Minute)), Values: []float64{float64(call)}},
	}}
	history.Status = v1alpha1.MetricHistoryStatus{Until: metav1.NewTime(from.Add(day)), Metrics: []v1alpha1.MetricSeries{series}}
	if metric := history.Spec.ReplicasMetric; metric != nil {
		series.Name = metric.Name
		history.Status.Replicas = &series
	}
	return nil
}

func fetchFrom(t *testing.T, answer answerer, days int, remarks io.Writer, wants ...Want) ([]Series, time.Duration, error) {
	calls := 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var history v1alpha1.MetricHistory
		if err := json.NewDecoder(r.Body).Decode(&history); err != nil || !strings.HasSuffix(r.URL.Path, "/metrichistories") {
			t.Errorf("got a request for %s: %v", r.URL, err)
		}
		calls++
		w.Header().Set("Content-Type", "application/json")
		if refusal := answer(calls, &history); refusal != nil {
			status := refusal.Status()
			status.APIVersion, status.Kind = "v1", "Status"
			w.Header().Set("Retry-After", "40")
			w.WriteHeader(int(status.Code))
			_ = json.NewEncoder(w).Encode(status)
			return
		}
		_ = json.NewEncoder(w).Encode(history)
	}))
	defer server.Close()
	clock := &impatientClock{}
	progress := plugin.NewProgress(remarks, "Fetching history")
	tidemark, err := connect(plugin.Cluster{Config: &rest.Config{Host: server.URL, QPS: -1}, Namespace: "shop"}, "", clock, progress)
	if err != nil {
		t.Fatal(err)
	}
	source := Source{From: monday, Until: monday.AddDate(0, 0, days), backend: tidemark}
	all, err := source.Fetch(t.Context(), wants, progress.Reach)
	return all, clock.waited, cmp.Or(err, all[0].Err)
}

var (
	load = Want{Workload: history.Workload{Namespace: "shop"}, Autoscaler: "web"}
	pods = Want{Workload: load.Workload, Autoscaler: "web", Extra: &v1alpha1.MetricIdentifier{Name: "pods"}}
)

func TestFetchJoinsPiecesAndWaitsForQuota(t *testing.T) {
	var progress strings.Builder
	result, waited, err := fetchFrom(t, func(call int, history *v1alpha1.MetricHistory) *apierrors.StatusError {
		switch _ = oneDay(call, history); call {
		case 2:
			return apierrors.NewTooManyRequests("no quota", 40)
		case 4:
			history.Status.Metrics[0].Reason = "Outage"
		}
		return nil
	}, 3, &progress, load, pods)
	if err != nil || result[1].Known() != 3 || waited != 40*time.Second+retryPause {
		t.Fatalf("got %d replica counts after waiting %s: %v", result[1].Known(), waited, err)
	}
	known := map[int]float64{}
	for minute := range 3 * 1440 {
		if value, ok := result[0].At(minute); ok {
			known[minute] = value
		}
	}
	if want := map[int]float64{1: 1, 1441: 3, 2881: 5}; !maps.Equal(known, want) {
		t.Errorf("got %v, want %v and gaps", known, want)
	}
	if want := "Fetching history: 33%, waiting 40s for Datadog quota\n"; !strings.HasPrefix(progress.String(), want) {
		t.Errorf("got the progress %q, want %q", progress.String(), want)
	}
}

func TestARefusedNamespaceCostsNoOtherItsHistory(t *testing.T) {
	cpuOf := func(namespace string) Want {
		return Want{Workload: history.Workload{Namespace: namespace, Kind: history.Deployment, Name: "web"}, Measure: history.CPU}
	}
	all, _, err := fetchFrom(t, func(call int, asked *v1alpha1.MetricHistory) *apierrors.StatusError {
		_ = oneDay(call, asked)
		for _, workload := range asked.Spec.Workloads {
			if workload.Namespace == "bank" {
				return apierrors.NewForbidden(v1alpha1.HistoryResource.GroupResource(), "", http.ErrAbortHandler)
			}
			asked.Status.Workloads, asked.Status.Metrics = []v1alpha1.WorkloadHistory{{Measures: asked.Status.Metrics}}, nil
		}
		if len(asked.Spec.Workloads)+len(asked.Spec.Queries) == 0 {
			t.Errorf("got %+v", asked.Spec)
		}
		return nil
	}, 1, io.Discard, cpuOf("shop"), cpuOf("bank"), Want{Workload: load.Workload, Query: "avg:load{*}"})
	if err != nil || all[0].Known() != 1 || !apierrors.IsForbidden(all[1].Err) || all[2].Known() != 1 {
		t.Errorf("got %v, %v and %v", err, all[1].Err, all[2].Err)
	}
}

func TestFetchNamesWhatWentWrong(t *testing.T) {
	refusing := func(refusal *apierrors.StatusError) answerer {
		return func(int, *v1alpha1.MetricHistory) *apierrors.StatusError { return refusal }
	}
	editing := func(edit func(call int, series *v1alpha1.MetricSeries)) answerer {
		return func(call int, history *v1alpha1.MetricHistory) *apierrors.StatusError {
			_ = oneDay(call, history)
			edit(call, &history.Status.Metrics[0])
			return nil
		}
	}
	resource := v1alpha1.HistoryResource.GroupResource()
	for want, answer := range map[string]answerer{
		"bind the ClusterRole tidemark-history": refusing(apierrors.NewForbidden(resource, "", http.ErrAbortHandler)),
		"upgrade Tidemark":                      refusing(apierrors.NewNotFound(resource, "")),
		`"web" not found`:                       refusing(apierrors.NewNotFound(resource, "web")),
		"giving up":                             refusing(apierrors.NewTooManyRequests("no quota", 40)),
		"3 series":                              editing(func(_ int, s *v1alpha1.MetricSeries) { s.Reason, s.Message = "SeveralSeries", "3 series" }),
		"metrics changed":                       editing(func(call int, s *v1alpha1.MetricSeries) { s.Query = strings.Repeat("q", call) }),
	} {
		if _, _, err := fetchFrom(t, answer, 2, io.Discard, load); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	for want, until := range map[string]time.Time{"is empty": monday, "at most 90 days": monday.Add(91 * day)} {
		if _, err := (Flags{}).Open(t.Context(), plugin.Environment{Clock: clock.RealClock{}}, plugin.Cluster{}, monday, until, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestParseMetric(t *testing.T) {
	metric, err := ParseMetric(" pods { app=web, env:live } ")
	if err != nil || metric.Name != "pods" || !maps.Equal(metric.Selector.MatchLabels, map[string]string{"app": "web", "env": "live"}) {
		t.Errorf("got %+v, %v", metric, err)
	}
	for _, text := range []string{"{a=b}", "pods{a=b", "pods{a}", "pods{a=}", "pods{a=b,a=c}", "pods{a=b}x"} {
		if metric, err := ParseMetric(text); err == nil {
			t.Errorf("%s was read as %+v", text, metric)
		}
	}
}
