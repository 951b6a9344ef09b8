package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
	"github.com/tidemark-autoscaler/tidemark/provider/history"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/quota"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

const (
	day            = 24 * time.Hour
	longestHistory = 31 * day
	oldestHistory  = 460 * day // Datadog keeps metrics for 15 months
	// mostHistoryValues, over all series of an answer, take 5 MB: a day of 400 series.
	mostHistoryValues = 600_000
	// historyPatience outlasts a period of v2's rate limit.
	historyPatience = 12 * time.Second
)

// HistoryRequest asks for the past of several metrics and workloads, which share requests.
type HistoryRequest struct {
	// Namespace takes turns with others for the quota.
	Namespace string
	Metrics   []Metric
	// Queries are written as in a DatadogMetric, and answered after Metrics.
	Queries []string
	// Cluster is the workloads' kube_cluster_name. By default it is this cluster's.
	Cluster string
	// Each of Workloads gets a series for each of Measures.
	Workloads []history.Workload
	Measures  []history.Measure
	// From and Until are rounded down to minutes. Until is left out, and capped at now.
	From, Until time.Time
	// Background yields to all other requests, and waits for quota as long as it
	// takes. The caller must make one such request at a time.
	Background bool
}

// History answers a HistoryRequest.
type History struct {
	// Until is where every series ends: early, if the answer is full, or quota or the context ran out.
	Until time.Time
	// Metrics has one for each that was asked for.
	Metrics []MetricHistory
	// Workloads is indexed by workload, and then by measure.
	Workloads [][]MetricHistory
	// Cluster is the workloads' kube_cluster_name, where --cluster-name is not set.
	Cluster string
}

// MetricHistory has a series, in the units of the metric's live value, or a failure.
type MetricHistory struct {
	// Query has its variables unexpanded.
	Query  string
	Series timeseries.Series
	// Step is how long each of Datadog's points stood for, or 0 where that is unknown.
	Step    time.Duration
	Failure *Failure
}

// historyQuota is a third of the share of v2's limit, and a fifth of the hourly cap.
func (p *Provider) historyQuota() quota.Config {
	limits := quotaConfig(p.settings, p.dryRun)
	limits.Share, limits.Joint = limits.Share/3, p.joint
	if limits.HourlyCap > 0 {
		limits.HourlyCap = max(limits.HourlyCap/5, 1)
	}
	return limits
}

// History fetches from Datadog, on any replica. An error means that it got
// nowhere, and carries a status for an API to answer with.
func (p *Provider) History(ctx context.Context, request HistoryRequest) (History, error) {
	asked := history.Request{Workloads: request.Workloads, Measures: request.Measures}
	asked.From, asked.Until = request.From.UTC().Truncate(time.Minute), request.Until.UTC().Truncate(time.Minute)
	if err := p.checkSpan(asked.From, asked.Until); err != nil {
		return History{}, err
	}
	metrics := len(request.Metrics) + len(request.Queries)
	series := max(metrics+len(request.Workloads)*len(request.Measures), 1)
	if fits := time.Duration(mostHistoryValues/series) * time.Minute; asked.Until.Sub(asked.From) > fits {
		// A part of a day would cost as many requests as the whole of it.
		asked.Until = asked.From.Add(cmp.Or(fits.Truncate(day), fits))
	}
	if asked.Background = request.Background; !request.Background {
		if err := p.historyCalls.begin(request.Namespace); err != nil {
			return History{}, err
		}
		defer p.historyCalls.end(request.Namespace)
		asked.Caller = history.Caller{Account: request.Namespace, Patience: historyPatience}
	}

	var noCluster error
	if len(request.Workloads) > 0 {
		asked.Cluster, noCluster = p.locator.Resolve(ctx, request.Cluster, request.Workloads[0].Namespace)
	}
	if noCluster != nil {
		if asked.Workloads = nil; metrics == 0 {
			return History{}, p.explainNoHistory(noCluster)
		}
	}

	answer, sources := History{Metrics: make([]MetricHistory, metrics)}, make([]source, metrics)
	for i := range metrics {
		if i < len(request.Metrics) {
			sources[i], answer.Metrics[i].Failure = p.resolveHistory(request.Metrics[i])
		} else {
			sources[i], answer.Metrics[i].Failure = p.querySource(request.Queries[i-len(request.Metrics)])
		}
		if answer.Metrics[i].Query = sources[i].shown; answer.Metrics[i].Failure == nil {
			asked.Queries = append(asked.Queries, sources[i].key.Query)
		}
	}
	result, err := p.history.Fetch(ctx, asked)
	if err != nil && result.Until.Equal(asked.From) {
		return History{}, p.explainNoHistory(err)
	}

	if answer.Until = result.Until; p.settings.Variables.ClusterName == "" {
		answer.Cluster = asked.Cluster.Name
	}
	for i, from := range sources {
		if answer.Metrics[i].Failure == nil {
			answer.Metrics[i], result.Queries = p.metricHistory(from, result.Queries[0]), result.Queries[1:]
		}
	}
	for _, measured := range result.Workloads {
		answer.Workloads = append(answer.Workloads, p.workloadHistory(measured))
	}
	if noCluster != nil { // which costs the metrics nothing
		failed := MetricHistory{Failure: failf(ReasonNotReady, "%v", noCluster)}
		answer.Workloads = slices.Repeat([][]MetricHistory{slices.Repeat([]MetricHistory{failed}, len(request.Measures))}, len(request.Workloads))
	}
	return answer, nil
}

