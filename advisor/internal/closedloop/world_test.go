package closedloop

import (
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/provider"
	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

// startOffset keeps Tidemark's timers off the whole seconds at which the world
// moves, so that a run does not depend on which goroutine goes first.
const startOffset = 370 * time.Millisecond

// world is one run of a scenario. It starts at midnight, so on every bucket's boundary.
type world struct {
	scenario
	t     *testing.T
	start time.Time
	now   time.Duration

	cluster    *cluster
	deployment *deployment
	datadog    *fakedatadog.Server
	events     *record.FakeRecorder
	// tidemark starts with the first second, and controller is nil under a WPA.
	tidemark   *tidemark
	controller *hpaController
	endOutage  func()

	timeline []moment
}

// simulate runs a scenario to its end as a parallel subtest, and has it judged.
func simulate(t *testing.T, title string, s scenario, judge func(*world)) {
	direct(t, title, s, func(w *world) {
		w.runUntil(s.Length)
		judge(w)
	})
}

// direct is simulate for a script that moves the clock itself.
func direct(t *testing.T, title string, s scenario, script func(*world)) {
	t.Run(title, func(t *testing.T) {
		t.Parallel()
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(t, s)
			defer func() {
				if w.tidemark != nil {
					w.tidemark.stop()
				}
				if t.Failed() || *printTimelines {
					t.Log(w.describe())
				}
			}()
			script(w)
		})
	})
}

func newWorld(t *testing.T, s scenario) *world {
	w := &world{
		scenario: s, t: t, start: time.Now(), cluster: newCluster(t),
		datadog: fakedatadog.New(clock.RealClock{}), events: record.NewFakeRecorder(1000),
	}
	w.deployment = newDeployment(w.cluster, s, w.start)
	w.cluster.createAutoscaler(s)
	if s.Scaler.Kind != wpa {
		w.controller = w.newHPAController()
	}
	w.report()
	w.datadog.SetSkew(s.Datadog.Skew)
	w.datadog.SetRateLimit(s.Datadog.HourlyLimit, time.Hour)
	if s.Datadog.HourlyLimit > 0 {
		w.datadog.Fail(fakedatadog.Fault{Status: http.StatusForbidden, OnlyV2: true})
	}
	w.datadog.Stall(w.start.Add(s.Datadog.Stall.From), w.start.Add(s.Datadog.Stall.Until))
	return w
}

func (w *world) runUntil(end time.Duration) {
	for w.now < end {
		if w.now == 0 || w.now == w.Restart {
			if w.tidemark != nil {
				w.tidemark.stop()
			}
			time.Sleep(startOffset)
			w.tidemark = w.startTidemark()
		}
		// A request for a metric may have waited, in which case the world catches up.
		w.now += second
		time.Sleep(time.Until(w.start.Add(w.now)))
		synctest.Wait()
		w.tick()
	}
}

func (w *world) tick() {
	w.noteEvents()
	switch down := w.Datadog.Outage.holds(w.now); {
	case down && w.endOutage == nil:
		w.endOutage = w.datadog.Fail(fakedatadog.Outage())
	case !down && w.endOutage != nil:
		w.endOutage()
	}
	known := len(w.deployment.everyPod)
	if w.deployment.advance(w.now); len(w.deployment.everyPod) > known {
		w.report()
	}
	synctest.Wait()
	if w.now%syncPeriod != 5*second {
		return
	}

	seen := moment{at: w.now}
	if w.controller != nil {
		w.controller.sync(&seen)
	} else {
		w.observeWPA(&seen)
	}
	seen.replicas, _, seen.ready = w.deployment.counts()
	w.timeline = append(w.timeline, seen)
}

func (w *world) observeWPA(seen *moment) {
	reading := w.tidemark.provider.Read(provider.Metric{Namespace: namespace, Name: reference})
	if seen.sample = reading.Sample; reading.Failure != nil {
		seen.failure = reading.Failure.Message
	}
	steps := w.recommendation().Steps
	seen.reason, seen.message = steps[len(steps)-1].Reason, steps[len(steps)-1].Message
}

// recommendation is what `kubectl wpa explain` would show.
func (w *world) recommendation() recommendationv1alpha1.Recommendation {
	return w.tidemark.advisor.Recommendations(namespace, labels.Everything())[0]
}

func (w *world) noteEvents() {
	for len(w.events.Events) > 0 {
		w.timeline = append(w.timeline, moment{at: w.now - second, event: <-w.events.Events})
	}
}

// refreshes returns when Datadog was asked for the workload's metric.
func (w *world) refreshes() (times []time.Duration) {
	for _, request := range w.datadog.Requests() {
		if slices.Contains(request.Queries, w.Metric.query()) {
			times = append(times, request.Time.Sub(w.start).Truncate(second))
		}
	}
	return times
}
