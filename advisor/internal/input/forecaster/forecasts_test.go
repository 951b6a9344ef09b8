package forecaster

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	kuberuntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/sharedstate"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

func TestLiveOutlooksAreThoseOfAModelFedDirectly(t *testing.T) {
	// With the longer delays, live values arrive during seeding, and outrun the backlog.
	for _, delay := range []time.Duration{0, 20 * time.Minute, 3 * time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			first, web := time.Now().Add(-forecast.Seed), subjectOf("web")
			time.Sleep(10 * time.Minute)
			source := &datadog{delay: delay}
			r := start(t, source, nil)
			if delay > time.Hour {
				time.AfterFunc(23*time.Hour, func() { source.mu.Lock(); defer source.mu.Unlock(); source.delay = 0 })
			}
			for live(time.Minute, web, r); r.State(web).Seeding != ""; {
				live(time.Minute, web, r)
			}
			if _, told := r.notified.Load(web.Autoscaler); !told {
				t.Error("seeding caused no decision")
			}
			for range 5 {
				if got, want := *r.State(web).Outlook, directly(first, lastMinute()); got != want {
					t.Fatalf("with a delay of %s, got %+v, want %+v", delay, got, want)
				}
				live(time.Minute, web, r)
			}
		})
	}
}

func TestWPAsThatArriveTogetherShareRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Hour)
		source := &datadog{}
		r := start(t, source, nil)
		for i := range 4 {
			r.read(subjectOf(fmt.Sprint("web", i)))
			time.Sleep(300 * time.Millisecond)
		}
		r.Follow(subjectOf("broken"), Origin{Metric: provider.Metric{Name: "broken"}}, nil)
		time.Sleep(time.Hour)
		if days := int(forecast.Seed/piece) + 1; source.count() != days || len(source.requests[0].Metrics) != 4 || !source.requests[0].Background {
			t.Errorf("got %d requests, the first being %+v; want %d, each for the 4 that have a value", source.count(), source.requests[0], days)
		}
	})
}

func TestBatchesAreBoundedAndShrinkAfterFailures(t *testing.T) {
	r := &replica{Forecasts: New(nil, nil, clock.RealClock{}, nil)}
	for i := range 200 {
		r.read(subjectOf(fmt.Sprint("web", i)))
	}
	for failures, want := range []int{140, 35, 8, 2, 2} {
		for _, e := range r.entries {
			e.seeding.failures = failures
		}
		if batch, _ := r.nextBatch(); len(batch) != want {
			t.Errorf("after %d failures a batch has %d, want %d", failures, len(batch), want)
		}
	}
}

func TestNoNamespaceWaitsBehindAllOfAnother(t *testing.T) {
	r := &replica{Forecasts: New(nil, nil, clock.RealClock{}, nil)}
	for i := range 2 * largestBatch {
		r.read(subjectOf(fmt.Sprint("api", i)))
	}
	latecomer := subjectOf("web")
	latecomer.Autoscaler.Namespace = "blog"
	r.read(latecomer)
	if batch, _ := r.nextBatch(); len(batch) != largestBatch || batch[1].entry.subject != latecomer && batch[0].entry.subject != latecomer {
		t.Errorf("a batch of %d begins with %v and %v, want a full one with blog/web at its head", len(batch), batch[0].entry.subject.Autoscaler, batch[1].entry.subject.Autoscaler)
	}
}

func TestHalfLearnedModelDoesNotOverruleAMissedBudget(t *testing.T) {
	e := &entry{subject: subjectOf("web"), learner: learner{goal: goal}}
	e.updateBasis()
	for at := noon.Add(-30 * time.Hour); at.Before(noon); at = at.Add(time.Minute) {
		e.observe(Sample{Value: meanAt(at), Start: at, Width: time.Minute}, at.Add(time.Minute))
	}
	for learned, want := range map[time.Duration]forecast.State{forecast.Seed: forecast.MissingBudget, 29 * time.Hour: forecast.Ready} {
		e.inherit(State{Outlook: &forecast.Outlook{State: forecast.MissingBudget, Through: e.through, Lag: time.Minute, Learned: learned}})
		if got := e.currentState().Outlook.State; got != want {
			t.Errorf("after a leader that had learned %s, got %s, want %s", learned, got, want)
		}
	}
}

