package explain

import (
	"cmp"
	"fmt"
	"time"
)

// sources put into words where a forecast's figures come from.
var sources = map[string]string{
	"Stated":      "as stated",
	"Request":     "its CPU request",
	"CPUFit":      "at which its CPU reaches its request",
	"MostCarried": "the most that replicas have carried",
	"Target":      "the autoscaler's own target, as history shows no better",
	"Pods":        "as its pods did",
	"Default":     "by default, as no pod shows it",
}

func (s *screen) writePolicy() {
	if s.Policy != nil {
		s.page.section("Policy")
		s.page.line("", "ScalingPolicy "+s.Policy.Name+" asks for at least "+plural(int(s.Policy.Replicas), "replica"))
		s.writeSteps(s.Policy.Steps)
	}
}

func (s *screen) writeForecast() {
	forecast := s.Forecast
	if forecast == nil {
		return
	}
	seconds := func(count int32) string { return span(time.Duration(count) * time.Second) }
	amount := s.amountOf(forecast.Metric)
	s.page.section("Forecast")
	s.page.line("", fmt.Sprintf("%s, in mode %s: %s", forecast.Reason, forecast.Mode, forecast.Message))
	if forecast.Capacity != nil {
		s.page.line("", fmt.Sprintf("A replica carries %s of %s (%s), and starts in %s (%s)", amount(forecast.Capacity), forecast.Metric,
			cmp.Or(sources[forecast.CapacityFrom], forecast.CapacityFrom), seconds(forecast.StartupSeconds), cmp.Or(sources[forecast.StartupFrom], forecast.StartupFrom)))
	}
	if forecast.Demand != nil && forecast.Replicas != nil {
		s.page.line("", fmt.Sprintf("It plans for a demand of %s over the next %s, with %s",
			amount(forecast.Demand), seconds(forecast.HorizonSeconds), plural(int(*forecast.Replicas), "replica")))
	}
	if forecast.ExpectedOverloadedPercent != nil {
		s.page.line("", "Its counts would have left "+number(forecast.ExpectedOverloadedPercent)+"% of recent minutes overloaded")
	}
	if forecast.OverloadedPercent != nil && forecast.WatchedMinutes > 0 {
		overload := fmt.Sprintf("Demand exceeded the ready pods in %s%% of the last %s", number(forecast.OverloadedPercent), seconds(60*forecast.WatchedMinutes))
		if forecast.OverloadCause != "" {
			overload += ", mostly for " + forecast.OverloadCause
		}
		s.page.line("", overload)
	}
}
