package history

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
	"github.com/tidemark-autoscaler/tidemark/provider/history"
)

// piece is what one call asks for. The server reads its days in parallel, and may answer less.
const piece = 14 * day

var errChanged = errors.New("the autoscaler's metrics changed while their history was being fetched; run the command again")

func (*server) batchOf(want Want) string {
	if want.Autoscaler == "" { // one query at a time is within any limit
		return want.Namespace + " " + want.Query
	}
	return want.Namespace + "/" + want.Autoscaler
}

// fetch asks for each namespace alone where the user lacks a right in one.
func (s *server) fetch(ctx context.Context, wants []Want, from, until time.Time, progress func(float64)) ([]Series, error) {
	all, err := s.fetchPieces(ctx, wants, from, until, progress)
	other := slices.IndexFunc(wants, func(want Want) bool { return want.Namespace != wants[0].Namespace })
	if !apierrors.IsForbidden(err) || other < 0 {
		return all, err
	}
	for _, part := range [][]Want{wants[:other], wants[other:]} {
		fetched, err := s.fetch(ctx, part, from, until, func(float64) {})
		if history.IsClusterError(err) {
			return nil, err
		} else if err != nil {
			fetched = slices.Repeat([]Series{{Err: err}}, len(part))
		}
		all = append(all, fetched...)
	}
	return all, nil
}

func (s *server) fetchPieces(ctx context.Context, wants []Want, from, until time.Time, progress func(float64)) ([]Series, error) {
	all, spec := make([]Series, len(wants)), s.specOf(wants)
	if spec.Queries != nil && wants[0].Unresolved != nil {
		return nil, wants[0].Unresolved
	}
	for i := range all {
		all[i].Series = all[i].Between(from, until)
	}
	for next := from; next.Before(until); {
		spec.From, spec.Until = metav1.NewTime(next), &metav1.Time{Time: next.Add(min(piece, until.Sub(next)))}
		status, err := s.ask(ctx, wants[0].Namespace, spec)
		if err != nil {
			return nil, err
		}
		answers := seriesIn(status)
		for i, want := range wants {
			at := want.Index
			switch {
			case want.Measure != "":
				at = i
			case want.Extra != nil:
				at = len(answers) - 1
			case want.Autoscaler == "":
				at = 0
			}
			if at < 0 || at >= len(answers) || next.After(from) && all[i].Query != answers[at].Query {
				return nil, errChanged
			}
			all[i].add(answers[at], status.ClusterName)
		}
		if !status.Until.After(next) {
			break // the rest is in the future by the server's clock
		}
		next = status.Until.Time
		progress(float64(next.Sub(from)) / float64(until.Sub(from)))
	}
	return all, nil
}

func (s *server) specOf(wants []Want) (spec v1alpha1.MetricHistorySpec) {
	switch first := wants[0]; {
	case first.Measure != "":
		workloads, measures := gridOf(wants)
		for _, w := range workloads {
			spec.Workloads = append(spec.Workloads, v1alpha1.WorkloadReference{Namespace: w.Namespace, Kind: w.Kind, Name: w.Name, Container: w.Container})
		}
		for _, measure := range measures {
			spec.Measures = append(spec.Measures, v1alpha1.Measure(measure))
		}
		spec.ClusterName = s.cluster
	case first.Autoscaler == "":
		spec.Queries = []string{first.Query}
	default:
		spec.Autoscaler = first.Autoscaler
		for _, want := range wants {
			spec.ReplicasMetric = cmp.Or(want.Extra, spec.ReplicasMetric)
		}
	}
	return spec
}

// seriesIn lists an answer's metrics, then its replicas metric, and then the measures of one workload after another.
func seriesIn(status v1alpha1.MetricHistoryStatus) []v1alpha1.MetricSeries {
	all := slices.Clone(status.Metrics)
	if status.Replicas != nil {
		all = append(all, *status.Replicas)
	}
	for _, workload := range status.Workloads {
		all = append(all, workload.Measures...)
	}
	return all
}

// add takes one more piece.
func (s *Series) add(answer v1alpha1.MetricSeries, cluster string) {
	s.Query, s.Cluster, s.Step = answer.Query, cmp.Or(cluster, s.Cluster), time.Duration(answer.StepSeconds)*time.Second
	if answer.Reason != "" {
		s.Err = errors.New(answer.Message)
	}
	for _, segment := range answer.Segments {
		s.Overlay(timeseries.Series{Start: segment.Start.Time, Values: segment.Values})
	}
}
