package fakedatadog_test

import (
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

func at(second int) time.Time { return hour.Add(time.Duration(second) * time.Second) }

// until is a value that is reported before a second, and never again.
func until(second int, value float64) func(time.Time) float64 {
	return func(now time.Time) float64 {
		if now.Before(at(second)) {
			return value
		}
		return math.NaN()
	}
}

func (f fixture) expect(t *testing.T, second int, query, want string) {
	t.Helper()
	f.clock.SetTime(at(second))
	if got := strings.Join(summarise(t, f.query(t.Context(), query)), "; "); got != want {
		t.Errorf("%s at second %d: got %q, want %q", query, second, got, want)
	}
}

func TestCountsFillAsEachHostFlushes(t *testing.T) {
	f := newFixture()
	three := fakedatadog.Constant(3)
	f.SetSeries("hits", fakedatadog.Agent(fakedatadog.Count, 0, 0, three), fakedatadog.Agent(fakedatadog.Count, 10*time.Second, 0, three))
	f.expect(t, 9, "sum:hits{*}.as_count()", "")
	f.expect(t, 10, "sum:hits{*}.as_count()", "0 [] 0=30")
	f.expect(t, 30, "sum:hits{*}.as_count()", "0 [] 0=60 10=60 20=30")
	f.expect(t, 30, "sum:hits{*}.as_rate()", "0 [] 0=6 10=6 20=3")
	// One host has begun the second bucket, and the other has yet to.
	f.expect(t, 40, "sum:hits{*}.as_rate().rollup(30)", "0 [] 0=6 30=1")
	f.expect(t, 40, "sum:hits{*}.as_count().rollup(sum, 30)", "0 [] 0=180 30=30")
	f.expect(t, 40, "sum:hits{*}.as_count().rollup(sum, 60)", "0 [] 0=210")
}

func TestLatenessStartsAndEnds(t *testing.T) {
	f := newFixture()
	prompt := fakedatadog.Agent(fakedatadog.Count, 0, 0, fakedatadog.Constant(1))
	late := prompt
	late.Delays = []fakedatadog.Delay{{From: at(40), Until: at(130), By: time.Minute}}
	f.SetSeries("hits", prompt, late)
	f.Stall(at(140), at(200))
	const query = "sum:hits{*}.as_rate().rollup(30)"
	f.expect(t, 90, query, "0 [] 0=2 30=1 60=1")
	f.expect(t, 120, query, "0 [] 0=2 30=2 60=1 90=1")
	f.expect(t, 130, query, "0 [] 0=2 30=2 60=2 90=2")
	f.clock.SetTime(at(139))
	f.expect(t, 199, query, summarise(t, f.query(t.Context(), query))[0])
	f.expect(t, 210, query, "0 [] 0=2 30=2 60=2 90=2 120=2 150=2 180=2")
}

func TestZerosRunToTheEndOfTheWindow(t *testing.T) {
	f := newFixture()
	f.SetSeries("hits", fakedatadog.Agent(fakedatadog.Count, 0, time.Minute, fakedatadog.Constant(5)))
	f.SetSeries("idle", fakedatadog.Agent(fakedatadog.Count, 0, 0, until(0, 5)))
	f.expect(t, 90, "default_zero(sum:hits{*}.as_rate().rollup(30))", "0 [] 0=5 30=0 60=0 90=0")
	f.expect(t, 90, "sum:hits{*}.as_rate().rollup(30).fill(zero)", "0 [] 0=5 30=0 60=0 90=0")
	f.expect(t, 40, "default_zero(sum:idle{*}.as_rate().rollup(30))", "0 [] 0=0 30=0")
	f.expect(t, 40, "default_zero(sum:idle{*} by {host}.rollup(30))", "")
	f.expect(t, 40, "default_zero(sum:mistyped{*})", "")
}

func TestGaugesAreCarriedForward(t *testing.T) {
	f := newFixture()
	steady := fakedatadog.Agent(fakedatadog.Gauge, 0, 0, fakedatadog.Constant(1))
	stopped := fakedatadog.Agent(fakedatadog.Gauge, 0, 0, until(100, 8))
	late := fakedatadog.Agent(fakedatadog.Gauge, 0, 4*time.Minute, fakedatadog.Constant(4))
	f.SetSeries("stopped", stopped)
	f.SetSeries("late", late)
	f.SetSeries("all", steady, stopped, late)
	f.expect(t, 600, "sum:stopped{*}.rollup(120)", "0 [] 0=8 120=8 240=8 360=8")
	f.expect(t, 600, "sum:stopped{*}.rollup(120).fill(null)", "0 [] 0=8")
	f.expect(t, 600, "sum:late{*}.as_count().rollup(120)", "0 [] 0=4 120=4 240=4")
	f.expect(t, 600, "sum:all{*}.rollup(120)", "0 [] 0=13 120=13 240=13 360=13 480=5")
	f.expect(t, 600, "sum:all{*}.rollup(120).fill(null)", "0 [] 0=13 120=5 240=5 360=1 480=1")
}

func TestReplyHasNoLeadingPartialBucket(t *testing.T) {
	f := newFixture()
	f.Set("flat", 1)
	// The hour starts 120 s into a bucket of 660 s.
	f.expect(t, 1300, "avg:flat{*}.rollup(660)", "0 [] 540=1 1200=1")
}

func TestSkewShowsInTimestampsAndDate(t *testing.T) {
	f := newFixture()
	f.SetSeries("ramp", fakedatadog.Series{Value: func(now time.Time) float64 { return now.Sub(hour).Seconds() }})
	f.SetSkew(time.Minute)
	f.expect(t, 60, "avg:ramp{*}.rollup(30)", "0 [] 0=-60 30=-30 60=0")
	if date, err := http.ParseTime(f.query(t.Context(), "avg:ramp{*}").Header().Get("Date")); err != nil || !date.Equal(at(120)) {
		t.Errorf("the Date is %v (%v), want %v", date, err, at(120))
	}
	f.SetSkew(-time.Minute)
	f.expect(t, 100, "avg:ramp{*}.rollup(30)", "0 [] 0=60 30=90")
}
