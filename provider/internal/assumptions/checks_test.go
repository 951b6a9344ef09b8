package assumptions

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

const (
	window = 5 * time.Minute
	rollup = 30 * time.Second
	absent = "avg:tidemark.no_such_metric{*}.rollup(30)"
	// revisit is how long to wait for open buckets to fill.
	revisit = 45 * time.Second
)

func (a *account) plain() string { return "avg:" + a.gauge + "{*}.rollup(30)" }

// checkAll makes only queries, and stops asking an API that refuses the first.
func (a *account) checkAll() {
	working := 0
	for _, api := range []datadog.API{datadog.V1, datadog.V2} {
		fmt.Fprintf(a.out, "\n%s, %s\n", api, api.Endpoint())
		asked := a.clock.Now()
		reply := a.ask(api, window, a.plain())
		if !a.judge("the keys may query", !reply.Fault.Failed(), "%s", outcomeOf(reply)) {
			continue
		}
		working++
		a.checkReply(reply, asked)
		a.checkBatches(api)
		a.checkGroupsAndFilters(api)
		a.checkFilling(api)
	}
	if working == 2 {
		fmt.Fprintln(a.out, "\nBoth")
		a.checkAgreement()
		a.checkHistory()
		a.checkSettling()
	}
	fmt.Fprintf(a.out, "\n%d differences, in %d requests\n", a.differences, a.requests)
}

func (a *account) checkReply(reply datadog.Reply, asked time.Time) {
	limit := cmp.Or(reply.RateLimit, &datadog.RateLimit{})
	a.judge("a reply states the rate limit", reply.RateLimit != nil, "%d in %s", limit.Limit, limit.Period)
	const assumption = "buckets are as wide as the rollup, align to the epoch and lie within the window"
	if points := a.pointsFor(assumption, reply, 0); points != nil {
		skew := reply.Answers[0].Skew
		misplaced := slices.ContainsFunc(points, func(point datadog.Point) bool {
			return point.Start.Add(skew).UnixMilli()%rollup.Milliseconds() != 0 || point.Start.Before(asked.Add(-window-skew.Abs()-time.Second))
		})
		a.judge(assumption, !misplaced && closest(points) == rollup, "%s apart; the newest began %s ago; Datadog's clock is %s ahead",
			closest(points), asked.Sub(points[len(points)-1].Start).Round(time.Second), skew)
	}
}

func (a *account) checkBatches(api datadog.API) {
	const matched = "a query with no data has no series, and shifts no other's query_index"
	if reply := a.ask(api, window, absent, a.plain()); a.pointsFor(matched, reply, 1) != nil {
		a.judge(matched, len(reply.Answers[0].Series) == 0 && len(reply.Answers[1].Series) == 1, "")
	}

	reply := a.ask(api, window, a.plain(), "nonsense:"+a.gauge+"{*}.rollup(nonsense, 30)")
	a.judge("one invalid query has its batch rejected", reply.Fault.Kind == store.Rejected, "%s", outcomeOf(reply))

	full := make([]string, 35)
	for i := range full {
		full[i] = fmt.Sprintf("avg:%s{!tidemark_%d:x}.rollup(30)", a.gauge, i)
		padding := strings.Repeat("x", min(max(query.MaxSize/len(full)-query.Size(full[i]), 0), 150))
		full[i] = strings.Replace(full[i], ":x}", ":x"+padding+"}", 1)
	}
	reply = a.ask(api, window, full...)
	a.judge("the largest batch is taken", !reply.Fault.Failed(), "%s", outcomeOf(reply))
}

func (a *account) checkGroupsAndFilters(api datadog.API) {
	const grouped, filtered = "each group is a series with its one tag", "both forms of a filter are taken, and a negation keeps series that lack the tag"
	reply := a.ask(api, window, "avg:"+a.gauge+"{*} by {env}.rollup(30)", a.plain(),
		"avg:"+a.gauge+"{!tidemark:a}.rollup(30)", "avg:"+a.gauge+"{NOT tidemark:* AND tidemark_b NOT IN (a,b)}.rollup(30)")
	if a.pointsFor(grouped, reply, 0) == nil {
		return
	}
	groups := reply.Answers[0].Series
	a.judge(grouped, !slices.ContainsFunc(groups, func(series datadog.Series) bool {
		return len(series.Tags) != 1 || !strings.HasPrefix(series.Tags[0], "env:")
	}), "%d groups", len(groups))
	a.judge(filtered, len(reply.Answers[2].Series) == 1 && len(reply.Answers[3].Series) == 1, "")
}

