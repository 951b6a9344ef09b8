package forecaster

import (
	"slices"
	"testing"
	"time"
)

var noon = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)

func TestSamplesBecomeMinutes(t *testing.T) {
	at := func(second int, value float64, width time.Duration) Sample {
		return Sample{Start: noon.Add(time.Duration(second) * time.Second), Value: value, Width: width}
	}
	for name, c := range map[string]struct {
		step    time.Duration
		samples []Sample
		want    map[int]float64
	}{
		"the mean, as soon as the minute is whole": {0, []Sample{at(0, 2, bucket), at(30, 4, bucket), at(60, 9, bucket)}, map[int]float64{0: 3}},
		"a repeated or older bucket counts once":   {0, []Sample{at(0, 2, bucket), at(0, 2, bucket), at(30, 4, bucket), at(0, 2, bucket)}, map[int]float64{0: 3}},
		"an outage is a gap":                       {0, []Sample{at(0, 2, bucket), at(630, 8, bucket)}, map[int]float64{0: 2, 10: 8}},
		"a coarse bucket holds":                    {0, []Sample{at(0, 5, 3*time.Minute)}, map[int]float64{0: 5, 1: 5, 2: 5}},
		"so does a sparse source":                  {2 * time.Minute, []Sample{at(0, 5, bucket), at(120, 7, bucket)}, map[int]float64{0: 5, 1: 5, 2: 7, 3: 7}},
		"without a width, the next minute tells":   {0, []Sample{at(5, 1, 0), at(50, 3, 0), at(65, 9, 0)}, map[int]float64{0: 2}},
	} {
		m := minutes{step: c.step}
		var got []minute
		for _, sample := range c.samples {
			got = append(got, m.add(sample)...)
		}
		if len(got) != len(c.want) || slices.ContainsFunc(got, func(m minute) bool { return c.want[int(m.start.Sub(noon).Minutes())] != m.demand }) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestLagIsThatOfTheMetric(t *testing.T) {
	for _, c := range []struct{ width, late, want time.Duration }{
		{bucket, 10 * time.Second, time.Minute},
		{time.Minute, 11 * time.Minute, 12 * time.Minute},
		{5 * time.Minute, 0, 5 * time.Minute},
	} {
		l := learner{goal: goal}
		for i := range 40 {
			start := noon.Add(time.Duration(i) * c.width)
			if i >= 38 {
				start = start.Add(time.Hour) // an outage
			}
			l.observe(Sample{Value: 1, Start: start, Width: c.width}, start.Add(c.width+c.late))
		}
		if got := l.outlook().Lag; got != c.want {
			t.Errorf("buckets of %s that are %s late have a lag of %s, want %s", c.width, c.late, got, c.want)
		}
	}
}

func TestLiveMinutesWaitInTheBacklogAndNoneIsLost(t *testing.T) {
	l := learner{goal: goal}
	for i := range backlogMinutes + 5 {
		at := noon.Add(time.Duration(i) * time.Minute)
		l.observe(Sample{Value: meanAt(at), Start: at, Width: time.Minute}, at.Add(time.Minute))
		if got := l.outlook().Learned; got != time.Duration(i+1)*time.Minute || (l.model == nil) != (i < backlogMinutes) {
			t.Fatalf("after %d minutes it has learned %s, in a model: %t", i+1, got, l.model != nil)
		}
	}
	if got, want := l.outlook(), directly(noon, l.through); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestSampleFromTheFutureDoesNotHideTheRest(t *testing.T) {
	l := learner{goal: goal}
	l.observe(Sample{Value: 1, Start: noon.Add(time.Hour), Width: time.Minute}, noon)
	l.observe(Sample{Value: 1, Start: noon, Width: time.Minute}, noon.Add(time.Minute))
	if got := l.outlook(); !got.Through.Equal(noon) {
		t.Errorf("got %+v, want it to end at noon", got)
	}
}
