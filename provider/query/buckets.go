package query

import (
	"slices"
	"time"
)

const (
	// Settling is how long a closed bucket is given to fill before it may remove
	// replicas, and so the most that caution adds to a real scale-down.
	Settling = 2 * time.Minute
	// windowStep makes like rollups share a window, and so their requests.
	windowStep = 5 * time.Minute
)

// Partial says what a bucket that is still filling shows of its final value.
type Partial int

// The kinds of partial bucket.
const (
	// Misleading is a ratio or a percentile of little data, which can read far too high.
	Misleading Partial = iota
	// Sample is a mean of the reports so far.
	Sample
	// LowerBound is a count, which can only rise.
	LowerBound
)

// Buckets is what a query's text says of its buckets.
type Buckets struct {
	// Widest is the widest rollup that it states, or 0.
	Widest time.Duration
	// Filled is set if an empty bucket reads 0.
	Filled bool
	// WindowBound is set if another window would give its value other units.
	WindowBound bool
	Partial     Partial
}

// Buckets reads a whole query.
func (n *Node) Buckets() Buckets {
	resolution, err := n.Resolution()
	return Buckets{Widest: resolution.Coarsest, Filled: n.Contains((*Node).fillsZeros), WindowBound: err != nil, Partial: n.partial()}
}

// fillsZeros is true of what also puts 0 in buckets whose data has yet to arrive.
func (n *Node) fillsZeros() bool {
	return n.Calls("default_zero", "default") || n.has("fill", "zero", "0", "0.0")
}

// partial trusts only one metric: the terms of arithmetic may arrive apart.
func (n *Node) partial() Partial {
	if n.Calls("default_zero") {
		n = n.Args[0]
	}
	switch {
	case n.By != "" || !slices.Contains([]string{"avg", "sum", "min", "max"}, n.Aggregator):
		return Misleading
	case n.Aggregator == "sum" && (n.has("as_count") || n.has("as_rate") || n.has("rollup", "sum")): // over sources and over time
		return LowerBound
	}
	return Sample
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
