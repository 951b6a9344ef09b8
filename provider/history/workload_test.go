package history

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

const (
	cpuMetric      = "kubernetes.cpu.usage.total"
	replicasMetric = "kubernetes_state.deployment.replicas_desired"
)

var (
	web      = deployment("shop", "web")
	database = Workload{Namespace: "shop", Kind: StatefulSet, Name: "web"}
	constant = fakedatadog.Constant
)

func deployment(namespace, name string) Workload {
	return Workload{Namespace: namespace, Kind: Deployment, Name: name}
}

func TestEachMeasureIsOfOneWorkloadInOneClusterAndInItsUnits(t *testing.T) {
	simulate(t, "Prod", func(r *rig) {
		for metric, value := range map[string]float64{
			cpuMetric: 25e7, "kubernetes.cpu.requests": 0.5, "kubernetes.memory.working_set": 1 << 20, "kubernetes.memory.requests": 1 << 30,
			replicasMetric: 2, "kubernetes_state.deployment.replicas_ready": 1,
			"kubernetes_state.statefulset.replicas_desired": 3, "kubernetes_state.statefulset.replicas_ready": 2,
		} {
			r.fake.SetSeries(metric, source("prod", web, constant(value)), source("prod", web, constant(value)), source("prod", database, constant(3*value)),
				source("staging", web, constant(99*value)), source("prod", deployment("bank", "web"), constant(99*value)))
		}
		result := r.fetchAll(last(time.Hour, Request{
			Workloads: []Workload{web, database}, Measures: []Measure{CPU, CPURequests, Memory, MemoryRequests, Replicas, ReadyReplicas},
		}))
		for i, wants := range [][]float64{{0.5, 1, 2 << 20, 2 << 30, 2, 1}, {0.75, 1.5, 3 << 20, 3 << 30, 9, 6}} {
			for j, want := range wants {
				r.wantMinutes(result.Workloads[i][j], constant(want))
			}
		}
		r.wantRequests(1)
	})
}

func TestOneContainerIsMeasuredWithoutItsSidecar(t *testing.T) {
	simulate(t, "prod", func(r *rig) {
		app, sidecar, onlyApp := source("prod", web, constant(2e9)), source("prod", web, constant(1e9)), web
		app.Tags, sidecar.Tags, onlyApp.Container = append(app.Tags, containerTag+":app"), append(sidecar.Tags, containerTag+":proxy"), "app"
		r.fake.SetSeries(cpuMetric, app, sidecar)
		result := r.fetchAll(last(time.Hour, Request{Workloads: []Workload{web, onlyApp}, Measures: []Measure{CPU}}))
		r.wantMinutes(result.Workloads[0][0], constant(3))
		r.wantMinutes(result.Workloads[1][0], constant(2))
	})
}

func TestAPodThatIsReplacedCountsOnce(t *testing.T) {
	simulate(t, "prod", func(r *rig) {
		request := last(time.Hour, Request{Workloads: []Workload{web}, Measures: []Measure{CPU}})
		pod := func(old bool) fakedatadog.Series {
			return source("prod", web, func(at time.Time) float64 {
				if at.Before(request.From.Add(30*time.Minute+20*time.Second)) != old {
					return math.NaN()
				}
				return 1e9
			})
		}
		r.fake.SetSeries(cpuMetric, pod(true), pod(false))
		r.wantMinutes(r.fetchAll(request).Workloads[0][0], constant(1))
	})
}

