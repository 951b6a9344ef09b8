package quota

import "time"

// Allowance is a stock of requests that refills at a part of a Budget's rate.
// Requests that draw on it must fit the Budget too. Call Set before each use.
type Allowance struct {
	size, left, perSecond float64
	updated               time.Time
}

// Set refills the stock for the time that has passed, and follows changes in the Budget.
func (a *Allowance) Set(now time.Time, perSecond, size float64) {
	refill := a.perSecond*now.Sub(a.updated).Seconds() + max(size-a.size, 0)
	*a = Allowance{size: size, left: min(a.left+refill, size), perSecond: perSecond, updated: now}
}

// Wait returns how long until a request can be made that leaves some in stock.
func (a *Allowance) Wait(leave int) time.Duration {
	return timeToAccrue(min(float64(1+leave), a.size)-a.left, a.perSecond)
}

// Spend draws one request.
func (a *Allowance) Spend() { a.left-- }

// Refund undoes a Spend.
func (a *Allowance) Refund() { a.left = min(a.left+1, a.size) }
