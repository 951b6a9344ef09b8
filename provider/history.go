package provider

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
	"github.com/tidemark-autoscaler/tidemark/provider/history"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/refresh"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

const (
	day                = 24 * time.Hour
	longestHistory     = 31 * day
	oldestHistory      = 460 * day // Datadog keeps metrics for 15 months
	mostHistoryMinutes = 500_000   // over all metrics of a request: 4 MB
	mostHistoryCalls   = 4
	// historyPatience is the longest wait for quota that is not worth a round trip.
	historyPatience = 2 * time.Second
)

// HistoryRequest asks for the past of several metrics, which share requests.
type HistoryRequest struct {
	Metrics []Metric
	// From and Until are rounded down to minutes. Until is left out, and capped at now.
	From, Until time.Time
	// Background yields to all other requests, and waits for quota as long as it
	// takes. The caller must make one such request at a time.
	Background bool
}

// History answers a HistoryRequest.
type History struct {
	// Until is where every series ends: early, if quota or the context ran out.
	Until time.Time
	// Metrics has one for each that was asked for.
	Metrics []MetricHistory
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

// History fetches from Datadog, on any replica, out of the ad-hoc quota. An
// error means that it got nowhere, and carries a status for an API to answer with.
func (p *Provider) History(ctx context.Context, request HistoryRequest) (History, error) {
	now := p.clock.Now()
	from, until := request.From.UTC().Truncate(time.Minute), request.Until.UTC().Truncate(time.Minute)
	if err := checkSpan(from, until, now, len(request.Metrics)); err != nil {
		return History{}, apierrors.NewBadRequest(err.Error())
	}
	if until.After(now) {
		until = from.Add(max(now.Sub(from), 0)).Truncate(time.Minute)
	}
	if !request.Background {
		defer p.historyCalls.Add(-1)
		if p.historyCalls.Add(1) > mostHistoryCalls {
			return History{}, tooManyRequests(historyPatience, fmt.Sprintf("Tidemark is answering %d requests for history already", mostHistoryCalls))
		}
	}

	answer, sources := History{Metrics: make([]MetricHistory, len(request.Metrics))}, make([]source, len(request.Metrics))
	var queries []*history.Query
	bySent := map[string]*history.Query{}
	for i, metric := range request.Metrics {
		var resolution query.Resolution
		sources[i], resolution, answer.Metrics[i].Failure = p.resolveHistory(metric)
		if sent := sources[i].key.Query; answer.Metrics[i].Failure == nil && bySent[sent] == nil {
			bySent[sent] = &history.Query{Sent: sent, Resolution: resolution}
			queries = append(queries, bySent[sent])
		}
	}
	var err error
	reader := history.Reader{Ask: p.askHistory(request), Clock: p.clock, BatchSize: p.settings.BatchSize}
	if answer.Until, err = reader.Read(ctx, queries, from, until); err != nil && answer.Until.Equal(from) {
		return History{}, p.explainNoHistory(err)
	}

	for i, source := range sources {
		metric, read := &answer.Metrics[i], bySent[source.key.Query]
		switch metric.Query = source.shown; {
		case metric.Failure != nil:
		case read.Fault.Kind == store.Outage:
			metric.Failure = failf(ReasonOutage, "Datadog gave no history for %s: %s; try again, and if live values work, narrow the query", source, read.Fault.Detail)
		case read.Fault.Failed():
			metric.Failure = p.explain(source, read.Fault)
		default:
			metric.Series, metric.Step = read.Series, read.Step
		}
	}
	return answer, nil
}

func checkSpan(from, until, now time.Time, metrics int) error {
	switch span := until.Sub(from); {
	case span <= 0:
		return errors.New("the span is empty; start it at least a minute before its end")
	case now.Sub(from) > oldestHistory:
		return fmt.Errorf("the span starts over %d days ago, beyond what Datadog keeps; start it later", oldestHistory/day)
	case span > longestHistory:
		return fmt.Errorf("the span is longer than the limit of %d days; ask for it in pieces", longestHistory/day)
	case int(span/time.Minute)*metrics > mostHistoryMinutes:
		return fmt.Errorf("%d metrics over this span are more than the limit of %d values; ask for it in pieces", metrics, mostHistoryMinutes)
	}
	return nil
}

func (p *Provider) resolveHistory(metric Metric) (source, query.Resolution, *Failure) {
	if p.isDelegated(metric) {
		return source{}, query.Resolution{}, failf(ReasonOtherProvider, "the metric is a delegate's, and only Datadog has history; use a CSV file")
	}
	from, failure := p.resolve(metric)
	if failure == nil && from == (source{}) {
		failure = failf(ReasonNotReady, "Tidemark is starting, and has not yet read the DatadogMetrics; ask again")
	}
	if failure != nil {
		return from, query.Resolution{}, failure
	}
	resolution, err := query.ResolutionOf(from.key.Query)
	if err != nil {
		failure = failf(ReasonBadQuery, "%s has no usable history: %v", from, err)
	}
	return from, resolution, failure
}

// askHistory charges background requests to no namespace, as each is for many.
func (p *Provider) askHistory(of HistoryRequest) history.Ask {
	return func(ctx context.Context, request datadog.Request, finishing bool) (datadog.Reply, error) {
		switch {
		case of.Background:
			return p.poller.AskHistory(ctx, request, "", refresh.Background, math.MaxInt64)
		case finishing:
			return p.poller.AskHistory(ctx, request, of.Metrics[0].Namespace, refresh.Finishing, 5*historyPatience)
		}
		return p.poller.AskHistory(ctx, request, of.Metrics[0].Namespace, refresh.Awaited, historyPatience)
	}
}

func (p *Provider) explainNoHistory(err error) error {
	var noQuota *refresh.NoQuotaError
	if errors.As(err, &noQuota) {
		return tooManyRequests(noQuota.Wait, "no quota is left for history: "+p.describeShortage(noQuota.Fault, historyRemedy))
	}
	return apierrors.NewTimeoutError("Datadog did not supply the first page of history in time; try again, or narrow the query", 0)
}

func tooManyRequests(wait time.Duration, cause string) error {
	seconds := int(math.Ceil(wait.Seconds()))
	return apierrors.NewTooManyRequests(fmt.Sprintf("%s; ask again in %d s", cause, seconds), seconds)
}
