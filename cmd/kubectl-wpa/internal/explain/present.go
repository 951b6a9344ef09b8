package explain

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
)

// screen writes one Recommendation.
type screen struct {
	*v1alpha1.Recommendation
	page *page
	now  time.Time
}

func (s *screen) isHPA() bool { return s.Autoscaler.Kind == "HorizontalPodAutoscaler" }

// predicting reports whether the proposal is the forecast's, and not that of another metric.
func (s *screen) predicting() bool { return s.hasStep("Forecast") }

func (s *screen) hasStep(reason string) bool {
	return slices.ContainsFunc(s.Steps, func(step v1alpha1.Step) bool { return step.Reason == reason })
}

func (s *screen) scalingFails() bool {
	return s.hasStep(v1alpha1.ReasonControllerFailing) || s.hasStep(v1alpha1.ReasonFailedScale)
}

func (s *screen) title() string {
	return fmt.Sprintf("%s %s/%s scales %s %s", inspect.Autoscaler{IsHPA: s.isHPA()}.Kind(), s.Namespace, s.Autoscaler.Name, s.Target.Kind, s.Target.Name)
}

func (s *screen) writePresent() {
	s.page.wrap("", s.title())
	s.page.wrap("", s.summary())
	if len(s.Metrics) > 0 {
		s.page.section("Metrics")
	}
	for _, metric := range s.Metrics {
		s.writeMetric(metric)
	}
	s.page.section("Why")
	s.writeSteps(s.Steps)
	s.writeConstraints()
	s.writeNextSchedule()
	s.writePolicy()
	s.writeForecast()
	s.writePlacement()
	if len(s.Findings) > 0 {
		s.page.section("Findings")
	}
	for _, finding := range s.Findings {
		s.page.line("", string(finding.Severity)+" "+finding.Code)
		s.page.line("  ", finding.Message)
	}
}

// summary is the answer in one line.
func (s *screen) summary() string {
	counts := s.Replicas
	if s.Constraints == nil && len(s.Metrics) == 0 {
		return "It cannot decide."
	}
	ask := "The metrics ask for "
	if s.predicting() {
		ask = "The forecast asks for "
	}
	changedBy, caveat := s.lastChange().Reason, s.caveat()
	proposedBy := slices.IndexFunc(s.Steps, func(step v1alpha1.Step) bool { return step.Reason != "TargetFromStatus" })
	state := fmt.Sprintf("%s, %d ready. ", plural(int(counts.Current), "replica"), counts.Ready)
	known := slices.ContainsFunc(s.Metrics, func(m v1alpha1.Metric) bool { return m.Position != v1alpha1.PositionUnknown })
	switch {
	case (counts.Proposed == counts.Current || !known) && counts.Recommended != counts.Current:
		return state + fmt.Sprintf("%s makes that %d.", changedBy, counts.Recommended) + caveat
	case counts.Proposed == counts.Current && proposedBy >= 0 && (!known || s.hasStep(v1alpha1.ReasonMetricFailed)):
		return state + fmt.Sprintf("%s keeps it there.", s.Steps[proposedBy].Reason) + caveat
	case counts.Proposed == counts.Current:
		return state + ask + "no change." + caveat
	case counts.Recommended == counts.Current:
		return state + fmt.Sprintf("%s%d, but %s keeps it at %d.", ask, counts.Proposed, changedBy, counts.Current) + caveat
	case counts.Recommended != counts.Proposed:
		return state + fmt.Sprintf("%s%d, and %s makes that %d.", ask, counts.Proposed, changedBy, counts.Recommended) + caveat
	}
	return state + fmt.Sprintf("%s%d.", ask, counts.Proposed) + caveat
}

func (s *screen) caveat() string {
	switch c := s.Constraints; {
	case s.scalingFails():
		return " Scaling fails."
	case s.hasStep(v1alpha1.ReasonMayBeHeld):
		return " Its controller may hold that back."
	case c != nil && isHeld(c.ScaleUp) && isHeld(c.ScaleDown):
		return " It can scale neither up nor down."
	case s.whyOnlyAdvice() != "":
		return " That is only advice."
	}
	return ""
}

func (s *screen) writeSteps(steps []v1alpha1.Step) {
	steps = decision.Fold(steps)
	var digits, letters int
	for _, step := range steps {
		digits, letters = max(digits, len(strconv.Itoa(int(max(step.From, step.To))))), max(letters, len(step.Reason))
	}
	for _, step := range steps {
		s.page.line(fmt.Sprintf("%*d → %-*d  %-*s  ", digits, step.From, digits, step.To, letters, step.Reason), step.Message)
	}
}

func (s *screen) writePlacement() {
	placement := s.Placement
	if placement == nil {
		return
	}
	s.page.section("Room")
	switch {
	case placement.Schedulable == nil:
		s.page.line("", "Unknown: "+placement.Message)
	case placement.Message == "":
		s.page.line("", fmt.Sprintf("There is room for %d replicas, limited by %s", *placement.Schedulable, placement.LimitedBy))
	default:
		s.page.line("", capital(placement.Message))
	}
	for _, gap := range placement.NotModelled {
		s.page.line("Not counted: ", gap)
	}
}
