package scenario

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

func (f *Flags) setRules(s *Scenario) error {
	var capacities []float64
	var startups []time.Duration
	for _, subject := range s.Subjects {
		if goal := subject.Goal; goal != nil {
			capacities, startups = append(capacities, goal.Capacity), append(startups, goal.Startup)
		}
	}
	s.Rules = replay.Rules{Startup: f.startup.Duration, Lag: f.lag.Duration}
	switch {
	case f.capacity != "":
		if quantity, valid := figure.ParseQuantity(f.capacity); valid {
			s.Rules.Capacity = figure.Float(quantity)
		}
		if s.Rules.Capacity <= 0 {
			return fmt.Errorf("--capacity is %.40q; write a quantity above 0, such as 100, 0.5 or 2Mi", f.capacity)
		}
	case len(slices.Compact(capacities)) == 1:
		s.Rules.Capacity = capacities[0]
	default:
		return errors.New("--capacity is needed, as no one predictive ScalingPolicy gives it: the demand that one replica can carry, in the metric's units")
	}
	if !f.startup.given {
		if len(slices.Compact(startups)) != 1 {
			return errors.New("--startup is needed, as no one predictive ScalingPolicy gives it: the time until a new replica serves, such as 3m")
		}
		s.Rules.Startup = startups[0]
	}
	if rounded := s.Rules.Rounded(); rounded != s.Rules {
		s.notef("A replay moves in whole minutes, and sees one only once it has ended, so start-up counts as %s and lag as %s.", Span(rounded.Startup), Span(rounded.Lag))
	}
	return nil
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
