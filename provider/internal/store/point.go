package store

import "time"

// Point is what one reply showed of a series. Package settle explains the terms.
// Times are offsets from Start where they can be, as those compress well.
type Point struct {
	// Start is that of the newest closed bucket, from which the point's age counts.
	Start time.Time `json:"start"`
	// Width is that of a bucket, or 0 where it is unknown.
	Width time.Duration `json:"width,omitempty"`

	// Value is the best estimate of the present. Offset and Carried are as in a Bucket.
	Value   float64       `json:"value"`
	Offset  time.Duration `json:"offset,omitempty"`
	Carried time.Duration `json:"carried,omitempty"`
	// Newest is the newest bucket that counts. If it is not the estimate, it may be partial.
	Newest Bucket `json:"newest,omitzero"`
	// Peak is set where a bucket since the newest settled one reads higher.
	Peak Bucket `json:"peak,omitzero"`
	// Settled is the offset of the newest settled bucket.
	Settled time.Duration `json:"settled,omitempty"`
	Trend   Trend         `json:"trend,omitempty"`

	// FirstSeen and LastSeen are the first and the latest refresh with this Start.
	FirstSeen time.Time `json:"firstSeen"`
	LastSeen  time.Time `json:"lastSeen"`
	// Slowdown is how much later than usual the next refresh is planned.
	Slowdown time.Duration `json:"slowdown,omitempty"`
	// Lateness is how long after the first data the slowest has lately arrived.
	Lateness time.Duration `json:"lateness,omitempty"`
	// Lag is how long a filled series' data takes to arrive, which its replies do not show.
	Lag time.Duration `json:"lag,omitempty"`
	// Skew is how far Datadog's clock is ahead. The times here allow for it.
	Skew time.Duration `json:"skew,omitempty"`

	// Arrivals is nil in a point that another process fetched.
	Arrivals *Arrivals `json:"-"`
}

// replicaSkew is how far ahead another replica's clock may be. A point from the future would never expire.
const replicaSkew = time.Minute

func (p *Point) isSound(key Key, now time.Time) bool {
	for _, offset := range []time.Duration{p.Offset, p.Newest.Offset, p.Peak.Offset, p.Settled, p.Carried, p.Newest.Carried, p.Lag} {
		if offset.Abs() > key.Window+time.Hour {
			return false
		}
	}
	return p.Width >= 0 && p.Slowdown >= 0 && p.Lateness >= 0 && p.Lag >= 0 && p.Start.Sub(now) <= replicaSkew && p.LastSeen.Sub(now) <= replicaSkew
}

// Bucket is a finite value, and its bucket's offset from a Point's Start.
type Bucket struct {
	Value  float64       `json:"value"`
	Offset time.Duration `json:"offset,omitempty"`
	// Carried is how far Datadog may have carried a gauge forward into the bucket.
	Carried time.Duration `json:"carried,omitempty"`
}

// Trend says how a Point's value stands to the last settled one.
type Trend string

// The trends. A point without one is steady or falling.
const (
	// Rising is over twice the settled value.
	Rising Trend = "Rising"
	// Unsettled has no settled bucket in its window, as after a gap.
	Unsettled Trend = "Unsettled"
	// Restored has none either, but is back at the level from before the gap.
	Restored Trend = "Restored"
)

// Arrivals is what one reply leaves for the next to be compared with. It is
// shared, and must not be changed.
type Arrivals struct {
	// Reports are all that are known to have had data since From.
	Reports []Report
	From    time.Time
	// Changed is the first refresh at which the newest report was as it is.
	Changed time.Time
	// Newest is the start of the newest bucket that had data, and Lag its age on arrival.
	Newest time.Time
	Lag    time.Duration
	// LateUntil is the bucket at which the point's Lateness is forgotten, unless it is seen again.
	LateUntil time.Time
	// LateAgain is set once as much lateness has been seen twice. Once may be a host that caught up.
	LateAgain bool
	// Level is the last settled value. It is +Inf while there has been none.
	Level float64
	// Open is the highest that the newest bucket has read. ProofsOwed is how many more
	// buckets must come to what they read while open, before an open one counts.
	Open       Report
	ProofsOwed int
}

// Report is one bucket as Datadog reported it.
type Report struct {
	Start time.Time
	Value float64
}
