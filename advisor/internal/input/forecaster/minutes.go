package forecaster

import (
	"cmp"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
)

// longestHold bounds the work for one sample, whatever rollup its query states.
const longestHold = 24 * time.Hour

// Sample is a live value from a refresh that succeeded.
type Sample struct {
	Value float64
	// Start and Width describe its bucket. Width is 0 where it is unknown.
	Start time.Time
	Width time.Duration
}

type minute struct {
	start   time.Time
	demand  float64
	verdict forecast.Verdict
}

// minutes turns samples into what the provider's history would say of the same
// time: the mean of buckets finer than a minute, and a coarser one repeated.
type minutes struct {
	// step is how long a point of the history stood for, if that is known.
	step time.Duration
	// newest is the start of the latest bucket. The provider serves it until
	// there is another, so one that is no newer is not news.
	newest time.Time
	// open is the minute that has count samples so far.
	open  minute
	count float64
}

// add returns the minutes that a sample completes, oldest first.
func (m *minutes) add(sample Sample) (complete []minute) {
	if !sample.Start.After(m.newest) {
		return nil
	}
	m.newest = sample.Start
	first := sample.Start.UTC().Truncate(time.Minute)
	if m.count > 0 && m.open.start.Before(first) {
		complete, m.count = append(complete, m.open), 0
	}
	if m.count == 0 {
		m.open = minute{start: first}
	}
	m.count++
	m.open.demand += sample.Value/m.count - m.open.demand/m.count

	end := sample.Start.Add(m.widthOf(sample))
	for next := first.Add(time.Minute); !next.After(end); next = next.Add(time.Minute) {
		complete = append(complete, m.open)
		m.open, m.count = minute{start: next, demand: sample.Value}, 0
	}
	return complete
}

// widthOf prefers the history's step, which shows a source that reports less
// often than its rollup.
func (m *minutes) widthOf(sample Sample) time.Duration {
	if m.step > time.Minute {
		return min(max(m.step, sample.Width), longestHold)
	}
	return min(cmp.Or(sample.Width, m.step), longestHold)
}
