package quota

import (
	"math"
	"time"
)

const (
	// Queries with no data are slowed as if their namespace were emptyFactor times as large.
	emptyFactor = 4
	// Among many small namespaces an equal share is tiny, and would cost an ordinary
	// one its values. So the first assuredClaim requests of each claim are made at
	// least twice in a value's life, as far as assuredPart of the supply allows.
	assuredClaim, assuredPart = 8, 1.0 / 3
	// roundingError forgives 35 additions of 1/35 for not making 1.
	roundingError = 1e-6
)

// Group is queries that are refreshed at one period, and can share batches.
type Group struct {
	Namespace string
	Window    time.Duration
	// Empty is set for queries with no data.
	Empty bool
}

// Room is how many batches some queries fill.
type Room struct {
	// Waiting is the part of All that is not being refreshed yet.
	All, Waiting float64
}

// Shares divides requests between namespaces by max-min fairness: those that
// claim no more than the share keep the usual period, and the others get one
// share each. Its figures are in requests for each usual period.
type Shares struct {
	// Wanted is what refreshes would take if none were slowed. After Fit,
	// Projected is what they take, and Punctual the part that is not slowed.
	Wanted, Projected, Punctual float64

	claims                 map[string]*claim // by namespace
	windows                map[time.Duration][]part
	supply, share, longest float64
	// assuredStretch is the most for a claim of up to assuredClaim.
	assuredStretch float64
}

// claim is a namespace's requests in a round, for queries with data and without.
type claim struct{ live, empty float64 }

type part struct {
	Room
	claim *claim
	empty bool
}

// NewShares counts each namespace's claim. All who use a window split the empty
// room in its last batch, so a window of its own costs a namespace a request.
func NewShares(groups map[Group]Room) *Shares {
	s := &Shares{claims: map[string]*claim{}, windows: map[time.Duration][]part{}}
	filled := map[time.Duration]float64{}
	for group, room := range groups {
		if s.claims[group.Namespace] == nil {
			s.claims[group.Namespace] = &claim{}
		}
		s.windows[group.Window] = append(s.windows[group.Window], part{room, s.claims[group.Namespace], group.Empty})
		filled[group.Window] += room.All
	}
	for window, parts := range s.windows {
		s.Wanted += batchesFor(filled[window])
		unfilled := (batchesFor(filled[window]) - filled[window]) / float64(len(parts))
		for _, p := range parts {
			if p.empty {
				p.claim.empty += p.All + unfilled
			} else {
				p.claim.live += p.All + unfilled
			}
		}
	}
	return s
}

// Fit finds the largest share that a supply can keep up. Queries with no data
// keep to a Stretch of longest where they can, as a workload at zero waits on one.
func (s *Shares) Fit(supply, longest float64) {
	if math.Abs(supply-s.supply) < s.supply/100 {
		return
	}
	s.supply, s.share, s.longest = supply, math.Inf(1), longest
	var assured float64
	for _, c := range s.claims {
		assured += min(c.live, assuredClaim)
	}
	s.assuredStretch = max(longest/2, assured/(assuredPart*supply))
	if s.Wanted > supply {
		fits, exceeds := roundingError, emptyFactor*s.Wanted
		for exceeds > 1.0001*fits {
			if s.share = math.Sqrt(fits * exceeds); s.project() > supply {
				exceeds = s.share
			} else {
				fits = s.share
			}
		}
		s.share = fits
	}
	s.project()
}

// Stretch is the period of a namespace's queries, in usual periods.
func (s *Shares) Stretch(namespace string, empty bool) float64 {
	return s.stretch(s.claims[namespace], empty)
}

// LongestStretch is that of the slowest queries.
func (s *Shares) LongestStretch() float64 {
	longest := 1.0
	for _, c := range s.claims {
		longest = max(longest, s.stretch(c, c.empty > 0))
	}
	return longest
}

// Weight is the claim by which a namespace's queries are slowed, in whole requests.
func (s *Shares) Weight(namespace string, empty bool) int {
	return int(s.claims[namespace].weight(empty) + roundingError)
}

// project returns what the present share costs once all queries are being
// refreshed. A window's fastest queries are sent even if they fill no batch.
func (s *Shares) project() (cost float64) {
	var waiting float64
	s.Punctual = 0
	for _, parts := range s.windows {
		var fastest, fastestRoom float64
		for _, p := range parts {
			frequency := 1 / s.stretch(p.claim, p.empty)
			cost, waiting = cost+frequency*p.All, waiting+frequency*p.Waiting
			if frequency > fastest+roundingError {
				fastest, fastestRoom = frequency, 0
			}
			if frequency > fastest-roundingError {
				fastestRoom += p.All
			}
		}
		cost += fastest * (batchesFor(fastestRoom) - fastestRoom)
		if fastest == 1 {
			s.Punctual += batchesFor(fastestRoom)
		}
	}
	s.Projected = cost - waiting
	return cost
}

func (s *Shares) stretch(c *claim, empty bool) float64 {
	live := c.weight(false)
	stretch := max(min(live/s.share, s.assuredStretch*max(live/assuredClaim, 1)), 1)
	if c == nil || !empty {
		return stretch
	}
	withinShare := emptyFactor * c.empty / s.share
	return max(stretch, min(c.weight(true)/s.share, max(s.longest, withinShare)))
}

func (c *claim) weight(empty bool) float64 {
	switch {
	case c == nil:
		return 0
	case empty:
		return emptyFactor * (c.live + c.empty)
	}
	return c.live
}

func batchesFor(room float64) float64 { return math.Ceil(room - roundingError) }