func TestFailedSeedingIsShownAndRetriedWithBackoff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, heavy, light := &datadog{failing: map[string]bool{"heavy": true}}, subjectOf("heavy"), subjectOf("light")
		r := start(t, source, nil)
		r.read(heavy, light)
		live(time.Minute, heavy, r)
		before := source.count()
		live(2*time.Hour, heavy, r)
		if state := r.State(heavy); !strings.HasSuffix(state.Seeding, "it is too heavy") || state.Outlook.Learned < 2*time.Hour || source.count()-before != 6 {
			t.Errorf("got %q and %+v after %d retries; want the cause, what was seen live, and 6", state.Seeding, state.Outlook, source.count()-before)
		}
		if got := r.State(light).Outlook.Learned; got < forecast.Seed-time.Hour {
			t.Errorf("its neighbour learned only %s", got)
		}

		source.mu.Lock()
		source.failing = nil
		source.mu.Unlock()
		live(longestBackoff, heavy, r)
		if state := r.State(heavy); state.Seeding != "" || state.Outlook.Learned < forecast.Seed {
			t.Errorf("once history works, got %q and %+v", state.Seeding, state.Outlook)
		}
	})
}

func TestAnotherSubjectStartsAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, web := &datadog{delay: time.Second}, subjectOf("web")
		r := start(t, source, nil)
		live(time.Minute, web, r)
		changed := web
		changed.Goal.Capacity = 50
		if r.State(web).Seeding != "" || r.State(changed).Outlook != nil {
			t.Fatalf("got %+v, and %+v for a goal that is not followed", r.State(web), r.State(changed))
		}
		if r.read(changed); r.State(web).Outlook != nil || r.State(changed).Outlook.Learned > time.Minute {
			t.Errorf("the model outlived its goal: %+v", r.State(changed).Outlook)
		}

		time.Sleep(gathering + 1500*time.Millisecond)
		r.Leave(web.Autoscaler)
		before := source.count()
		if time.Sleep(time.Hour); source.count() != before || len(r.entries) > 0 {
			t.Error("a WPA was still seeded after it had gone")
		}
	})
}

func TestDelegatedMetricLearnsFromLiveValuesAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, queue, first := &datadog{}, subjectOf("queue"), time.Now()
		queue.LiveOnly = true
		r := start(t, source, nil)
		time.Sleep(bucket)
		live(time.Hour, queue, r)
		if got, want := *r.State(queue).Outlook, directly(first, lastMinute()); got != want || source.count() > 0 {
			t.Errorf("got %+v after %d requests, want %+v after none", got, source.count(), want)
		}
	})
}

func TestFollowersAnswerAlikeAndTakeOverWarm(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster, version := fake.NewClientset(), 0
		cluster.PrependReactor("*", "configmaps", func(action clienttesting.Action) (bool, kuberuntime.Object, error) {
			if write, ok := action.(clienttesting.CreateAction); ok { // updates too
				version++
				write.GetObject().(*corev1.ConfigMap).ResourceVersion = fmt.Sprint(version)
			}
			return false, nil, nil
		})
		join := func(source Source, leading bool) *replica {
			board := sharedstate.New(cluster, "tidemark", clock.RealClock{})
			r := start(t, source, board)
			board.SetLeading(leading)
			go board.Run(t.Context())
			return r
		}
		web, slow := subjectOf("web"), &datadog{delay: 2 * time.Minute}
		leader, follower := join(&datadog{}, true), join(slow, false)
		live(150*time.Second, web, leader, follower)
		published := *leader.State(web).Outlook
		if got := follower.State(web); got.Outlook == nil || *got.Outlook != published || published.State == forecast.Learning || slow.count() > 0 {
			t.Fatalf("the follower has %+v after %d requests, want %+v after none", got.Outlook, slow.count(), published)
		}

		leader.board.SetLeading(false)
		follower.board.SetLeading(true)
		live(12*time.Minute, web, leader, follower)
		if got := follower.State(web); got.Outlook.State != published.State || got.Outlook.Learned != published.Learned || !got.Outlook.Through.Equal(lastMinute()) || !got.Loading {
			t.Errorf("while it seeds, the new leader has %+v, want %+v carried on to now", got.Outlook, published)
		}
		live(6*time.Minute, web, leader, follower)
		if got := follower.State(web); got.Seeding != "" || !got.Outlook.Through.Equal(lastMinute()) || !leader.State(web).equal(got) {
			t.Errorf("once seeded, the new leader has %+v and the old %+v", got.Outlook, leader.State(web).Outlook)
		}
	})
}