// Workloads lists those of a namespace that Datadog knew in a span. Its error carries a status.
func (p *Provider) Workloads(ctx context.Context, namespace string, from, until time.Time) ([]history.Workload, error) {
	if err := p.checkSpan(from.Truncate(time.Minute), until.Truncate(time.Minute)); err != nil {
		return nil, err
	}
	if err := p.historyCalls.begin(namespace); err != nil {
		return nil, err
	}
	defer p.historyCalls.end(namespace)
	cluster, err := p.locator.Resolve(ctx, "", namespace)
	if err != nil {
		return nil, p.explainNoHistory(err)
	}
	workloads, err := p.history.ListWorkloads(ctx, history.Caller{Account: namespace, Patience: historyPatience}, cluster, namespace, from, until)
	if err != nil {
		return nil, p.explainNoHistory(err)
	}
	return workloads, nil
}

func (p *Provider) checkSpan(from, until time.Time) error {
	switch span := until.Sub(from); {
	case span <= 0:
		return apierrors.NewBadRequest("the span is empty; start it at least a minute before its end")
	case p.clock.Since(from) > oldestHistory:
		return apierrors.NewBadRequest(fmt.Sprintf("the span starts over %d days ago, beyond what Datadog keeps; start it later", oldestHistory/day))
	case span > longestHistory:
		return apierrors.NewBadRequest(fmt.Sprintf("the span is longer than the limit of %d days; ask for it in pieces", longestHistory/day))
	}
	return nil
}

func (p *Provider) resolveHistory(metric Metric) (source, *Failure) {
	if p.isDelegated(metric) {
		return source{}, failf(ReasonOtherProvider, "the metric is a delegate's, and only Datadog has history; use a CSV file")
	}
	from, failure := p.resolve(metric)
	if failure == nil && from == (source{}) {
		failure = failf(ReasonNotReady, "Tidemark is starting, and has not yet read the DatadogMetrics; ask again")
	}
	return from, failure
}

func (p *Provider) querySource(written string) (source, *Failure) {
	compiled, err := p.settings.Variables.Compile(written)
	if err != nil {
		return source{}, failf(ReasonBadQuery, "the query %.200q cannot be used: %v", written, err)
	}
	return source{key: store.Key{Query: compiled.Sent}, shown: compiled.Shown}, nil
}

func (p *Provider) workloadHistory(measured []history.Series) (histories []MetricHistory) {
	for _, series := range measured {
		shown := series.Query
		if cluster := p.settings.Variables.ClusterName; cluster != "" {
			shown = strings.Replace(shown, "kube_cluster_name:"+strings.ToLower(cluster), "kube_cluster_name:"+query.ClusterNamePlaceholder, 1)
		}
		if shown == "" {
			histories = append(histories, MetricHistory{Failure: failf(ReasonInvalidMetric, "%v", series.Err)})
			continue
		}
		histories = append(histories, p.metricHistory(source{shown: shown}, series))
	}
	return histories
}

// faulty is an error of package history that is Datadog's doing, or its quota's.
type faulty interface {
	error
	Fault() store.Fault
}

func (p *Provider) metricHistory(from source, series history.Series) MetricHistory {
	read := MetricHistory{Query: from.shown, Series: series.Series, Step: series.Step}
	switch failed, isFault := errors.AsType[faulty](series.Err); {
	case series.Err == nil:
	case !isFault:
		read.Failure = failf(ReasonBadQuery, "%s has no usable history: %v", from, series.Err)
	case failed.Fault().Kind == store.Outage:
		read.Failure = failf(ReasonOutage, "Datadog gave no history for %s: %s; try again, and if live values work, narrow the query or check that any proxy lets POST %s through",
			from, failed.Fault().Detail, datadog.V2.Endpoint())
	default:
		read.Failure = p.explain(from, failed.Fault())
	}
	return read
}

func (p *Provider) explainNoHistory(err error) error {
	failed, isFault := errors.AsType[faulty](err)
	switch noQuota, isNoQuota := errors.AsType[*history.NoQuotaError](err); {
	case history.IsClusterError(err):
		return err
	case isNoQuota:
		return tooManyRequests(noQuota.Wait, "no quota is left for history: "+p.describeShortage(failed.Fault(), historyRemedy))
	case isFault:
		return apierrors.NewInternalError(p.metricHistory(source{shown: "the workloads of the namespace"}, history.Series{Err: err}).Failure)
	case errors.Is(err, history.ErrNoPodList):
		return apierrors.NewInternalError(err)
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		return apierrors.NewTimeoutError("Datadog did not supply the first page of history in time; try again, or ask for less", 0)
	}
	return apierrors.NewBadRequest(err.Error())
}

func tooManyRequests(wait time.Duration, cause string) error {
	seconds := int(math.Ceil(wait.Seconds()))
	return apierrors.NewTooManyRequests(fmt.Sprintf("%s; ask again in %d s", cause, seconds), seconds)
}
