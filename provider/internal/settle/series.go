package settle

import (
	"math"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

const (
	// shortestGap is the least silence that counts as a stop of the source.
	// Anything shorter is its rhythm, such as a report in every other bucket.
	shortestGap = time.Minute
	// longGap is so long that what came before says nothing of what comes after.
	longGap = 5 * time.Minute
	// neighbours is how many buckets before one it takes to tell whether that is whole.
	neighbours = 2
	// longestRepeat is the five minutes for which Datadog carries a gauge forward, with room to spare.
	longestRepeat = 7 * time.Minute
)

// series is a metric's buckets, oldest first. It is never empty.
type series struct {
	reports []store.Report
	width   time.Duration
	// from is the start of the silence before the first bucket, as far as it is known.
	from time.Time
}

func (s series) newest() int       { return len(s.reports) - 1 }
func (s series) secondNewest() int { return max(s.newest()-1, 0) }

func (s series) end(index int) time.Time { return s.reports[index].Start.Add(s.width) }

// silenceBefore is how long no bucket had data. A reply leaves out the bucket
// that its window begins in.
func (s series) silenceBefore(index int) time.Duration {
	if index == 0 {
		return s.reports[0].Start.Sub(s.from) - s.width
	}
	return s.reports[index].Start.Sub(s.end(index - 1))
}

func (s series) followsGap(index int) bool { return s.silenceBefore(index) >= shortestGap }

// isCut reports whether a source started or stopped within a closed bucket, which is
// then short for good. One with a gap on both sides is a sparse metric's whole report.
func (s series) isCut(index int) bool {
	return index < s.newest() && s.followsGap(index) != s.followsGap(index+1)
}

// newestWhole is the newest bucket whose source is known to have outlasted it:
// the second-newest, or a sparse metric's newest.
func (s series) newestWhole() int {
	if s.followsGap(s.newest()) && s.followsGap(s.secondNewest()) {
		return s.newest()
	}
	return s.secondNewest()
}

// withEarlier adds buckets that have left the window, where it holds too few to
// show a settled one. A late or sparse metric would otherwise always seem to have just resumed.
func (s series) withEarlier(earlier *store.Arrivals) series {
	settledBy := s.reports[s.newest()].Start.Add(-query.Settling)
	if earlier == nil || s.newestBefore(settledBy) >= neighbours {
		return s
	}
	left := series{reports: earlier.Reports}.countBefore(s.reports[0].Start)
	all := series{reports: slices.Concat(earlier.Reports[:left], s.reports), width: s.width, from: earlier.From}
	if first := min(max(all.newestBefore(settledBy)-neighbours, all.countBefore(s.from.Add(-longGap))), left); first > 0 {
		all.from, all.reports = all.reports[first-1].Start, all.reports[first:]
	}
	return all
}

// countBefore is how many buckets start before a moment.
func (s series) countBefore(moment time.Time) int {
	count, _ := slices.BinarySearchFunc(s.reports, moment, func(report store.Report, moment time.Time) int { return report.Start.Compare(moment) })
	return count
}

// longestZeros is the longest run of zeros between two buckets with data. A filled
// series has them wherever its buckets are narrower than its reports are apart.
func (s series) longestZeros() (longest time.Duration) {
	var lastData time.Time
	for index, report := range s.reports {
		if report.Value == 0 {
			continue
		}
		if !lastData.IsZero() {
			longest = max(longest, report.Start.Sub(lastData))
		}
		lastData = s.end(index)
	}
	return longest
}

// sinceLongGap leaves out what came before a long stop of a dense metric.
func (s series) sinceLongGap() series {
	for index := s.newest(); index > 0; index-- {
		if s.silenceBefore(index) > longGap && s.isCut(index-1) {
			return series{reports: s.reports[index:], width: s.width, from: s.end(index - 1)}
		}
	}
	return s
}

// newestClosed is the second-newest bucket, unless a gap makes the newest the only sign of life.
func (s series) newestClosed() int {
	if s.followsGap(s.newest()) {
		return s.newest()
	}
	return s.secondNewest()
}

// newestCounted leaves out the newest bucket where another soon follows, since
// a mean or a ratio of little data can also read far too high. For a pod's own
// series that only makes it busy.
func (s series) newestCounted(grouped bool, settledBy time.Time) int {
	newest := s.newest()
	if grouped || newest == 0 || s.reports[newest].Start.Sub(s.reports[newest-1].Start) > patience || s.newestBefore(settledBy) == newest {
		return newest
	}
	return newest - 1
}

// newestBefore is the newest bucket that ended by a moment, or -1.
func (s series) newestBefore(moment time.Time) int {
	return s.countBefore(moment.Add(1-s.width)) - 1
}

// newestSettled is the newest whole bucket that ended by a moment. Without one
// it is the oldest, and proves nothing if the series began within the window.
func (s series) newestSettled(moment time.Time) (index int, proven bool) {
	index = min(s.newestBefore(moment), s.newestWhole())
	// Two cut buckets meet at a gap. More in a row are a metric that comes in bursts.
	for steps := 0; steps < neighbours && index >= 0 && s.isCut(index); steps++ {
		index--
	}
	if index >= 0 {
		return index, true
	}
	allEnded, beganEarlier := s.newestBefore(moment) == s.newest(), s.newest() > 0 && !s.followsGap(0) && !s.isCut(0)
	return 0, allEnded || beganEarlier
}

// highest returns the newest of the highest buckets from one index to another.
func (s series) highest(first, last int) int {
	highest := min(first, last)
	for index := highest; index <= last; index++ {
		if s.reports[index].Value >= s.reports[highest].Value {
			highest = index
		}
	}
	return highest
}

// levelAt looks back one refresh, as buckets finer than a source's reports are
// filled with 0 between them.
func (s series) levelAt(index int) float64 {
	return s.reports[s.highest(s.newestBefore(s.end(index).Add(-usualRefresh))+1, index)].Value
}

// repeatedFor is how long a bucket's value has been repeated exactly, as it is
// after a gauge's source stops. A round value may well be a limit that is
// really reached, and one that has always been the same is a constant.
func (s series) repeatedFor(index int, held *store.Point) time.Duration {
	report, first := s.reports[index], index
	for first > 0 && s.reports[first-1].Value == report.Value {
		first--
	}
	since := s.reports[first].Start
	if first == 0 {
		if held == nil || held.Value != report.Value || held.Carried == 0 {
			return 0
		}
		since = held.Start.Add(held.Offset - held.Carried)
	}
	hundredths, repeated := 100*report.Value, report.Start.Sub(since)
	if math.Abs(hundredths-math.Round(hundredths)) < 1e-6 || repeated > longestRepeat {
		return 0
	}
	return max(repeated, 0)
}