// BenchmarkLiveMinute is one WPA's minute: two buckets, each read twice.
func BenchmarkLiveMinute(b *testing.B) {
	const wpas = 1000
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	f, at := New(nil, nil, clock.RealClock{}, nil), time.Now().Add(-100*365*piece).Truncate(time.Minute)
	pass := func(subject Subject, minute time.Time) {
		for _, start := range []time.Time{minute, minute, minute.Add(bucket), minute.Add(bucket)} {
			f.Follow(subject, Origin{}, &Sample{Value: demandAt(start), Start: start, Width: bucket})
		}
	}
	before := heap()
	for i := range wpas {
		for minute := range backlogMinutes + 10 {
			pass(subjectOf(fmt.Sprint("web", i)), at.Add(time.Duration(minute)*time.Minute))
		}
	}
	each, web := (heap()-before)/wpas, subjectOf("web")
	for b.Loop() {
		at = at.Add(time.Minute)
		pass(web, at)
	}
	b.ReportMetric(each/1024, "KiB/WPA")
}

// The fixture is what the first release published for this subject.
func TestForecastOfTheFirstReleaseIsCarriedOn(t *testing.T) {
	text, err := os.ReadFile("testdata/state-v1.json")
	var stored corev1.ConfigMap
	if err = cmp.Or(err, json.Unmarshal(text, &stored)); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(4 * time.Minute)
		board, web := sharedstate.New(fake.NewClientset(&stored), "tidemark", clock.RealClock{}), subjectOf("web")
		r := start(t, &datadog{failing: map[string]bool{"web": true}}, board)
		board.SetLeading(true)
		go board.Run(t.Context())
		for !board.HasSynced() {
			time.Sleep(time.Second)
		}
		r.Follow(web, Origin{}, nil)
		opened := *r.State(web).Outlook
		if opened.State != forecast.Ready || opened.Replicas != 22 || opened.Learned < forecast.Seed {
			t.Fatalf("got %+v, want the stored 22 replicas", opened)
		}
		// Demand rises by about a third meanwhile, and history never loads.
		live(3*time.Hour, web, r)
		if got := r.State(web).Outlook; got.State != forecast.Ready || !got.Through.Equal(lastMinute()) || got.Replicas < opened.Replicas+6 || got.Replicas > opened.Replicas+9 {
			t.Errorf("three hours later it is %+v, want 6 to 9 replicas more than %+v", got, opened)
		}
	})
}

func TestSharedKeyIsThatOfVersionOne(t *testing.T) {
	const stored = `{"WPA":{"Namespace":"shop","Name":"web"},"Goal":{"Capacity":200,"Budget":0.01,"Startup":60000000000,"DistrustZero":true},"Query":"load","Delegated":true}`
	subject := Subject{
		Autoscaler: autoscaler.Ref{Kind: autoscaler.KindWPA, Namespace: "shop", Name: "web"},
		Goal:       forecast.Goal{Capacity: 200, Budget: 0.01, Startup: time.Minute, DistrustZero: true}, Query: "load", LiveOnly: true,
	}
	if got, want := subject.SharedKey(), sharedstate.KeyOf("forecast/1", json.RawMessage(stored)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
