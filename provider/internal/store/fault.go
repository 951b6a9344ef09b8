package store

import "time"

// Fault says why a refresh gave no point.
type Fault struct {
	Kind FaultKind `json:"kind"`
	// Detail is what Datadog or the network said. It holds no key, but for
	// Rejected it may quote the expanded query.
	Detail string `json:"detail,omitempty"`
	// Series counts them, for SeveralSeries.
	Series int `json:"series,omitempty"`
	// OnlyNulls tells a series without values from none, for Empty and Absent.
	OnlyNulls bool `json:"onlyNulls,omitempty"`
	// Lag is the age of the point that a wider window held, for Late.
	Lag time.Duration `json:"lag,omitempty"`
}

// FaultKind classifies a Fault.
type FaultKind string

// The kinds of Fault.
const (
	// Empty is a window without values, before a wider one has been seen.
	Empty FaultKind = "Empty"
	// Absent is a window without values, and a wider one without any either.
	Absent FaultKind = "Absent"
	// Late is a window without values, although a wider one has some.
	Late          FaultKind = "Late"
	SeveralSeries FaultKind = "SeveralSeries"
	// Rejected is Datadog's refusal of the query's text.
	Rejected FaultKind = "Rejected"
	// TooLarge is a reply over the size cap.
	TooLarge FaultKind = "TooLarge"
	// Unusable is a failure that may or may not be the query's doing: a 422, or
	// series that cannot be read or matched to their queries.
	Unusable FaultKind = "Unusable"
	BadKeys  FaultKind = "BadKeys"
	// NoQuota is the organisation's rate limit, or Tidemark's share of it.
	NoQuota FaultKind = "NoQuota"
	// NoAllowance is the part of that share for one namespace or for ad-hoc queries.
	NoAllowance FaultKind = "NoAllowance"
	Outage      FaultKind = "Outage"
)

// Failed reports whether there is a fault.
func (f Fault) Failed() bool { return f.Kind != "" }

// MayBeOneQuery reports whether a single query can cause this for its whole batch.
func (f Fault) MayBeOneQuery() bool {
	return f.Kind == Rejected || f.Kind == TooLarge || f.Kind == Unusable
}
