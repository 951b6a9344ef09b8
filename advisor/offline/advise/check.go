package advise

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

const (
	minutesPerDay = 24 * 60
	// enoughMinutes are a week, which has every weekday, less a few hours for gaps.
	enoughMinutes = 7*minutesPerDay - 6*60
	// largeError is the share by which a replay may miss the real replicas. Their tolerance alone lets two HPAs differ by a tenth.
	largeError = 0.15
	// A minute is throttled if over this share of its periods are.
	throttledPeriods = 0.1
)

// Neither a queue's length nor a latency is demand: it depends on the replicas that ran, and not in proportion.
var (
	queueLength = regexp.MustCompile(`(?i)queue|backlog|depth|pending|unacked|undelivered|waiting|outstanding|messages_visible|messages[._]ready|active_messages|[._]length|(^|[^a-z])lag([^a-z]|$)`)
	latency     = regexp.MustCompile(`(?i)latenc|duration|(response|request|wait|processing)[._-]?time|[._]age([^a-z]|$)|avg:trace\.\S*request(\s|$)|(^|[^a-z0-9])p(50|75|9\d+)([^a-z0-9]|$)|percentile`)
	// A flow is a count of arrivals, whatever its name says that they arrive at.
	flow = regexp.MustCompile(`\.as_(rate|count)\(`)
	// A scope is a filter or a DatadogMetric's namespace, which says nothing of what is measured.
	scope = regexp.MustCompile(`\{[^{}]*\}|@[^:\s]*:`)
)

// check is what a service's history says of the trust that its replay deserves.
type check struct {
	// doubts are reasons to count no saving. A replay can still find a remedy, unless one of the flags is set.
	doubts []string
	// notDemand says that overload cannot be judged, and unlike that a replay does not show what the autoscaler does.
	notDemand, unlike bool
	changed           bool
	notes             []string
	// replayError is nil where nothing is known of the real replicas.
	replayError *float64
}

func (c *check) doubtf(format string, args ...any) {
	c.doubts = append(c.doubts, fmt.Sprintf(format, args...))
}

// check takes the replay of today's settings.
func (s *Service) check(m *Model, today []replay.Minute) (c check) {
	for _, metric := range s.Subject.Metrics {
		text := s.History.Metrics[metric.Key()].Query
		switch names := scope.ReplaceAllString(metric.Name+" "+text, " "); {
		case !metric.External:
		case latency.MatchString(names):
			c.notDemand = true
			c.doubtf("The metric %.80s looks like a latency, which does not say how many replicas the load needs; scale on requests or CPU.", metric.Name)
		case queueLength.MatchString(names) && !flow.MatchString(text):
			c.notDemand = true
			c.doubtf("The metric %.80s looks like a queue's length, which other replicas would have changed; the rate of arrivals can be replayed.", metric.Name)
		}
	}
	if known := m.Demand.Known(); known < enoughMinutes {
		c.doubtf("The history is short: %.1f days, and a saving needs a week.", float64(known)/minutesPerDay)
	}
	err := s.History.Err
	for _, limit := range s.Pod.Limits() {
		err = cmp.Or(err, s.History.Metrics[limit.Key()].Err)
	}
	if err != nil {
		c.doubtf("Some of the history that checks a replay could not be fetched: %v.", err)
	}
	if share := s.History.throttledShare(); share > atRisk {
		c.doubtf("CPU was throttled in %.0f%% of minutes, which hides demand; raise or remove the CPU limit.", 100*share)
	}
	since, what := s.lastChange(m)
	if c.changed = since > 0; c.changed {
		changed := fmt.Sprintf("Its settings changed: %s, at about %s UTC.", what, m.Demand.Time(since).Format("2006-01-02 15:04"))
		if len(today)-since < enoughMinutes {
			c.doubtf("%s A saving needs a week under today's.", changed)
		} else {
			c.notes = append(c.notes, changed+" The replay is checked on the time since.")
		}
	}
	c.compare(m, today, since)
	c.checkMemory(s, m)
	if m.LimitedBy != "" {
		c.notes = append(c.notes, fmt.Sprintf("Its container %.63s reaches its CPU limit before the pod uses what it requests.", m.LimitedBy))
	}
	return c
}

