package history

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

// mostValues of one Result take 400 MB.
const mostValues = 50_000_000

// Request asks for many series at once, which share requests to Datadog.
type Request struct {
	Caller
	// Queries must each give one series, and have their variables expanded.
	Queries []string
	// Each of Workloads, which are in Cluster, gets a series for each of Measures.
	Cluster   Cluster
	Workloads []Workload
	Measures  []Measure
	// From and Until are rounded down to minutes. Until is left out, and capped at now.
	From, Until time.Time
	// Progress, if set, is called as each page arrives, one call at a time.
	Progress func(done, total int)
}

// Result answers a Request, in its order.
type Result struct {
	// Until is where every series ends.
	Until   time.Time
	Queries []Series
	// Workloads is indexed by workload, and then by measure.
	Workloads [][]Series
}

// Series has the units of its query's live value, or of its Measure. Minutes that
// may still rise are gaps.
type Series struct {
	timeseries.Series
	// Query gives this series alone.
	Query string
	// Step is how long each of Datadog's points stood for, or 0 where that is unknown.
	// Where it is over a minute, the rollup or the source has nothing finer.
	Step time.Duration
	// Err says why this series has no values. It costs no other series its own.
	Err error
}

// column is a series that is wanted, and what has been read of it.
type column struct {
	Series
	// stepAt is the start of the page that gave Step. The latest counts.
	stepAt time.Time

	paging   paging
	coarsest time.Duration
	filled   bool
	// A query has sent, and a workload the other two.
	sent     string
	workload Workload
	measure  Measure
}

// term is the columns that one query of a request gives: one for a caller's query,
// or one measure of several workloads that have the same namespace and kind.
type term []*column

// fetch is one call of Fetch.
type fetch struct {
	*Client
	Request

	// mutex guards what follows, and the columns but for their values: no two pages share a minute.
	mutex       sync.Mutex
	err         error
	done, total int
}

// Fetch reads pages in parallel, oldest first. If ctx or the caller's patience
// ends, it returns the error with series that end where all of them have got to.
func (c *Client) Fetch(ctx context.Context, request Request) (Result, error) {
	f := &fetch{Client: c, Request: request}
	f.From, f.Until = f.From.UTC().Truncate(time.Minute), f.Until.UTC().Truncate(time.Minute)
	span := max(min(f.Until.Sub(f.From), c.clock.Since(f.From)), 0).Truncate(time.Minute)
	f.Until = f.From.Add(span)
	if series := len(f.Queries) + len(f.Workloads)*len(f.Measures); series*int(span/time.Minute) > mostValues {
		return Result{Until: f.From}, fmt.Errorf("%d series over this span are more than the limit of %d values; ask for them in pieces", series, mostValues)
	}

	queries, terms := queryColumns(f.Queries)
	workloads, grouped := f.Cluster.workloadColumns(f.Workloads, f.Measures)
	terms = append(terms, grouped...)
	for _, wanted := range slices.Concat(terms...) {
		wanted.Start, wanted.Values = f.From, slices.Repeat([]float64{math.NaN()}, int(span/time.Minute))
	}
	result := Result{Until: f.read(ctx, pack(terms, span, c.batchSize))}
	result.Queries = seriesOf(queries, result.Until)
	for _, columns := range workloads {
		result.Workloads = append(result.Workloads, seriesOf(columns, result.Until))
	}
	return result, f.err
}

// queryColumns gives equal queries one column.
func queryColumns(texts []string) (columns []*column, terms []term) {
	known := map[string]*column{}
	for _, text := range texts {
		if known[text] == nil {
			known[text] = newColumn(text)
			if known[text].Err == nil {
				terms = append(terms, term{known[text]})
			}
		}
		columns = append(columns, known[text])
	}
	return columns, terms
}

func newColumn(text string) *column {
	c := &column{Series: Series{Query: text}}
	var tree *query.Node
	if text, c.Err = query.Normalize(text); c.Err == nil {
		tree, c.Err = query.Check(text)
	}
	if c.Err == nil {
		var resolution query.Resolution
		tree = tree.Widened()
		resolution, c.Err = tree.Resolution()
		c.sent, c.paging, c.coarsest, c.filled = tree.Text, pagingOf(resolution), resolution.Coarsest, tree.Buckets().Filled
	}
	return c
}

func seriesOf(columns []*column, until time.Time) []Series {
	all := make([]Series, len(columns))
	for i, c := range columns {
		if all[i] = (Series{Query: c.Query, Err: c.Err}); c.Err == nil {
			all[i] = c.Series
			all[i].Values = c.Values[:until.Sub(c.Start)/time.Minute]
		}
	}
	return all
}

// read returns how far all batches have got. Their first pages go ahead, so that
// a bad query or an outage is found once, and not by every page.
func (f *fetch) read(ctx context.Context, batches []batch) (reached time.Time) {
	var pages []*page
	for _, b := range batches {
		for from := f.From; from.Before(f.Until); from = from.Add(b.paging.page) {
			pages = append(pages, &page{fetch: f, batch: b, from: from, until: from.Add(min(b.paging.page, f.Until.Sub(from)))})
		}
	}
	if f.total = len(pages); f.total == 0 {
		return f.Until
	}
	slices.SortStableFunc(pages, func(a, b *page) int { return a.from.Compare(b.from) })
	for i, p := range pages[:len(batches)] {
		p.turn.finishing, p.turn.companions = i > 0, len(batches)-1
	}
	f.readAll(ctx, pages[:len(batches)])
	f.readAll(ctx, pages[len(batches):])

	if at := slices.IndexFunc(pages, func(p *page) bool { return !p.complete }); at >= 0 {
		return pages[at].from
	}
	return f.Until
}

// readAll starts a page once the one before is let through, so that short quota goes to the oldest.
func (f *fetch) readAll(ctx context.Context, pages []*page) {
	var running sync.WaitGroup
	defer running.Wait()
	for _, p := range pages {
		if f.stopped() {
			return
		}
		started := make(chan struct{})
		p.turn.Caller, p.turn.admitted = f.Caller, sync.OnceFunc(func() { close(started) })
		running.Go(func() {
			defer p.turn.admitted()
			f.finish(p, p.read(ctx))
		})
		<-started
	}
}

func (f *fetch) stopped() bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.err != nil
}

func (f *fetch) finish(p *page, err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.err, p.complete = cmp.Or(f.err, err), err == nil; p.complete && f.Progress != nil {
		f.done++
		f.Progress(f.done, f.total)
	}
}
