package history

import (
	"math"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

const (
	day     = 24 * time.Hour
	latency = 500 * time.Millisecond
)

// rig is a client and a Datadog with v2's limit, on a simulated clock.
type rig struct {
	*Client
	t       *testing.T
	fake    *fakedatadog.Server
	cluster Cluster
	// spoil, if set, is called before each request.
	spoil func(*http.Request) (restore func())
}

func simulate(t *testing.T, cluster string, story func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, fake: fakedatadog.New(clock.RealClock{}), cluster: ClusterNamed(cluster)}
		r.fake.SetRateLimitV2(300, 10*time.Second)
		var err error
		r.Client, err = New(Config{AppKey: fakedatadog.AccessToken, URL: "http://127.0.0.1", Transport: r})
		r.must(err)
		story(r)
	})
}

func (r *rig) RoundTrip(request *http.Request) (*http.Response, error) {
	time.Sleep(latency)
	if r.spoil != nil {
		defer r.spoil(request)()
	}
	return r.fake.RoundTrip(request)
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// last ends well before now, so that all of its buckets are complete.
func last(span time.Duration, request Request) Request {
	request.Until = time.Now().Add(-20 * time.Minute).Truncate(time.Minute)
	request.From = request.Until.Add(-span)
	return request
}

func (r *rig) fetchAll(request Request) Result {
	r.t.Helper()
	request.Cluster = r.cluster
	result, err := r.Fetch(r.t.Context(), request)
	if r.must(err); !result.Until.Equal(request.Until) {
		r.t.Fatalf("the history ends at %s, want %s", result.Until, request.Until)
	}
	return result
}

func (r *rig) wantMinutes(series Series, want func(time.Time) float64) {
	r.t.Helper()
	if series.Err != nil || len(series.Values) == 0 {
		r.t.Fatalf("%s has no values: %v", series.Query, series.Err)
	}
	for minute, got := range series.Values {
		if at := series.Time(minute); math.IsNaN(got) != math.IsNaN(want(at)) || math.Abs(got-want(at)) > 1e-9 {
			r.t.Fatalf("%s is %v at %s, want %v", series.Query, got, at, want(at))
		}
	}
}

func (r *rig) wantRequests(want int) {
	r.t.Helper()
	if got := len(r.fake.Requests()); got != want {
		r.t.Errorf("Datadog got %d requests, want %d", got, want)
	}
}

// source reports as an Agent does for a workload.
func source(cluster string, of Workload, value func(time.Time) float64) fakedatadog.Series {
	tags := []string{"kube_namespace:" + of.Namespace, map[string]string{Deployment: "kube_deployment:", StatefulSet: "kube_stateful_set:"}[of.Kind] + of.Name}
	if cluster != "" {
		tags = append(tags, "kube_cluster_name:"+cluster)
	}
	return fakedatadog.Series{Value: value, Type: fakedatadog.Gauge, Interval: 20 * time.Second, Tags: tags}
}