func (a *account) checkFilling(api datadog.API) {
	const assumption = "default_zero fills buckets of the default 2 s, up to the end of the window"
	asked := a.clock.Now()
	if points := a.pointsFor(assumption, a.ask(api, window, "default_zero(sum:"+a.gauge+"{*}.fill(null))"), 0); points != nil {
		last := asked.Sub(points[len(points)-1].Start)
		a.judge(assumption, closest(points) == 2*time.Second && last < 5*time.Second, "%s apart, until %s before the end", closest(points), last.Round(time.Second))
	}
}

func (a *account) checkAgreement() {
	now := a.clock.Now()
	kinds := []string{"a rollup", "no rollup", "a formula", "a count"}
	request := datadog.Request{From: now.Add(-window), To: now, Queries: []string{
		a.plain(), "max:" + a.gauge + "{*}", "100 * default_zero(" + a.plain() + ") / clamp_min(" + a.plain() + ", 1)", a.counted(),
	}}
	first := a.send(request)
	request.API = datadog.V2
	second := a.send(request)
	for i, kind := range kinds {
		assumption := "v1 and v2 give the same settled values for " + kind
		if points := a.pointsFor(assumption, first, i); points != nil && a.answered(assumption, second) {
			var others []datadog.Point
			if series := second.Answers[i].Series; len(series) > 0 {
				others = series[0].Points
			}
			common, higher, lower := compare(points, others, now.Add(-query.Settling))
			a.judge(assumption, common > 0 && higher+lower == 0, "%d of %d buckets differ", higher+lower, common)
		}
	}
}

func (a *account) counted() string { return "sum:" + a.count + "{*}.as_count().rollup(sum, 30)" }

func (a *account) checkHistory() {
	const minutely, workloads = "v2 gives a day at one point a minute", "v2 takes a weighted sum of CPU by cluster and namespace, and its tags come by key"
	now := a.clock.Now()
	request := datadog.Request{API: datadog.V2, From: now.Add(-24 * time.Hour), To: now, Interval: time.Minute, Queries: []string{"avg:" + a.gauge + "{*}"}}
	if points := a.pointsFor(minutely, a.send(request), 0); points != nil {
		a.judge(minutely, closest(points) == time.Minute, "%d points, %s apart", len(points), closest(points))
	}
	const finer = "v2 keeps a rollup that is finer than the request's interval"
	request.From, request.Queries = now.Add(-10*time.Minute), []string{a.counted()}
	if points := a.pointsFor(finer, a.send(request), 0); points != nil {
		a.judge(finer, closest(points) == rollup, "%s apart", closest(points))
	}
	request.Queries = []string{"sum:kubernetes.cpu.usage.total{*} by {kube_namespace,kube_cluster_name}.fill(null).rollup(avg, 60).weighted()"}
	if reply := a.send(request); a.pointsFor(workloads, reply, 0) != nil {
		tags := reply.Answers[0].Series[0].Tags
		a.judge(workloads, len(tags) == 2 && slices.IsSorted(tags), "%d groups", len(reply.Answers[0].Series))
	}
	const named = "CPU has the tag pod_name, by which a cluster is found"
	request.Queries = []string{"max:kubernetes.cpu.usage.total{pod_name:*}.rollup(max, 300)"}
	if reply := a.send(request); a.answered(named, reply) {
		a.judge(named, len(reply.Answers[0].Series) > 0, "")
	}
}

func (a *account) checkSettling() {
	asked := a.clock.Now()
	before := a.ask(datadog.V1, window, a.plain(), a.counted())
	a.clock.Sleep(revisit)
	after := a.ask(datadog.V1, window, a.plain(), a.counted())

	const settles, rises = "a bucket no longer changes two minutes after its end", "a count's bucket only rises as it fills"
	if first := a.pointsFor(settles, before, 0); first != nil {
		common, higher, lower := compare(first, a.pointsFor(settles, after, 0), asked.Add(-query.Settling-rollup))
		a.judge(settles, higher+lower == 0, "%d of %d changed", higher+lower, common)
	}
	if first := a.pointsFor(rises, before, 1); first != nil {
		common, higher, lower := compare(first, a.pointsFor(rises, after, 1), asked)
		a.judge(rises, lower == 0, "of %d, %d rose and %d fell", common, higher, lower)
	}
}