func TestNamesStayText(t *testing.T) {
	simulate(t, "prod", func(r *rig) {
		var good []Workload
		var sources []fakedatadog.Series
		for i, name := range []string{"web", "or", "in", "web.v2", strings.Repeat("a", 184)} {
			good = append(good, deployment("shop", name))
			sources = append(sources, source("prod", good[i], constant(float64(i))))
		}
		r.fake.SetSeries(replicasMetric, sources...)
		bad := []Workload{
			deployment("shop", "*"), deployment("shop", "web) OR (a"), deployment("*", "web"), deployment("", "web"),
			{Namespace: "shop", Kind: "Rollout", Name: "web"}, {Namespace: "shop", Kind: Deployment, Name: "web", Container: "*"}, deployment("shop", strings.Repeat("a", 185)),
		}
		result := r.fetchAll(last(time.Hour, Request{Workloads: slices.Concat(good, bad), Measures: []Measure{Replicas}}))
		for i := range good {
			r.wantMinutes(result.Workloads[i][0], constant(float64(i)))
		}
		for i, workload := range bad {
			if got := result.Workloads[len(good)+i][0]; got.Err == nil || got.Query != "" {
				t.Errorf("%v got the query %q", workload, got.Query)
			}
		}
	})
	simulate(t, "prod,*", func(r *rig) {
		result := r.fetchAll(last(time.Hour, Request{Workloads: []Workload{web}, Measures: []Measure{CPU}}))
		if r.wantRequests(0); !strings.Contains(fmt.Sprint(result.Workloads[0][0].Err), "--cluster-name") {
			t.Errorf("a cluster's name with syntax in it got %v", result.Workloads[0][0].Err)
		}
	})
}

// fleet gives each workload its index as its replica count.
func (r *rig) fleet(size, namespaces int) (workloads []Workload) {
	var sources []fakedatadog.Series
	for i := range size {
		workloads = append(workloads, deployment(fmt.Sprint("team", i*namespaces/size), fmt.Sprintf("app%03d", i)))
		sources = append(sources, source("prod", workloads[i], constant(float64(i))))
		sources[i].Interval = 0
	}
	r.fake.SetSeries(replicasMetric, sources...)
	return workloads
}

func TestAWholeClusterTakesARequestForEachHundredSeriesAndDay(t *testing.T) {
	simulate(t, "prod", func(r *rig) {
		want, request := r.fleet(200, 8), last(day+time.Hour, Request{Measures: []Measure{Replicas}})
		var err error
		if request.Workloads, err = r.ListWorkloads(r.t.Context(), Caller{}, r.cluster, "", request.From, request.Until); err != nil || !slices.Equal(request.Workloads, want) {
			t.Fatalf("listed %v: %v", request.Workloads, err)
		}
		var progress []string
		request.Progress = func(done, total int) { progress = append(progress, fmt.Sprint(done, "/", total)) }
		for i, series := range r.fetchAll(request).Workloads {
			r.wantMinutes(series[0], constant(float64(i)))
		}
		if r.wantRequests(1 + 2*2); !slices.Equal(progress, []string{"1/4", "2/4", "3/4", "4/4"}) {
			t.Errorf("the progress was %v", progress)
		}
		if got, err := r.ListWorkloads(r.t.Context(), Caller{}, r.cluster, "team1", request.From, request.Until); err != nil || !slices.Equal(got, want[25:50]) {
			t.Errorf("one namespace has %v: %v", got, err)
		}
	})
}

func TestAReplyThatIsTooLargeIsSplitByGroup(t *testing.T) {
	simulate(t, "prod", func(r *rig) {
		r.spoil = func(request *http.Request) func() {
			body, _ := io.ReadAll(request.Body) // it is in memory
			if request.Body = io.NopCloser(bytes.NewReader(body)); bytes.Count(body, []byte("app0")) > 4 {
				return r.fake.Fail(fakedatadog.Fault{Padding: 9 << 20})
			}
			return func() {}
		}
		for i, series := range r.fetchAll(last(time.Hour, Request{Workloads: r.fleet(16, 1), Measures: []Measure{Replicas}})).Workloads {
			r.wantMinutes(series[0], constant(float64(i)))
		}
		r.wantRequests(1 + 2 + 4)
	})
}

func TestARefusedMeasureIsFoundOnceAndCostsNoOther(t *testing.T) {
	simulate(t, "prod", func(r *rig) {
		r.fake.Reject(cpuMetric, "unknown function")
		for i, series := range r.fetchAll(last(5*day, Request{Workloads: r.fleet(4, 1), Measures: []Measure{Replicas, CPU}})).Workloads {
			if r.wantMinutes(series[0], constant(float64(i))); !strings.Contains(fmt.Sprint(series[1].Err), "unknown function") {
				t.Errorf("the CPU failed with %v", series[1].Err)
			}
		}
		r.wantRequests(3 + 4)
	})
}
