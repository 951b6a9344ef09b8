package history

import (
	"math"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/settle"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

const (
	// longestDelay is how long a bucket may go on filling. The slowest metrics reach
	// Datadog 25 minutes late.
	longestDelay = time.Hour
	// A reporting interval is inferred from so many points, and up to this step. Anything
	// rarer is taken for a metric that is mostly absent.
	rhythmPoints  = 4
	longestRhythm = 15 * time.Minute
)

// fill sets the minutes of a page from a reply's points, and returns how long
// each point stood for. It leaves out those that may still rise.
func fill(page timeseries.Series, points []datadog.Point, c *column, now time.Time) (step time.Duration) {
	points = slices.DeleteFunc(points, func(point datadog.Point) bool { return point.Start.After(now) })
	step = max(c.coarsest, reportInterval(points))
	end := len(page.Values)
	minuteOf := func(at time.Time) int { return int(at.Truncate(time.Minute).Sub(page.Start) / time.Minute) }
	if newest := settle.NewestData(points, c.filled); now.Sub(newest) < longestDelay+step {
		first := slices.IndexFunc(points, func(point datadog.Point) bool { return newest.Sub(point.Start) <= query.Settling })
		end, points = min(end, minuteOf(points[first].Start)), points[:first] // such a bucket spoils its whole minute
	}

	counts := make([]float64, len(page.Values))
	for _, point := range points {
		first := minuteOf(point.Start)
		after := max(minuteOf(point.Start.Add(step)), first+1)
		for minute := max(first, 0); minute < min(after, end); minute++ {
			if counts[minute]++; math.IsNaN(page.Values[minute]) {
				page.Values[minute] = 0
			}
			// A running mean, as a sum could overflow.
			page.Values[minute] += point.Value/counts[minute] - page.Values[minute]/counts[minute]
		}
	}
	return step
}

// reportInterval is the time between a source's reports, if most come that far apart
// and none closer. A rollup finer than that leaves nulls that are not gaps.
func reportInterval(points []datadog.Point) time.Duration {
	if len(points) < rhythmPoints {
		return 0
	}
	gaps := make([]time.Duration, len(points)-1)
	for i := range gaps {
		gaps[i] = points[i+1].Start.Sub(points[i].Start)
	}
	slices.Sort(gaps)
	if shortest := gaps[0]; shortest == gaps[len(gaps)/2] && shortest <= longestRhythm {
		return shortest
	}
	return 0
}
