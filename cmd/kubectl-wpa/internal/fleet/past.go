package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/advise"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	source "github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/history"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
	providerv1alpha1 "github.com/tidemark-autoscaler/tidemark/provider/api/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/provider/history"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

// longestLag is that of the slowest cloud metrics. A metric that is later has stopped.
const longestLag = 30 * time.Minute

// Order collects the series that some services need, so that they share requests.
type Order struct {
	Cluster plugin.Cluster
	Source  *source.Source

	wants []source.Want
	// takers has, for each want, those who are given its series.
	takers [][]func(source.Series)
}

func (o *Order) want(want source.Want, take func(source.Series)) {
	at := slices.IndexFunc(o.wants, func(w source.Want) bool {
		return w.Measure != "" && w.Workload == want.Workload && w.Measure == want.Measure
	})
	if at < 0 {
		at, o.wants, o.takers = len(o.wants), append(o.wants, want), append(o.takers, nil)
	}
	o.takers[at] = append(o.takers[at], take)
}

func (o *Order) measure(h *advise.History, of history.Workload, measure history.Measure, into *timeseries.Series) {
	if of.Check() == nil {
		o.want(source.Want{Workload: of, Measure: measure}, func(series source.Series) { *into, h.Err = series.Series, cmp.Or(h.Err, series.Err) })
	}
}

// Add asks for what a replay needs: the replicas, CPU, the autoscaler's metrics, and any resources among others.
func (o *Order) Add(ctx context.Context, s *advise.Service, others ...load.Metric) {
	h, target := &s.History, keyOf(s.Namespace, s.Target)
	if h.Metrics = map[string]advise.Past{}; o.Source.ThroughTidemark {
		h.Settling = query.Settling
	}
	o.measure(h, target, history.Replicas, &h.Replicas)
	o.measure(h, target, history.ReadyReplicas, &h.Ready)
	o.measure(h, target, history.CPURequests, &h.CPURequests)

	cpu, externals := load.Metric{Name: string(corev1.ResourceCPU), Resource: corev1.ResourceCPU}, 0
	others = slices.DeleteFunc(slices.Clone(others), func(m load.Metric) bool { return m.Resource == "" })
	for _, limit := range s.Pod.Limits() {
		others = append(others, limit.Metric)
	}
	for _, metric := range slices.Concat([]load.Metric{cpu}, s.Subject.Metrics, others) {
		take := func(series source.Series) {
			h.Metrics[metric.Key()] = advise.Past{Series: series.Series, Query: series.Query, Err: series.Err}
		}
		want := source.Want{Workload: target, Measure: history.Measure(metric.Resource)}
		switch want.Container = metric.Container; {
		case metric.External:
			want, externals = o.resolve(ctx, s, metric), externals+1
			want.Index = externals - 1
			o.want(want, func(series source.Series) {
				h.Metrics[metric.Key()] = advise.Past{Series: series.Series, Query: series.Query, Lag: o.lagOf(series), Err: series.Err}
			})
		case want.Measure != history.CPU && want.Measure != history.Memory:
			take(source.Series{Err: errors.New("only CPU, memory and External metrics have one in Datadog")})
		case want.Check() != nil:
			take(source.Series{Err: want.Check()})
		default:
			o.want(want, take)
		}
	}
}

// AddChecks asks for what shows whether a replay can be trusted.
func (o *Order) AddChecks(s *advise.Service) {
	h, target := &s.History, keyOf(s.Namespace, s.Target)
	o.measure(h, target, history.CPUPeriods, &h.Periods)
	o.measure(h, target, history.CPUThrottledPeriods, &h.Throttled)
	autoscaler := history.Workload{Namespace: s.Namespace, Kind: history.HPA, Name: s.Subject.HPAName}
	o.measure(h, autoscaler, history.MinReplicas, &h.Min)
	o.measure(h, autoscaler, history.MaxReplicas, &h.Max)
	o.measure(h, autoscaler, history.Target, &h.Target)
}

// AddMetric asks for one more metric, in a service's namespace.
func (o *Order) AddMetric(ctx context.Context, s *advise.Service, metric *v1alpha1.MetricIdentifier, take func(source.Series)) {
	want := o.resolve(ctx, s, load.Metric{Name: metric.Name, Selector: metric.Selector})
	want.Extra = metric
	o.want(want, take)
}

// Fetch fills in the services' histories. Its error is that of Source.Fetch.
func (o *Order) Fetch(ctx context.Context, progress func(share float64)) error {
	all, err := o.Source.Fetch(ctx, o.wants, progress)
	for i, series := range all {
		for _, take := range o.takers[i] {
			take(series)
		}
	}
	return err
}

// resolve finds a metric's query as a server with the default flags would.
func (o *Order) resolve(ctx context.Context, s *advise.Service, metric load.Metric) (want source.Want) {
	want.Namespace, want.Query = s.Namespace, metric.Query
	if kind := s.Autoscaler.Kind; kind != load.ScaledObjectKind {
		want.Autoscaler = inspect.Autoscaler{Name: s.Autoscaler.Name, IsHPA: kind == hpa.Kind}.String()
	}
	var summary query.Summary
	switch {
	case metric.Query != "":
		return want
	case !metricname.IsReference(metric.Name):
		summary = query.SummarizePlain(metric.Name, metric.Selector)
	default:
		name, err := metricname.ParseReference(s.Namespace, metric.Name)
		if want.Unresolved = err; err != nil {
			return want
		}
		object, err := o.Cluster.Client.Resource(providerv1alpha1.Resource).Namespace(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
		if err != nil {
			want.Unresolved = fmt.Errorf("its DatadogMetric cannot be read: %w", err)
			return want
		}
		summary = query.SummarizeDatadogMetric(object)
	}
	if summary.Problem != "" {
		want.Unresolved = errors.New(summary.Problem)
	} else {
		want.Query = summary.Tree.Text
	}
	return want
}

// lagOf is a metric's step, or how long ago its last value ended beyond the minutes that any history leaves out.
func (o *Order) lagOf(series source.Series) time.Duration {
	late := o.Source.Until.Sub(series.Trimmed().End()) - query.Settling
	if o.Source.Now.Sub(o.Source.Until) > time.Minute || late > longestLag {
		late = 0
	}
	return min(max(late, series.Step), longestLag)
}
