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
	// Shortage is set for NoQuota, NoAllowance and NoAdHocAllowance.
	Shortage Shortage `json:"shortage,omitzero"`
}

// Shortage says what bounds Tidemark's requests.
type Shortage struct {
	// Cause is empty where it is unknown.
	Cause Cause `json:"cause,omitempty"`
	// Limit is Datadog's requests in each Period, or 0 if it has stated none.
	Limit  int           `json:"limit,omitempty"`
	Period time.Duration `json:"period,omitempty"`
	// Reset is when requests resume, for Throttled and LimitSpent. It is in UTC
	// and whole seconds, so that faults can be compared with ==.
	Reset time.Time `json:"reset,omitzero"`
}

// Cause classifies a Shortage. Each has a remedy of its own.
type Cause string

// The causes of a Shortage.
const (
	// Throttled is a 429 from Datadog.
	Throttled Cause = "Throttled"
	// LimitSpent is a limit of which only the part reserved for other clients is left.
	LimitSpent Cause = "LimitSpent"
	// OtherClients leave Tidemark less than its share of the limit.
	OtherClients Cause = "OtherClients"
	// QuotaShare and HourlyCap are Tidemark's own settings.
	QuotaShare Cause = "QuotaShare"
	HourlyCap  Cause = "HourlyCap"
)

// StopsAll reports whether no request at all is made until the limit resets.
func (s Shortage) StopsAll() bool { return s.Cause == Throttled || s.Cause == LimitSpent }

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
	// NoAllowance is one namespace's part of that share.
	NoAllowance FaultKind = "NoAllowance"
	// NoAdHocAllowance is its part of what is allowed for ad-hoc queries.
	NoAdHocAllowance FaultKind = "NoAdHocAllowance"
	Outage           FaultKind = "Outage"
)

// Failed reports whether there is a fault.
func (f Fault) Failed() bool { return f.Kind != "" }

// IsNoData reports whether Datadog answered the query, with an empty window.
func (f Fault) IsNoData() bool { return f.Kind == Empty || f.Kind == Absent || f.Kind == Late }

// IsShortage reports whether the fault is a wait for quota.
func (f Fault) IsShortage() bool {
	return f.Kind == NoQuota || f.Kind == NoAllowance || f.Kind == NoAdHocAllowance
}

// MayBeOneQuery reports whether a single query can cause this for its whole batch.
func (f Fault) MayBeOneQuery() bool {
	return f.Kind == Rejected || f.Kind == TooLarge || f.Kind == Unusable
}
