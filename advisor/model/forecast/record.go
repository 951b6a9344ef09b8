package forecast

// A day that overloads badDay times the budget is bad, and badDays of them in a
// row are a failure. One flash crowd, even over midnight, spoils only two.
const badDay, badDays = 2, 3

// record judges the simulated replicas against the budget, a day of observed minutes at a time.
type record struct {
	budget float64
	// share is the fraction of minutes that were overloaded, over about the last three days.
	share average
	// failing lasts until a whole day has kept the budget.
	failing bool

	minutes, overloaded float64 // of today
	badBefore           int
}

func (r *record) observe(overloaded bool, horizon int) {
	r.share.add(count(overloaded), badDays*day)
	r.minutes++
	r.overloaded += count(overloaded)

	// One step in demand overloads a whole horizon, which may be all of a small budget.
	allowed := r.budget * day
	bad := r.overloaded > badDay*allowed+float64(horizon)
	r.failing = r.failing || (bad && r.badBefore >= badDays-1)
	if r.minutes < day {
		return
	}
	if r.badBefore++; !bad {
		r.badBefore = 0
	}
	r.failing = r.failing && r.overloaded > allowed
	r.minutes, r.overloaded = 0, 0
}
