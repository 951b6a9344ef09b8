package history

import (
	"cmp"
	"context"
	"time"

	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// page is one span of one batch.
type page struct {
	Reader
	from, until time.Time
	paging      Paging
	finishing   bool
}

func (p *page) read(ctx context.Context, queries []*Query) error {
	fault, err := p.try(ctx, queries)
	if err != nil {
		return err
	}
	return p.bisect(ctx, queries, fault)
}

// bisect halves queries that failed together, until each culprit is alone. A
// timeout or a 5xx is one query's doing only if the other half works, so an
// outage costs three requests.
func (p *page) bisect(ctx context.Context, queries []*Query, fault store.Fault) error {
	if len(queries) == 1 || !fault.MayBeOneQuery() && fault.Kind != store.Outage {
		fail(queries, fault)
		return nil
	}
	halves := [2][]*Query{queries[:len(queries)/2], queries[len(queries)/2:]}
	var faults [2]store.Fault
	for i, half := range halves {
		var err error
		if faults[i], err = p.try(ctx, half); err != nil {
			return err
		}
	}
	if faults[0].Kind == store.Outage && faults[1].Kind == store.Outage {
		fail(queries, faults[1])
		return nil
	}
	for i, half := range halves {
		if err := p.bisect(ctx, half, faults[i]); err != nil {
			return err
		}
	}
	return nil
}

func fail(queries []*Query, fault store.Fault) {
	for _, q := range queries {
		if fault.Failed() {
			q.Fault = fault
		}
	}
}

// try makes one request, and returns its fault if it failed as a whole.
func (p *page) try(ctx context.Context, queries []*Query) (store.Fault, error) {
	// The time is taken first: a bucket is as complete as the window lets it be.
	now := p.Clock.Now()
	request := datadog.Request{From: p.from.Add(-p.paging.Margin), To: p.until.Add(min(p.paging.Margin, now.Sub(p.until)))}
	if p.paging.Widened {
		request.From = request.To.Add(-p.paging.Page - 2*p.paging.Margin)
	}
	for _, q := range queries {
		request.Queries = append(request.Queries, q.Sent)
	}
	reply, err := p.Ask(ctx, request, p.finishing)
	if p.finishing = true; err != nil || reply.Fault.Failed() {
		return reply.Fault, err
	}
	for i, q := range queries {
		p.accept(q, reply.Answers[i], now)
	}
	return store.Fault{}, nil
}

func (p *page) accept(q *Query, answer datadog.Answer, now time.Time) {
	switch {
	case answer.Unreadable:
		q.Fault = datadog.UnreadableFault
	case len(answer.Series) > 1:
		q.Fault = store.Fault{Kind: store.SeveralSeries, Series: len(answer.Series)}
	case len(answer.Series) == 1:
		start := q.Series.Start
		minutes := timeseries.Series{Start: p.from, Values: q.Series.Values[p.from.Sub(start)/time.Minute : p.until.Sub(start)/time.Minute]}
		q.Step = cmp.Or(fill(minutes, answer.Series[0].Points, q, now), q.Step)
	}
}
