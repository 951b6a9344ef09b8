package store

import "time"

// Key identifies one question to Datadog. All who ask it share one Result.
type Key struct {
	// Query has its variables expanded, so it must not be shown.
	Query  string
	Window time.Duration
	// Grouped asks for a point for each series, where otherwise one series must come.
	Grouped bool
}

// Result is what is known of a Key. It is plain data that means the same on
// any replica: how old a point may be is applied by whoever reads it.
type Result struct {
	// Point is the last good one, and outlives failed refreshes.
	Point *Point `json:"point,omitempty"`
	// Groups holds the points of a grouped query's latest refresh, by tag value.
	Groups map[string]Point `json:"groups,omitempty"`
	// Fault is zero when the latest refresh succeeded.
	Fault Fault `json:"fault,omitzero"`
	// Due is when it should be replaced. Long after that, nobody vouches for it.
	Due time.Time `json:"due,omitzero"`
	// Apart is set for a query that is kept out of batches.
	Apart bool `json:"apart,omitempty"`
	// Inherited is set when another process fetched it, or this one in another role.
	Inherited bool `json:"-"`
}

// IsOwn reports whether there is a result, and this process fetched it.
func (r *Result) IsOwn() bool { return r != nil && !r.Inherited }

// Point is a finite value chosen from a series.
type Point struct {
	Value float64 `json:"value"`
	// Start and Width describe its bucket. Width is 0 where it is unknown.
	Start time.Time     `json:"start"`
	Width time.Duration `json:"width,omitempty"`
	// FirstSeen and LastSeen are the first and the latest refresh that chose it.
	FirstSeen time.Time `json:"firstSeen"`
	LastSeen  time.Time `json:"lastSeen"`
	// Slowdown is how much later than usual the next refresh is planned.
	Slowdown time.Duration `json:"slowdown,omitempty"`
}
