package history

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/history"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

// direct reads from Datadog with the user's keys.
type direct struct {
	client *history.Client
	source *Source
}

func (direct) batchOf(Want) string { return "" }

func (d direct) fetch(ctx context.Context, wants []Want, from, until time.Time, progress func(float64)) ([]Series, error) {
	all := make([]Series, len(wants))
	request := history.Request{From: from, Until: until, Progress: func(done, total int) { progress(float64(done) / float64(total)) }}
	if wants[0].Measure != "" {
		request.Workloads, request.Measures = gridOf(wants)
	} else {
		for i, want := range wants {
			// The user's own environment is no part of a query that somebody else wrote.
			compiled, err := query.Variables{ClusterName: d.source.Cluster()}.Compile(want.Query)
			request.Queries, all[i].Err = append(request.Queries, compiled.Sent), cmp.Or(want.Unresolved, err)
		}
	}
	result, err := d.client.Fetch(ctx, request)
	if err != nil {
		return nil, err
	}
	for i, series := range append(result.Queries, slices.Concat(result.Workloads...)...) {
		all[i] = Series{series.Series, series.Query, series.Step, result.Cluster, cmp.Or(all[i].Err, series.Err)}
	}
	return all, nil
}
