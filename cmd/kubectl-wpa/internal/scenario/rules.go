package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

// statedRules has the flags, or else what all predictive ScalingPolicies agree on.
func (f *Flags) statedRules(s *Scenario) (rules replay.Rules, hasStartup bool) {
	var capacities []float64
	var startups []time.Duration
	for _, subject := range s.Subjects {
		if goal := subject.Goal; goal != nil {
			capacities, startups = append(capacities, goal.Capacity), append(startups, goal.Startup)
		}
	}
	rules = replay.Rules{Capacity: float64(f.capacity), Startup: f.startup.Duration, Lag: cmp.Or(f.lag.Duration, time.Minute)}
	if rules.Capacity == 0 && len(slices.Compact(capacities)) == 1 {
		rules.Capacity = capacities[0]
	}
	if !f.startup.given && len(slices.Compact(startups)) == 1 {
		rules.Startup = startups[0]
	}
	return rules, f.startup.given || rules.Startup > 0
}

// setTraceRules has nothing to measure from.
func (f *Flags) setTraceRules(s *Scenario) error {
	var hasStartup bool
	switch s.Rules, hasStartup = f.statedRules(s); {
	case s.Rules.Capacity == 0:
		return errors.New("--capacity is needed, as no one predictive ScalingPolicy gives it: the demand that one replica can carry, in the metric's units")
	case !hasStartup:
		return errors.New("--startup is needed, as no one predictive ScalingPolicy gives it: the time until a new replica serves, such as 3m")
	}
	s.noteRounding()
	return nil
}

func (s *Scenario) noteRounding() {
	if rounded := s.Rules.Rounded(); rounded != s.Rules {
		s.notef("A replay moves in whole minutes, and sees one only once it has ended, so start-up counts as %s and lag as %s.", Span(rounded.Startup), Span(rounded.Lag))
	}
}

func (f *Flags) setWarmup(s *Scenario, byDefault func(time.Duration) time.Duration) error {
	length := time.Duration(len(s.Demand.Values)) * time.Minute
	if s.Rules.Warmup = f.warmup.Duration; !f.warmup.given {
		s.Rules.Warmup = byDefault(length)
	}
	s.Rules = s.Rules.Rounded()
	if scored := (timeseries.Series{Values: s.Demand.Values[min(s.FirstScored(), len(s.Demand.Values)):]}); scored.Known() == 0 {
		return fmt.Errorf("the history of %s has no value after the warm-up of %s; pass a shorter --warmup", Span(length), Span(s.Rules.Warmup))
	}
	if gaps := len(s.Demand.Values) - s.Demand.Known(); gaps*100 > len(s.Demand.Values) {
		s.notef("%s of the history has no value. Those minutes are not scored, and autoscalers see a failing metric in them.", Percent(float64(gaps)/float64(len(s.Demand.Values))))
	}
	return nil
}

// FirstScored is the minute that ends the warm-up.
func (s *Scenario) FirstScored() int { return int(s.Rules.Warmup / time.Minute) }
