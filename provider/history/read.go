package history

import (
	"context"
	"math"
	"slices"
	"time"

	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

// Ask makes one request once quota allows. finishing is set for one without
// which those before it would be wasted. An error ends the reading.
type Ask func(ctx context.Context, request datadog.Request, finishing bool) (datadog.Reply, error)

// Query is one to read, and what has been read of it.
type Query struct {
	// Sent has its variables expanded, so it must not be shown.
	Sent       string
	Resolution query.Resolution

	Series timeseries.Series
	// Step is how long a point stood for, in the latest page that showed it.
	Step  time.Duration
	Fault store.Fault
}

// Reader reads the history of several queries together.
type Reader struct {
	Ask       Ask
	Clock     clock.PassiveClock
	BatchSize int
}

// batch is queries that share requests, and how far they have got.
type batch struct {
	paging  Paging
	queries []*Query
	reached time.Time
}

// Read fills in the queries from one whole minute to another. With an error it
// returns how far all of them have got, and their series end there.
func (r Reader) Read(ctx context.Context, queries []*Query, from, until time.Time) (reached time.Time, err error) {
	for _, q := range queries {
		q.Series = timeseries.Series{Start: from, Values: slices.Repeat([]float64{math.NaN()}, int(until.Sub(from)/time.Minute))}
	}
	batches, finishing := r.batch(queries, from), false
	for reached = until; len(batches) > 0; reached = until {
		b := slices.MinFunc(batches, func(a, b *batch) int { return a.reached.Compare(b.reached) })
		if reached = b.reached; !reached.Before(until) {
			break
		}
		p := page{Reader: r, paging: b.paging, from: reached, until: reached.Add(min(b.paging.Page, until.Sub(reached))), finishing: finishing && reached.Equal(from)}
		if err = p.read(ctx, b.queries); err != nil {
			break
		}
		b.reached, finishing = p.until, true
		b.queries = slices.DeleteFunc(b.queries, func(q *Query) bool { return q.Fault.Failed() })
		batches = slices.DeleteFunc(batches, func(b *batch) bool { return len(b.queries) == 0 })
	}
	for _, q := range queries {
		q.Series.Values = q.Series.Values[:reached.Sub(from)/time.Minute]
	}
	return reached, err
}

func (r Reader) batch(queries []*Query, from time.Time) []*batch {
	var batches []*batch
	filling, room := map[Paging]*batch{}, map[Paging]int{}
	for _, q := range queries {
		paging, size := PagingOf(q.Resolution), query.Size(q.Sent)
		if b := filling[paging]; b == nil || len(b.queries) == r.BatchSize || size > room[paging] {
			filling[paging], room[paging] = &batch{paging: paging, reached: from}, query.MaxSize
			batches = append(batches, filling[paging])
		}
		filling[paging].queries = append(filling[paging].queries, q)
		room[paging] -= size
	}
	return batches
}
