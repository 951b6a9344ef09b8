package decision

import (
	"slices"
	"time"
)

const (
	// readyLogSpan covers the slowest metrics, which reach Datadog 25 minutes late.
	readyLogSpan = 30 * time.Minute
	// readyLogSize covers several minutes of a hundred pods that keep failing their probes.
	readyLogSize = 1024
	// longestBlip is how long a pod may be unready at either end of a bucket, and still count for it.
	longestBlip = 15 * time.Second
)

// readyLog is how many pods have served lately, oldest first. A per-pod figure
// is minutes old, and only the pods of its own time turn it into a load.
// Copies of a History share it, so it is never changed in place.
type readyLog []readySpan

// readySpan lasts until the next one. The first also stands for all time before it.
type readySpan struct {
	from time.Time
	pods int32
}

// observed returns the log with the present added. keep is the oldest moment that a sample is from.
func (l readyLog) observed(seen *Observation, now, keep time.Time) readyLog {
	serving := min(seen.Pods.serving(), seen.StatusReplicas)
	if serving == 0 && seen.Replicas > 0 {
		serving = l.failing(seen.Pods.Running)
	}
	switch {
	case len(l) == 0:
		return reconstruct(seen.Pods.ReadySince, serving)
	case serving == l[len(l)-1].pods:
		return l
	}
	first := max(l.indexAt(Earlier(keep, now.Add(-readyLogSpan))), len(l)+1-readyLogSize)
	return slices.Concat(l[first:], readyLog{{now, serving}})
}

// failing is how many pods have the load while none is ready. Those that fail
// their probes for overload, at once or one by one, still run and report.
func (l readyLog) failing(running int32) int32 {
	if len(l) == 0 {
		return running
	}
	_, most := l.extremes()
	return max(min(most, running), l[len(l)-1].pods)
}

// reconstruct guesses the past of a target that is seen for the first time.
func reconstruct(readySince []time.Time, serving int32) readyLog {
	times := slices.SortedFunc(slices.Values(readySince), time.Time.Compare)
	times = times[max(len(times)-min(int(serving), readyLogSize-1), 0):]
	log := readyLog{{pods: serving - int32(len(times))}}
	for _, since := range times {
		if last := &log[len(log)-1]; last.from.Equal(since) {
			last.pods++
		} else {
			log = append(log, readySpan{since, last.pods + 1})
		}
	}
	return log
}

func (l readyLog) indexAt(moment time.Time) int {
	index := len(l) - 1
	for index > 0 && l[index].from.After(moment) {
		index--
	}
	return index
}

// during returns the spans that overlap a time.
func (l readyLog) during(from, until time.Time) readyLog {
	return l[l.indexAt(from) : max(l.indexAt(until.Add(-1)), l.indexAt(from))+1]
}

func (l readyLog) extremes() (fewest, most int32) {
	fewest, most = l[0].pods, l[0].pods
	for _, span := range l {
		fewest, most = min(fewest, span.pods), max(most, span.pods)
	}
	return fewest, most
}

// carriers is how many pods served while a sample was measured.
type carriers struct {
	// steady leaves out blips. Pods that came or went for good count for neither
	// it nor fewest, as a bucket's reports may be from before or after that.
	fewest, steady int32
	// grew is set if pods came.
	grew bool
}

func (l readyLog) carriersOf(sample Sample) carriers {
	start, end := sample.Time.Add(-sample.Carried), sample.Time.Add(sample.Width)
	if l[l.indexAt(start)].pods == 0 {
		start = sample.Time
	}
	fewest, _ := l.during(start, end).extremes()
	_, before := l.during(start.Add(-longestBlip), start.Add(1)).extremes()
	_, after := l.during(end.Add(-1), end.Add(longestBlip)).extremes()
	return carriers{fewest: fewest, steady: max(min(before, after), fewest), grew: l[l.indexAt(end.Add(-1))].pods > before}
}

// mostSince is the most pods that have served since a moment.
func (l readyLog) mostSince(moment time.Time) int32 {
	_, most := l[l.indexAt(moment):].extremes()
	return most
}
