package store

import "time"

// Key identifies one question to Datadog. All who ask it share one Result.
type Key struct {
	// Query has its variables expanded, so it must not be shown.
	Query  string
	Window time.Duration
	// Grouped asks for a point for each series, where otherwise one series must come.
	Grouped bool
	// FillAge is set for a query that puts 0 in empty buckets. It is the query's
	// maximum age, and so the longest that such a 0 may stand for data on its way.
	FillAge time.Duration `json:",omitzero"`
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
	// Slowed says why the next refresh is planned for later than usual, if it is.
	Slowed Fault `json:"slowed,omitzero"`
	// Due is when it should be replaced. Long after that, nobody vouches for it.
	Due time.Time `json:"due,omitzero"`
	// Apart is set for a query that is kept out of batches.
	Apart bool `json:"apart,omitempty"`
	// Inherited is set when another process fetched it, or this one in another role.
	Inherited bool `json:"-"`
}

// IsOwn reports whether there is a result, and this process fetched it.
func (r *Result) IsOwn() bool { return r != nil && !r.Inherited }

// IsSound reports whether a result has the shape that a key asks for, and times that can be true.
func (r *Result) IsSound(key Key, now time.Time) bool {
	if !key.Grouped {
		return len(r.Groups) == 0 && (r.Point == nil && r.Fault.Failed() || r.Point != nil && r.Point.isSound(key, now))
	}
	for _, point := range r.Groups {
		if !point.isSound(key, now) {
			return false
		}
	}
	return r.Point == nil && (len(r.Groups) > 0 || r.Fault.Failed())
}
