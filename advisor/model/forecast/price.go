package forecast

import "math"

const (
	// aim is the share of the budget to spend. The rest is for bad luck.
	aim = 0.85
	// At a budget of 1%, an overloaded minute raises the price by 7% permanently,
	// and by 3% more for about half a day.
	lastingGain, briefGain = 0.07, 0.03
	briefMemory            = 12 * hour
	// The logarithm of the price rises by no more than these, so that an overload
	// which no headroom could have prevented does not raise the cost for ever.
	lastingLimit, briefLimit = 4, 3
)

// price is what an overloaded minute is taken to cost. Feedback moves it until
// overload meets the budget. One price for all minutes spends the budget where
// covering demand is dearest, which a fixed quantile would not.
type price struct {
	budget float64
	// lasting and brief add up to the logarithm of the price, in usual spreads.
	lasting, brief float64
	// spread is a load. With it, the price follows a service that grows.
	spread average
}

func newPrice(budget float64) price { return price{budget: budget, lasting: -math.Log(budget)} }

func (p *price) observe(overloaded bool) {
	// A count of overloads varies by its square root, so this gain keeps the price equally steady under any budget.
	gain := math.Sqrt(0.01 / p.budget)
	p.lasting += gain * lastingGain * (count(overloaded) - aim*p.budget)
	p.lasting = min(max(p.lasting, 0), lastingLimit-math.Log(p.budget))
	p.brief += gain*briefGain*(count(overloaded)-p.budget) - p.brief/briefMemory
	p.brief = min(p.brief, briefLimit)
}

func (p *price) observeSpread(load float64) { p.spread.add(load, week) }

// inReplicas returns the price in replica-minutes.
func (p *price) inReplicas(perReplica float64) float64 {
	return math.Exp(p.lasting+p.brief) * (p.spread.value/perReplica + 1)
}

func count(happened bool) float64 {
	if happened {
		return 1
	}
	return 0
}
