package explain

import (
	"fmt"
	"strings"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
)

// notApplied begins the words for a dry run, and for whatever else makes decisions mere advice.
const notApplied = "not applied: "

// move is scaling up or scaling down, with the words that describe it.
type move struct {
	v1alpha1.Direction
	// sign is +1 for up and -1 for down.
	sign        int32
	bound       int32
	boundName   string
	limitPhrase string
}

func (s *screen) writeConstraints() {
	c := s.Constraints
	if c == nil {
		return
	}
	s.page.section("Next")
	last := "The last scale"
	if reason := s.whyOnlyAdvice(); reason != "" {
		s.page.line("", "This is only advice: "+reason+".")
		last = "The last real or advised scale"
	}
	s.page.line("Up    ", s.describeMove(move{c.ScaleUp, +1, c.MaxReplicas, "maximum", "to no more than"}))
	s.page.line("Down  ", s.describeMove(move{c.ScaleDown, -1, c.MinReplicas, "minimum", "to no fewer than"}))

	bounds := fmt.Sprintf("Bounds are %d to %d", c.MinReplicas, c.MaxReplicas)
	if len(c.Schedules) > 0 {
		bounds += ", under the schedule " + strings.Join(c.Schedules, " and ")
	}
	if at := c.LastScaleTime; at != nil {
		bounds += fmt.Sprintf(". %s was %s ago (%s)", last, span(s.now.Sub(at.Time)), s.clock(at.Time))
	}
	s.page.line("", bounds+".")
}

func (s *screen) writeNextSchedule() {
	if next := s.NextSchedule; next != nil {
		s.page.section("Schedule")
		s.page.line("", fmt.Sprintf("%s starts in %s and lasts %s. Bounds are then %d to %d.",
			next.Name, s.until(next.From.Time), span(next.Until.Sub(next.From.Time)), next.MinReplicas, next.MaxReplicas))
	}
}

func (s *screen) whyOnlyAdvice() string {
	if c := s.Constraints; c != nil {
		for _, heldBy := range []string{c.ScaleUp.HeldBy, c.ScaleDown.HeldBy} {
			if reason, found := strings.CutPrefix(heldBy, notApplied); found {
				return reason
			}
		}
	}
	return ""
}

func isHeld(d v1alpha1.Direction) bool {
	return d.HeldBy != "" && !strings.HasPrefix(d.HeldBy, notApplied)
}

func (s *screen) describeMove(m move) string {
	counts := s.Replicas
	beyond := func(replicas int32) bool { return m.sign*(replicas-counts.Current) > 0 }
	switch {
	case isHeld(m.Direction):
		return "held: " + m.HeldBy
	case beyond(counts.Recommended) && s.scalingFails():
		return fmt.Sprintf("to %d, once scaling no longer fails", counts.Recommended)
	case beyond(counts.Recommended) && s.hasStep(v1alpha1.ReasonMayBeHeld) && m.DelaySeconds > 0:
		return fmt.Sprintf("to %d, once the metrics have wanted that for %s", counts.Recommended, span(m.delay()))
	case beyond(counts.Recommended) && s.hasStep(v1alpha1.ReasonMayBeHeld):
		return fmt.Sprintf("to %d, once its policies allow", counts.Recommended)
	case beyond(counts.Recommended):
		return fmt.Sprintf("to %d, now", counts.Recommended)
	case counts.Current == 0 && m.sign < 0:
		return "no further: it is at zero"
	case counts.Current == 0 && !s.isHPA():
		return fmt.Sprintf("to %d, as soon as a metric rises above 0 or fails", m.Limit)
	case m.Limit == 0 && !s.isHPA():
		return s.describeZero(m)
	case !beyond(m.bound):
		return fmt.Sprintf("no further: the %s is %d", m.boundName, m.bound)
	}

	ask, haveWanted := "the metrics ask", "the metrics have wanted"
	if s.predicting() {
		ask, haveWanted = "the forecast asks", "the forecast has wanted"
	}
	asked, waits := beyond(counts.Proposed), m.opens().After(s.now)
	text := fmt.Sprintf("%s %d", m.limitPhrase, m.Limit)
	switch {
	case m.DelaySeconds > 0 && m.AskedSince == nil && (!asked || !waits):
		return text + ", once " + haveWanted + " that for " + span(m.delay()) + s.butNotBefore(m.opens())
	case !asked:
		return text + ", when " + ask + " for it" + s.butNotBefore(m.opens())
	case !waits: // by a rule that has no end in time, such as the room on the nodes
		return "held: " + s.lastChange().Message
	}
	return text + ", in " + s.until(m.opens())
}

// describeZero is for a ScalingPolicy's scaleToZero, the only way that a WPA gets there.
func (s *screen) describeZero(m move) string {
	switch {
	case m.AskedSince == nil:
		return "to 0, once every metric has been 0 for " + span(m.delay()) + s.butNotBefore(m.opens())
	case !m.opens().After(s.now):
		return "held: " + s.lastChange().Message
	}
	return "to 0, in " + s.until(m.opens()) + ", if every metric stays 0"
}

func (s *screen) until(moment time.Time) string {
	return fmt.Sprintf("%s (%s)", span(moment.Sub(s.now)), s.clock(moment))
}

func (s *screen) butNotBefore(moment time.Time) string {
	if !moment.After(s.now) {
		return ""
	}
	return ", but not for another " + s.until(moment)
}

func (m move) delay() time.Duration { return time.Duration(m.DelaySeconds) * time.Second }

// opens returns when both the forbidden window and any running delay end.
func (m move) opens() (moment time.Time) {
	if m.NotBefore != nil {
		moment = m.NotBefore.Time
	}
	if m.AskedSince != nil && m.AskedSince.Add(m.delay()).After(moment) {
		moment = m.AskedSince.Add(m.delay())
	}
	return moment
}

func (s *screen) lastChange() (last v1alpha1.Step) {
	for _, step := range s.Steps {
		if step.From != step.To {
			last = step
		}
	}
	return last
}
