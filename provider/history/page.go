package history

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// page is one span of one batch.
type page struct {
	fetch *fetch
	batch
	from, until time.Time
	turn        turn
	complete    bool
}

func (p *page) read(ctx context.Context) error {
	terms := p.unfailed()
	if len(terms) == 0 {
		return nil
	}
	fault, err := p.try(ctx, terms)
	if err != nil {
		return err
	}
	return p.bisect(ctx, terms, fault)
}

func (p *page) unfailed() (terms []term) {
	p.fetch.mutex.Lock()
	defer p.fetch.mutex.Unlock()
	for _, t := range p.terms {
		if t = slices.DeleteFunc(slices.Clone(t), func(c *column) bool { return c.Err != nil }); len(t) > 0 {
			terms = append(terms, t)
		}
	}
	return terms
}

// bisect halves terms that failed together, until each culprit is alone. A
// timeout or a 5xx is one query's doing only if the other half works, so an
// outage costs three requests.
func (p *page) bisect(ctx context.Context, terms []term, fault store.Fault) error {
	halves, worthwhile := halve(terms, fault)
	if !worthwhile {
		p.fail(fault, terms...)
		return nil
	}
	var faults [2]store.Fault
	for i, half := range halves {
		var err error
		if faults[i], err = p.try(ctx, half); err != nil {
			return err
		}
	}
	if faults[0].Kind == store.Outage && faults[1].Kind == store.Outage {
		p.fail(faults[1], terms...)
		return nil
	}
	for i, half := range halves {
		if err := p.bisect(ctx, half, faults[i]); err != nil {
			return err
		}
	}
	return nil
}

// halve splits a lone term by its groups, unless it is the text that Datadog refuses.
func halve(terms []term, fault store.Fault) (halves [2][]term, worthwhile bool) {
	switch t := terms[0]; {
	case !fault.MayBeOneQuery() && fault.Kind != store.Outage:
	case len(terms) > 1:
		return [2][]term{terms[:len(terms)/2], terms[len(terms)/2:]}, true
	case len(t) > 1 && fault.Kind != store.Rejected:
		return [2][]term{{t[:len(t)/2]}, {t[len(t)/2:]}}, true
	}
	return halves, false
}

func (p *page) fail(fault store.Fault, terms ...term) {
	if !fault.Failed() {
		return
	}
	p.fetch.mutex.Lock()
	defer p.fetch.mutex.Unlock()
	for _, c := range slices.Concat(terms...) {
		c.Err = faultError{fault}
	}
}

// try makes one request, and returns its fault if it failed as a whole.
func (p *page) try(ctx context.Context, terms []term) (store.Fault, error) {
	// The time is taken first: a bucket is as complete as the window lets it be.
	now := p.fetch.clock.Now()
	request := datadog.Request{From: p.from.Add(-p.paging.margin), To: p.until.Add(min(p.paging.margin, now.Sub(p.until)))}
	for _, t := range terms {
		request.Queries = append(request.Queries, p.fetch.Cluster.textOf(t))
	}
	p.turn.points = countSeries(terms) * p.paging.points(p.until.Sub(p.from))
	reply, err := p.fetch.ask(ctx, p.turn, request)
	if p.turn.finishing = true; err != nil || reply.Fault.Failed() {
		return reply.Fault, err
	}
	for i, t := range terms {
		switch answer := reply.Answers[i]; {
		case answer.Unreadable:
			p.fail(datadog.UnreadableFault, t)
		case t[0].measure != "":
			p.acceptGroups(t, answer.Series, now)
		case len(answer.Series) > 1:
			p.fail(store.Fault{Kind: store.SeveralSeries, Series: len(answer.Series)}, t)
		case len(answer.Series) == 1:
			p.accept(t[0], answer.Series[0].Points, now)
		}
	}
	return store.Fault{}, nil
}

// acceptGroups drops any group that was not asked for.
func (p *page) acceptGroups(t term, groups []datadog.Series, now time.Time) {
	for _, group := range groups {
		name := tagValue(group, kinds[t[0].workload.Kind].tag)
		at := slices.IndexFunc(t, func(c *column) bool { return c.workload.Name == name })
		if at < 0 || len(group.Points) == 0 {
			continue
		}
		perUnit := measures[t[at].measure].perUnit
		for i := range group.Points {
			group.Points[i].Value /= perUnit
		}
		p.accept(t[at], group.Points, now)
	}
}

func (p *page) accept(c *column, points []datadog.Point, now time.Time) {
	minutes := timeseries.Series{Start: p.from, Values: c.Values[p.from.Sub(c.Start)/time.Minute : p.until.Sub(c.Start)/time.Minute]}
	step := fill(minutes, points, c, now)
	p.fetch.mutex.Lock()
	defer p.fetch.mutex.Unlock()
	if c.Step == 0 || p.from.After(c.stepAt) {
		c.Step, c.stepAt = cmp.Or(step, c.Step), p.from
	}
}
