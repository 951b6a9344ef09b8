package chart

import (
	"math"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/scenario"
)

// scale places values on a plot's height.
type scale struct {
	top float64
	// bottom is 0 for a linear scale.
	bottom float64
}

// newScale turns logarithmic where a flash crowd would flatten everything else.
func newScale(c Chart) scale {
	var peaks []float64
	for _, b := range c.rows[0] {
		if b.peak > 0 {
			peaks = append(peaks, b.peak)
		}
	}
	slices.Sort(peaks)
	s := scale{top: 1.05 * c.top}
	if len(peaks) > 0 && c.top > 25*peaks[len(peaks)*3/4] {
		s.top, s.bottom = 1.3*c.top, math.Pow(10, math.Floor(math.Log10(max(peaks[len(peaks)/2]/5, c.top/1e6))))
	}
	return s
}

func (s scale) logarithmic() bool { return s.bottom > 0 }

func (s scale) share(value float64) float64 {
	if s.logarithmic() {
		return math.Log(max(value, s.bottom)/s.bottom) / math.Log(s.top/s.bottom)
	}
	return value / s.top
}

func (s scale) ticks() (ticks []tick) {
	next := func(value float64) float64 { return 10 * value }
	if !s.logarithmic() {
		step := math.Pow(10, math.Floor(math.Log10(s.top/5)))
		for _, factor := range []float64{2, 2.5, 2} { // to 2, 5 and 10
			if s.top/step > 5 {
				step *= factor
			}
		}
		next = func(value float64) float64 { return value + step }
	}
	for value := s.bottom; value <= s.top; value = next(value) {
		ticks = append(ticks, tick{Percent(s.share(value), 1), scenario.Number(value)})
	}
	return ticks
}

const (
	day  = 24 * time.Hour
	week = 7 * day
)

var tickSteps = []time.Duration{
	time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute, time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour,
	day, 2 * day, week, 2 * week, 4 * week, 8 * week, 16 * week,
}

// timeTicks gives at most about most round times. Go counts weeks from a Monday.
func timeTicks(start time.Time, minutes, most int) (ticks []tick) {
	length := time.Duration(minutes) * time.Minute
	step := tickSteps[len(tickSteps)-1]
	if i := slices.IndexFunc(tickSteps, func(step time.Duration) bool { return int(length/step) <= most }); i >= 0 {
		step = tickSteps[i]
	}
	for moment := start.Add(step - 1).Truncate(step); moment.Sub(start) < length; moment = moment.Add(step) {
		layout := "15:04"
		if moment.Equal(moment.Truncate(day)) {
			layout = "2 Jan"
		}
		ticks = append(ticks, tick{Percent(moment.Sub(start).Minutes(), length.Minutes()), moment.Format(layout)})
	}
	return ticks
}
