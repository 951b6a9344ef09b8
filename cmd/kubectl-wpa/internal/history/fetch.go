// Package history fetches the past of an autoscaler's metrics from Datadog,
// through Tidemark, so that the plugin needs no keys.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

const (
	day = 24 * time.Hour
	// longestSpan takes 90 requests of the organisation's quota for a plain name.
	longestSpan = 90 * day
	// piece is what one call asks for. The server reads its days in parallel, and may answer less.
	piece = 14 * day
)

// Request names an autoscaler in the cluster's namespace, and a span.
type Request struct {
	// Autoscaler is a WPA's name, or hpa:NAME.
	Autoscaler string
	// From and Until are rounded down to minutes. Until is left out.
	From, Until time.Time
	// ReplicasMetric is optional: NAME or NAME{tag=value,…}.
	ReplicasMetric string
	// Progress, if set, is told how far the fetch is and what it waits for.
	Progress io.Writer
}

// Result has series that all cover the whole span, with gaps where Datadog has no value.
type Result struct {
	// Metrics has an entry for each External metric of the autoscaler, in its order.
	Metrics []Metric
	// Replicas is nil without a ReplicasMetric.
	Replicas *timeseries.Series
}

// Metric is one External metric's past.
type Metric struct {
	Name, Query string
	timeseries.Series
}

// Fetch asks piece by piece, and waits when the server has no quota to spare.
// A metric that fails, or has no value in the whole span, is an error.
func Fetch(ctx context.Context, cluster plugin.Cluster, request Request) (Result, error) {
	return fetch(ctx, cluster, request, clock.RealClock{})
}

func fetch(ctx context.Context, cluster plugin.Cluster, request Request, clock clock.Clock) (Result, error) {
	from, until := request.From.UTC().Truncate(time.Minute), request.Until.UTC().Truncate(time.Minute)
	if now := clock.Now().UTC().Truncate(time.Minute); until.After(now) {
		until = now
	}
	switch span := until.Sub(from); {
	case span <= 0:
		return Result{}, errors.New("the span of history is empty; start it at least a minute before its end, and in the past")
	case span > longestSpan:
		return Result{}, fmt.Errorf("at most %d days of history can be fetched; ask for fewer", longestSpan/day)
	}
	replicas, err := parseMetric(request.ReplicasMetric)
	if err != nil {
		return Result{}, err
	}
	progress := plugin.NewProgress(cmp.Or(request.Progress, io.Discard), "Fetching history")
	defer progress.End()
	server, err := connect(cluster, clock, progress)
	if err != nil {
		return Result{}, err
	}

	all := collection{from: from, minutes: int(until.Sub(from) / time.Minute)}
	for next := from; next.Before(until); {
		end := next.Add(min(piece, until.Sub(next)))
		status, err := server.ask(ctx, v1alpha1.MetricHistorySpec{
			Autoscaler: request.Autoscaler, From: metav1.NewTime(next), Until: &metav1.Time{Time: end}, ReplicasMetric: replicas,
		})
		if err == nil {
			err = all.add(status)
		}
		if err != nil {
			return Result{}, err
		}
		if !status.Until.After(next) {
			break // the rest is in the future by the server's clock
		}
		next = status.Until.Time
		progress.Set(int(next.Sub(from)/time.Minute), all.minutes)
	}
	return all.result(replicas != nil)
}

// collection joins the pieces. The replicas metric, if any, comes last.
type collection struct {
	from    time.Time
	minutes int
	metrics []Metric
}

func (c *collection) add(status v1alpha1.MetricHistoryStatus) error {
	answers := status.Metrics
	if status.Replicas != nil {
		answers = append(answers, *status.Replicas)
	}
	if c.metrics == nil {
		for _, answer := range answers {
			gaps := timeseries.Series{Start: c.from, Values: slices.Repeat([]float64{math.NaN()}, c.minutes)}
			c.metrics = append(c.metrics, Metric{Name: answer.Name, Query: answer.Query, Series: gaps})
		}
	}
	for _, answer := range answers {
		if answer.Reason != "" {
			return fmt.Errorf("cannot fetch the history of %q: %s", answer.Name, answer.Message)
		}
	}
	if !slices.EqualFunc(c.metrics, answers, func(m Metric, a v1alpha1.MetricSeries) bool { return m.Name == a.Name && m.Query == a.Query }) {
		return errors.New("the autoscaler's metrics changed while their history was being fetched; run the command again")
	}
	for i, answer := range answers {
		for _, segment := range answer.Segments {
			if first := int(segment.Start.Sub(c.from) / time.Minute); 0 <= first && first < c.minutes {
				copy(c.metrics[i].Values[first:], segment.Values)
			}
		}
	}
	return nil
}

func (c *collection) result(withReplicas bool) (Result, error) {
	for _, metric := range c.metrics {
		if metric.Known() == 0 {
			return Result{}, fmt.Errorf("no value of %q is in Datadog from %s to %s; check the name and tags in %q, or choose another span",
				metric.Name, c.from.Format(time.RFC3339), metric.Time(c.minutes).Format(time.RFC3339), metric.Query)
		}
	}
	if last := len(c.metrics) - 1; withReplicas && last >= 0 {
		return Result{Metrics: c.metrics[:last:last], Replicas: &c.metrics[last].Series}, nil
	}
	return Result{Metrics: c.metrics}, nil
}
