package query

import (
	"regexp"
	"time"
)

const (
	// Settling is how long a closed bucket is given to fill before it may remove
	// replicas, and so the most that caution adds to a real scale-down.
	Settling = 2 * time.Minute
	// windowStep makes like rollups share a window, and so their requests.
	windowStep = 5 * time.Minute
)

// zeroFill also puts 0 in buckets whose data has yet to arrive.
var zeroFill = regexp.MustCompile(`\bdefault(?:_zero)? ?\(|\.fill\( ?(?:zero|0)\b`)

// Buckets is what a query's text says of its buckets.
type Buckets struct {
	// Widest is the widest rollup that it states, or 0.
	Widest time.Duration
	// Filled is set if an empty bucket reads 0.
	Filled bool
	// WindowBound is set if another window would give its value other units.
	WindowBound bool
}

// BucketsOf reads a checked query.
func BucketsOf(text string) Buckets {
	resolution, err := ResolutionOf(text)
	return Buckets{Widest: resolution.Coarsest, Filled: zeroFill.MatchString(text), WindowBound: err != nil}
}

// MaxAge raises a maximum age to what wide buckets need. Age counts from the
// start of the newest closed bucket, which is two rollups and the metric's lag
// old by the time that it is replaced.
func (b Buckets) MaxAge(stated time.Duration) time.Duration {
	if b.Widest <= DefaultRollup {
		return stated
	}
	return max(stated, 2*b.Widest+max(b.Widest, time.Minute))
}

// DefaultWindow holds a whole settled bucket, and the one before it. It is 0
// where --window's default does, or where the window must not be changed.
func (b Buckets) DefaultWindow() time.Duration {
	if b.Widest <= DefaultRollup || b.WindowBound {
		return 0
	}
	return (b.MaxAge(0) + Settling + 2*b.Widest + windowStep - 1).Truncate(windowStep)
}
