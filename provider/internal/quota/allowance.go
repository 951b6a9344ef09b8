package quota

import (
	"time"

	"golang.org/x/time/rate"
)

// Allowance is a part of a Budget's rate, set aside for one use. Requests that
// draw on it must fit the Budget too.
type Allowance struct {
	bucket *rate.Limiter
}

// NewAllowance returns a full allowance.
func NewAllowance(perSecond float64, burst int) Allowance {
	return Allowance{rate.NewLimiter(rate.Limit(perSecond), burst)}
}

// SetRate follows a change in the Budget's rate.
func (a Allowance) SetRate(now time.Time, perSecond float64) {
	a.bucket.SetLimitAt(now, rate.Limit(perSecond))
}

// Left is how many requests could be made at once.
func (a Allowance) Left(now time.Time) float64 { return a.bucket.TokensAt(now) }

// Full reports whether the allowance is as good as new.
func (a Allowance) Full(now time.Time) bool { return a.Left(now) >= float64(a.bucket.Burst()) }

// Wait returns how long until a request can be made that leaves some in hand.
func (a Allowance) Wait(now time.Time, leave int) time.Duration {
	return waitFor(a.bucket, now, float64(1+leave))
}

// Spend draws one request.
func (a Allowance) Spend(now time.Time) { a.bucket.ReserveN(now, 1) }

// Refund undoes one Spend.
func (a Allowance) Refund(now time.Time) { a.bucket.ReserveN(now, -1) }
