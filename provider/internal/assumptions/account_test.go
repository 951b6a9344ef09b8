package assumptions

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
)

// account asks Datadog through the client that Tidemark uses, and prints a line for
// each assumption. A line holds only our own words and figures: never Datadog's
// words, which may quote a tag.
type account struct {
	ctx          context.Context
	client       *datadog.Client
	clock        clock.Clock
	out          io.Writer
	gauge, count string

	requests, differences int
}

// ask looks back over a window that ends now.
func (a *account) ask(api datadog.API, window time.Duration, queries ...string) datadog.Reply {
	now := a.clock.Now()
	return a.send(datadog.Request{API: api, From: now.Add(-window), To: now, Queries: queries})
}

func (a *account) send(request datadog.Request) datadog.Reply {
	a.requests++
	return a.client.Query(a.ctx, request)
}

func (a *account) print(verdict, assumption, detail string) {
	fmt.Fprintln(a.out, strings.TrimSuffix(fmt.Sprintf("%-9s %s: %s", verdict, assumption, detail), ": "))
}

func (a *account) judge(assumption string, holds bool, format string, figures ...any) bool {
	verdict := "holds"
	if !holds {
		verdict, a.differences = "DIFFERS", a.differences+1
	}
	a.print(verdict, assumption, fmt.Sprintf(format, figures...))
	return holds
}

// answered reports a request that failed as a difference, and prints nothing otherwise.
func (a *account) answered(assumption string, reply datadog.Reply) bool {
	return !reply.Fault.Failed() || a.judge(assumption, false, "%s", outcomeOf(reply))
}

// pointsFor returns a query's one series, or says that there is too little data to judge by.
func (a *account) pointsFor(assumption string, reply datadog.Reply, query int) []datadog.Point {
	if !a.answered(assumption, reply) {
		return nil
	}
	if series := reply.Answers[query].Series; len(series) > 0 && len(series[0].Points) >= 3 {
		return series[0].Points
	}
	a.print("not shown", assumption, "the metric has too little data")
	return nil
}

func outcomeOf(reply datadog.Reply) string {
	return fmt.Sprintf("HTTP %d, %s", reply.StatusCode, cmp.Or(string(reply.Fault.Kind), "a result"))
}

// closest is the least time between two points.
func closest(points []datadog.Point) time.Duration {
	least := time.Duration(math.MaxInt64)
	for i := 1; i < len(points); i++ {
		least = min(least, points[i].Start.Sub(points[i-1].Start))
	}
	return least
}

// compare counts the buckets from before a moment that both series have, and of
// those the ones that are over 2% higher, or lower, in the second.
func compare(first, second []datadog.Point, before time.Time) (common, higher, lower int) {
	for _, point := range first {
		index := slices.IndexFunc(second, func(other datadog.Point) bool { return other.Start.Equal(point.Start) })
		if index < 0 || !point.Start.Before(before) {
			continue
		}
		common++
		if change := second[index].Value - point.Value; change > 0.02*math.Abs(point.Value) {
			higher++
		} else if -change > 0.02*math.Abs(point.Value) {
			lower++
		}
	}
	return common, higher, lower
}
