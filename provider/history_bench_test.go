package provider

import (
	"fmt"
	"math"
	"net/http"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/history"
	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

// BenchmarkHistory reads 14 days over loopback, from a stand-in with the real
// limits, while 35 live queries are refreshed every 5 s. The time includes the stand-in's work.
func BenchmarkHistory(b *testing.B) {
	var fleet []history.Workload
	for i := range 200 {
		fleet = append(fleet, history.Workload{Namespace: fmt.Sprint("team-", i%20), Kind: history.Deployment, Name: fmt.Sprint("app-", i)})
	}
	b.Run("OneService", func(b *testing.B) {
		benchmarkHistory(b, HistoryRequest{Metrics: []Metric{plain("load")}, Workloads: fleet[:1], Measures: history.UsualMeasures()})
	})
	b.Run("200Workloads", func(b *testing.B) {
		benchmarkHistory(b, HistoryRequest{Workloads: fleet, Measures: []history.Measure{history.CPU, history.Replicas}})
	})
}

func benchmarkHistory(b *testing.B, request HistoryRequest) {
	r := newRig(b, "--refresh-period=5s", "--datadog-timeout=10s", "--cluster-name=prod")
	r.datadog.SetRateLimit(1600, time.Hour)
	r.datadog.SetRateLimitV2(300, 10*time.Second)
	var sources []fakedatadog.Series
	for i, workload := range request.Workloads {
		sources = append(sources, fakedatadog.Series{
			Value: func(at time.Time) float64 { return 1e9 * (2 + math.Sin(float64(at.Unix())/14_000+float64(i))) },
			Tags:  []string{"kube_cluster_name:prod", "kube_namespace:" + workload.Namespace, "kube_deployment:" + workload.Name},
		})
	}
	for _, metric := range []string{
		"load", "kubernetes.cpu.usage.total", "kubernetes.cpu.requests", "kubernetes.memory.working_set", "kubernetes.memory.requests",
		"kubernetes_state.deployment.replicas_desired", "kubernetes_state.deployment.replicas_ready",
	} {
		r.datadog.SetSeries(metric, sources...)
	}
	r.datadog.Set("live", 1)
	var live Needs
	for i := range 35 {
		live.Metrics = append(live.Metrics, plain("live", "app", fmt.Sprint(i)))
	}
	r.Track(hpa("live"), live)
	r.settled(live.Metrics[0])

	span, values := r.lastSpan(14*day), 0
	for b.Loop() {
		for request.From, request.Until = span.From, span.Until; request.From.Before(request.Until); {
			past, err := r.History(b.Context(), request)
			r.must(err)
			for _, all := range append(past.Workloads, past.Metrics) {
				for _, series := range all {
					values += series.Series.Known()
				}
			}
			request.From = past.Until
		}
	}
	if want := b.N * 14 * 1440 * (len(request.Metrics) + len(request.Workloads)*len(request.Measures)); values != want {
		b.Fatalf("got %d values, want %d", values, want)
	}

	r.refreshes("live", 1)
	var requests, throttled float64
	var longestGap time.Duration
	refreshed := r.datadog.RequestsFor("live")[0].Time
	for _, sent := range r.datadog.Requests() {
		if sent.Status == http.StatusTooManyRequests {
			throttled++
		}
		if sent.Holds("live") {
			longestGap, refreshed = max(longestGap, sent.Time.Sub(refreshed)), sent.Time
		} else {
			requests++
		}
	}
	b.ReportMetric(requests/float64(b.N), "requests/op")
	b.ReportMetric(throttled, "429s")
	b.ReportMetric(longestGap.Seconds(), "longest-live-gap-s")
}