// compare sets the replay against what really ran, from the minute at which today's settings began.
func (c *check) compare(m *Model, today []replay.Minute, since int) {
	if m.Ran == nil {
		c.doubtf("Datadog has no history of its replicas, so the replay cannot be checked; turn on the Kubernetes State Core check.")
		return
	}
	rules := m.Rules
	rules.Warmup += time.Duration(since) * time.Minute
	var distance, total float64
	for minute := int(rules.Warmup / time.Minute); minute < len(today); minute++ {
		if _, known := m.Demand.At(minute); known {
			distance += math.Abs(float64(today[minute].Replicas - m.Ran[minute].Replicas))
			total += float64(max(m.Ran[minute].Replicas, 1))
		}
	}
	if total == 0 {
		return
	}
	c.replayError = new(round(100*distance/total, 1))
	really, replayed := replay.Evaluate(m.Ran, m.Demand, rules).OverloadedShare(), replay.Evaluate(today, m.Demand, rules).OverloadedShare()
	switch {
	case c.notDemand:
	case shareOf(m.Ran[since:], isZero) > shareOf(today[since:], isZero)+atRisk:
		c.unlike = true
		c.doubtf("It had no replicas in %.0f%% of minutes, which a replay of its settings does not show.", 100*shareOf(m.Ran[since:], isZero))
	case distance/total > largeError:
		c.unlike = true
		c.doubtf("A replay of today's settings is %.0f%% off the replicas that really ran, so something else scaled it, or its settings changed.", *c.replayError)
	case really > atRisk && really > 2*replayed:
		c.unlike = true
		c.doubtf("A replay of today's settings overloads only %.2f%% of minutes, so pods were slower to serve than it takes them to be; try a longer --startup.", 100*replayed)
	}
}

func isZero(replicas int32) bool { return replicas == 0 }

func (h *History) throttledShare() float64 {
	throttled := 0
	for minute, periods := range h.Periods.Values {
		if count, _ := h.Throttled.At(minute); count > throttledPeriods*periods {
			throttled++
		}
	}
	return float64(throttled) / float64(max(h.Periods.Known(), 1))
}

// lastChange returns the minute from which all settings have been today's, and the last one to change.
func (s *Service) lastChange(m *Model) (since int, what string) {
	consider := func(name string, series timeseries.Series, today, tolerance float64) {
		for minute, value := range slices.Backward(m.within(series).Values) {
			if minute >= since && math.Abs(value-today) > tolerance*today {
				since, what = minute+1, name
				return
			}
		}
	}
	const exact = 1e-6
	today, target := m.Subject.Settings(), s.History.Target.Trimmed()
	if s.Autoscaler == nil {
		consider("the replica count", s.History.Replicas, float64(today.Min), exact)
	}
	consider("the minimum", s.History.Min, float64(today.Min), exact)
	consider("the maximum", s.History.Max, float64(today.Max), exact)
	if last, known := target.At(len(target.Values) - 1); known {
		consider("the target", target, last, exact)
	}
	if request := s.Pod.Amount(corev1.ResourceCPU, ""); request > 0 {
		consider("the CPU request", s.History.requestPerPod(), request, 0.1)
	}
	return since, what
}

// requestPerPod is the median of every six hours, since rollouts and Pending pods move it in between.
func (h *History) requestPerPod() timeseries.Series {
	const stretch = 6 * 60
	perPod := timeseries.Series{Start: h.CPURequests.Start, Values: slices.Repeat([]float64{math.NaN()}, len(h.CPURequests.Values))}
	var ratios []float64
	for end := len(perPod.Values); end > 0; end -= stretch {
		ratios = ratios[:0]
		for minute := end - stretch; minute < end; minute++ {
			requests, known := h.CPURequests.At(minute)
			if replicas, _ := h.Replicas.At(minute); known && replicas > 0 {
				ratios = append(ratios, requests/replicas)
			}
		}
		if slices.Sort(ratios); len(ratios) > stretch/2 {
			perPod.Values[end-1] = ratios[len(ratios)/2]
		}
	}
	return perPod
}
