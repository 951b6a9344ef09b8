package forecaster

import (
	"slices"
	"time"
)

const (
	lagsKept = 15
	// lagSlack keeps a lag of about a minute and a half from flapping between two.
	lagSlack = 45 * time.Second
)

// lag is the usual age of the newest minute at the last moment that it is
// acted on, which covers a coarse rollup and slow refreshes as well as a late
// metric. It is a median, so an outage does not move it.
type lag struct {
	// value is whole minutes, at least one.
	value  time.Duration
	recent []time.Duration
}

// observe is told when the successor of a minute arrived. A value that stays
// the newest for one minute, as in a replay, counts by its age on arrival.
func (l *lag) observe(previous, now time.Time) {
	if len(l.recent) == lagsKept {
		l.recent = slices.Delete(l.recent, 0, 1)
	}
	l.recent = append(l.recent, now.Sub(previous)-time.Minute)
	if len(l.recent) < lagsKept/3 {
		return
	}
	sorted := slices.Sorted(slices.Values(l.recent))
	if median := sorted[len(sorted)/2]; (median - l.value).Abs() > lagSlack {
		l.set(median)
	}
}

func (l *lag) set(age time.Duration) { l.value = max(age.Round(time.Minute), time.Minute) }
