package history

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/quota"
	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

func queryOf(metric string, caller Caller) Request {
	return Request{Caller: caller, Queries: []string{"avg:" + metric + "{*}"}}
}

// flood keeps some calls going, and comes back at once after a refusal.
func (r *rig) flood(calls int, metric string, caller Caller) (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	for range calls {
		running.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(time.Second) {
				_, _ = r.Fetch(ctx, last(31*day, queryOf(metric, caller))) // only its requests matter
			}
		})
	}
	return func() { cancel(); running.Wait() }
}

// took is in simulated time.
func (r *rig) took(request Request) time.Duration {
	start := time.Now()
	r.fetchAll(request)
	return time.Since(start)
}

func TestPagesGoInParallelWithinTheShare(t *testing.T) {
	simulate(t, "", func(r *rig) {
		if took := r.took(last(14*day, queryOf("load", Caller{}))); took > 14*latency/2 {
			t.Errorf("14 pages took %s", took)
		}
		stop := r.flood(4, "load", Caller{})
		time.Sleep(time.Minute)
		stop()
		byPeriod := map[int64]int{}
		for _, request := range r.fake.Requests() {
			byPeriod[request.Time.Unix()/10]++
		}
		for _, count := range byPeriod {
			if count > 300/4 || len(r.fake.Requests()) < 6*60 {
				t.Fatalf("the periods had %v requests, want nearly a quarter of 300", byPeriod)
			}
		}
	})
}

func TestAFloodLeavesAnotherAccountItsTurns(t *testing.T) {
	for name, c := range map[string]struct {
		caller Caller
		hangs  bool
		within time.Duration
	}{
		"an account": {Caller{Account: "noisy"}, false, 6 * time.Second},
		"background": {Caller{Background: true}, false, 3500 * time.Millisecond},
		"that hangs": {Caller{Account: "noisy"}, true, 5 * time.Second},
	} {
		simulate(t, "", func(r *rig) {
			if c.hangs {
				r.fake.FailFor("flood", fakedatadog.Hang())
			}
			r.fetchAll(last(day, queryOf("load", Caller{})))
			defer r.flood(12, "flood", c.caller)()
			time.Sleep(20 * time.Second)
			if took := r.took(last(14*day, queryOf("load", Caller{Account: "shop"}))); took > c.within {
				t.Errorf("beside a flood (%s), 14 pages took %s, want %s at most", name, took, c.within)
			}
		})
	}
}

func TestUnderATightCapAFloodLeavesAnotherAccountAWayIn(t *testing.T) {
	simulate(t, "", func(r *rig) {
		r.queue.budget = quota.NewBudget(quota.Config{Share: 0.25, HourlyCap: 100})
		defer r.flood(4, "flood", Caller{Account: "noisy", Patience: 12 * time.Second})()
		time.Sleep(10 * time.Minute)
		r.fetchAll(last(2*day, queryOf("load", Caller{Account: "shop", Patience: time.Second})))
	})
}

func TestShortQuotaEndsTheSeriesEarlyAndWastesNoPage(t *testing.T) {
	simulate(t, "", func(r *rig) {
		r.queue.budget = quota.NewBudget(quota.Config{Share: 0.25, HourlyCap: 100})
		r.fake.Set("load", 7)
		request := last(31*day, queryOf("load", Caller{Patience: time.Second}))
		result, err := r.Fetch(r.t.Context(), request)
		short, _ := errors.AsType[*NoQuotaError](err)
		if short == nil || !result.Queries[0].Time(len(result.Queries[0].Values)).Equal(result.Until) {
			t.Fatalf("got as far as %s: %v", result.Until, err)
		}
		r.wantMinutes(result.Queries[0], constant(7))
		r.wantRequests(int(result.Until.Sub(request.From) / day))

		time.Sleep(short.Wait)
		request.From = result.Until
		if result, _ = r.Fetch(r.t.Context(), request); !result.Until.After(request.From) {
			t.Errorf("after the wait of %s, it got no further", short.Wait)
		}
	})
}

func TestA429IsWaitedOut(t *testing.T) {
	simulate(t, "", func(r *rig) {
		r.fake.Set("load", 7)
		time.AfterFunc(2*time.Second, r.fake.Fail(fakedatadog.Fault{Status: http.StatusTooManyRequests}))
		r.wantMinutes(r.fetchAll(last(2*day, queryOf("load", Caller{Patience: 12 * time.Second}))).Queries[0], constant(7))
		r.wantRequests(1 + 2)
	})
}

func TestNewNamesWhatIsWrong(t *testing.T) {
	for want, config := range map[string]Config{
		"application key is empty": {APIKey: "a"},
		"API key is empty":         {AppKey: "b"},
		"not a Datadog site":       {APIKey: "a", AppKey: "b", Site: "datadog.eu"},
		"not a base URL":           {APIKey: "a", AppKey: "b", URL: "http://user:secret@127.0.0.1"},
	} {
		if _, err := New(config); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(fmt.Sprint(err), "secret") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
