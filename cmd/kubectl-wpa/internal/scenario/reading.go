package scenario

import (
	"regexp"
	"strings"
	"time"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/trace"
)

// counterName is that of a Prometheus series to which no function was applied.
var counterName = regexp.MustCompile(`^[\w:]+_(total|count|sum)\{`)

// noteReading says how the demand may differ from what an autoscaler would have seen.
func (s *Scenario) noteReading(reading trace.Reading) {
	if reading.Step >= 90*time.Second {
		s.notef("Rows are %s apart, and each value holds for that long. Shorter peaks are hidden, so true overload may be higher.", Span(reading.Step.Round(time.Minute)))
	}
	if reading.Averaged > 0 {
		s.notef("Rows that share a minute with an earlier one are averaged (%s of them). If they are counts, or several series, add them up first.", Count(reading.Averaged))
	}
	if reading.Repeated > 0 {
		s.notef("Rows that repeat an earlier time with no other value are dropped (%s of them).", Count(reading.Repeated))
	}
	if reading.Unit != "" {
		s.notef("The values are in %s, so --capacity and the autoscaler's thresholds must be too.", reading.Unit)
	}
	if reading.Abbreviated {
		s.notef(`Values with a suffix such as K are rounded. For exact ones from Grafana, switch off "Formatted data".`)
	}
	switch name := reading.Series + reading.Column; {
	case counterName.MatchString(name):
		s.notef("The series is named like a Prometheus counter, which only grows. If it is one, export its rate() instead.")
	case strings.Contains(name, ".as_count()"):
		s.notef("The query has .as_count(), so each value is a total over %s. If the autoscaler's rollup is another, export .as_rate() or use that rollup.", Span(reading.Step))
	}
}
