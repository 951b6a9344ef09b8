package closedloop

import (
	"flag"
	"fmt"
	"strings"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider"
)

var printTimelines = flag.Bool("timelines", false, "With -v, print the timelines of runs that pass too.")

// moment is what the autoscaler saw and decided, or else an event of Tidemark's.
type moment struct {
	at              time.Duration
	replicas, ready int32
	sample          *provider.Sample
	failure         string
	// reason and message are the deciding step's.
	reason, message string

	event string
}

// describe gives the scenario, its scales, and a line for each moment that differs from the last.
func (w *world) describe() string {
	var text strings.Builder
	fmt.Fprintf(&text, "\nscenario: %+v\nquery: %s\nscales: %s\n", w.scenario, w.Metric.query(), w.describeScales())
	fmt.Fprintf(&text, "%7s %7s %8s %7s %8s %5s  %s\n", "time", "load", "value", "dated", "replicas", "ready", "deciding step")
	var last string
	for _, m := range w.timeline {
		if m.event != "" {
			fmt.Fprintf(&text, "%7s   event: %.220s\n", m.at, m.event)
			continue
		}
		value, dated := "-", "-"
		if m.sample != nil {
			value, dated = fmt.Sprintf("%.4g", m.sample.Value/w.Metric.unit()), m.sample.Timestamp.Sub(w.start).Round(second).String()
		}
		total := w.Load.at(m.at)
		if state := fmt.Sprint(total, value, m.replicas, m.ready, m.reason, m.failure != ""); state != last {
			last = state
			fmt.Fprintf(&text, "%7s %7.4g %8s %7s %8d %5d  %s: %.220s\n", m.at, total, value, dated, m.replicas, m.ready, m.reason, m.message)
		}
	}
	return text.String()
}

func (w *world) describeScales() string {
	text := fmt.Sprint(w.Replicas)
	for _, s := range w.scales() {
		text += fmt.Sprintf(", %d at %s", s.To, s.At)
	}
	return text
}
