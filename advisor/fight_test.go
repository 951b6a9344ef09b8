package advisor

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
)

// contest is a WPA with default windows under a steady load, and a writer that sets its target back to 2.
type contest struct {
	*rig
	load     float64
	start    time.Time
	replicas int32
	// scales are the times of Tidemark's scales, and turns those at which FailedScale came and went.
	scales, turns []time.Duration
}

const contestTick = 5 * time.Second

func newContest(t *testing.T, load float64) *contest {
	r := newRig(t, "", storedAtTwo)
	return &contest{rig: r, load: load, start: r.clock.Now(), replicas: 2}
}

// run has the other writer act at each multiple of period, or never for 0.
func (c *contest) run(duration, period time.Duration) {
	for range duration / contestTick {
		elapsed := c.clock.Since(c.start)
		if period > 0 && elapsed%period == 0 && c.replicas != 2 {
			c.replicas = 2
			c.watchSees(2, "reverter")
		}
		if c.renderAll(c.load) != "" {
			c.scales, c.replicas = append(c.scales, elapsed), c.WPAs.Latest(c.wpa()).Decision.Recommended
			c.watchSees(c.replicas, statusqueue.FieldManager)
		}
		var status wpav1alpha1.Status
		if err := json.Unmarshal(c.patched, &status); err != nil {
			c.t.Fatal(err)
		}
		inStatus := slices.ContainsFunc(status.Conditions, func(condition wpav1alpha1.Condition) bool {
			return condition.Reason == "FailedScale" && strings.Contains(condition.Message, "undid")
		})
		advice, _ := c.Recommendation(web.Namespace, web.Name)
		if inSteps := slices.ContainsFunc(advice.Steps, func(step recommendationv1alpha1.Step) bool { return step.Reason == "FailedScale" }); inSteps != inStatus {
			c.t.Fatalf("after %s, FailedScale is in the status is %t, and in the steps %t", elapsed, inStatus, inSteps)
		}
		if inStatus != (len(c.turns)%2 == 1) {
			c.turns = append(c.turns, elapsed)
		}
		c.clock.Step(contestTick)
	}
}

func (c *contest) warnings() (count int) {
	for events := c.events.Events; len(events) > 0; {
		if strings.HasPrefix(<-events, "Warning FailedScale") {
			count++
		}
	}
	return count
}

func TestAFightShowsForAsLongAsItLasts(t *testing.T) {
	const length = 30 * time.Minute
	for name, test := range map[string]struct {
		load                      float64
		period, window, from, end time.Duration
	}{
		"an operator undoes scales up":   {400, contestTick, time.Minute, 65 * time.Second, 32*time.Minute + 10*time.Second},
		"an operator undoes scales down": {60, contestTick, 5 * time.Minute, 305 * time.Second, 32*time.Minute + 10*time.Second},
		"a tool syncs every 3 minutes":   {400, 3 * time.Minute, 3 * time.Minute, 6 * time.Minute, 35 * time.Minute},
		"the same, against scales down":  {60, 3 * time.Minute, 5 * time.Minute, 6 * time.Minute, 38 * time.Minute},
		"a tool syncs every 10 minutes":  {400, 10 * time.Minute, 10 * time.Minute, 20 * time.Minute, 42 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			c := newContest(t, test.load)
			c.run(length, test.period)
			c.run(length/2, 0)
			if want := []time.Duration{test.from, test.end}; !slices.Equal(c.turns, want) || c.warnings() != 1 {
				t.Errorf("FailedScale came and went at %v, want %v and one event", c.turns, want)
			}
			for i, at := range c.scales {
				if at != time.Duration(i)*test.window {
					t.Fatalf("scaled at %v, want every %s", c.scales, test.window)
				}
			}
		})
	}
}

func TestAPersonsScalesAreNoFight(t *testing.T) {
	c := newContest(t, 400)
	c.run(time.Minute, 30*time.Second)
	c.run(45*time.Minute, 20*time.Minute)
	if len(c.scales) != 4 || len(c.turns) > 0 {
		t.Errorf("scaled at %v, and FailedScale came and went at %v; want four scales and no fight", c.scales, c.turns)
	}
}

func TestAFightEndsByTheClockAlone(t *testing.T) {
	c := newContest(t, 400)
	c.run(90*time.Second, contestTick)
	c.run(90*time.Second, 0)
	if recheck, err := c.WPAs.Reconcile(t.Context(), web); err != nil || recheck.Sub(c.start) != 250*time.Second {
		t.Errorf("the next decision is after %s (%v), want 4m10s", recheck.Sub(c.start), err)
	}
}
