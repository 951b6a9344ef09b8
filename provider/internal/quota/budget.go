// Package quota decides when a request fits in the rate limit that the whole
// organisation shares. Time is always an argument, and only a Cap is safe for
// concurrent use.
package quota

import (
	"math"
	"time"

	"golang.org/x/time/rate"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
)

const (
	// burstPart of a period's budget may be spent at once, and the rest accrues
	// evenly, so that no period sees more than the budget.
	burstPart = 0.1
	// leastPart of the limit is used however busy others seem, to keep learning.
	leastPart = 0.02
	// Below noticeableLoss of its share, the budget is said to be bounded by other clients.
	noticeableLoss = 0.98

	// Requests a second before the first successful reply, and after one that
	// states no limit.
	cautiousRate  = 5
	unlimitedRate = 200

	// resetMargin covers a Reset header that is rounded down to whole seconds.
	resetMargin = time.Second
)

// Config bounds Tidemark's part of the rate limit.
type Config struct {
	// Share is the part of the limit to use at most, in (0, 1].
	Share float64
	// Reserve is the part of the limit that is always left to others.
	Reserve float64
	// HourlyCap bounds requests whatever the limit is. 0 means no cap.
	HourlyCap int
	// Joint, if set, also bounds this budget together with others.
	Joint *Cap
	// Pause is the wait after a 429 that does not say how long to wait.
	Pause time.Duration
}

// Budget paces requests by what Datadog's replies say about the limit.
type Budget struct {
	config Config
	bucket *rate.Limiter

	answered  bool
	limit     datadog.RateLimit // zero until a reply states one
	remaining int               // as of seenAt, without requests in flight
	seenAt    time.Time
	resetAt   time.Time
	inFlight  int
	others    others
	holdUntil time.Time
	// throttled is set if a 429 began the hold.
	throttled bool
	// statedReset is the reset as messages give it: zero if Datadog gave none.
	statedReset time.Time
}

// NewBudget returns a budget that knows no limit yet.
func NewBudget(config Config) *Budget {
	b := &Budget{config: config}
	b.bucket = rate.NewLimiter(rate.Limit(b.steadyRate()), b.burst())
	return b
}

// Rate is the requests a second that may be made now.
func (b *Budget) Rate() float64 { return float64(b.bucket.Limit()) }

// Burst is how many requests may be made at once after a quiet time.
func (b *Budget) Burst() int { return b.bucket.Burst() }

// Wait returns how long until a request may be made. Work that can wait asks to
// leave some requests in hand for work that cannot; up to half the burst is left.
func (b *Budget) Wait(now time.Time, leave int) time.Duration {
	b.rollOver(now)
	if b.limit.Limit > 0 && b.spare(now) < 1 && b.holdUntil.Before(b.resetAt) && b.inFlight == 0 {
		b.holdUntil = b.resetAt
		b.noteReset(b.resetAt)
	}
	if now.Before(b.holdUntil) {
		return b.holdUntil.Sub(now)
	}
	if !b.holdUntil.IsZero() {
		// All is overdue by now, here and in other installations: resume at the
		// steady rate, not with a burst.
		b.holdUntil, b.throttled = time.Time{}, false
		b.bucket.ReserveN(now, max(int(b.bucket.TokensAt(now))-1, 0))
	}
	if b.limit.Limit > 0 && b.spare(now) < 1 {
		return resetMargin // the replies on their way will tell
	}
	return max(timeToAccrue(float64(1+min(leave, (b.Burst()-1)/2))-b.bucket.TokensAt(now), b.Rate()), b.config.Joint.wait(now))
}

// TimeFor returns how long the budget takes to accrue that many requests.
func (b *Budget) TimeFor(now time.Time, requests float64) time.Duration {
	untilReset := max(b.resetAt.Sub(now), 0)
	afterReset := requests - b.Rate()*untilReset.Seconds()
	if afterReset <= 0 {
		return seconds(requests / b.Rate())
	}
	return untilReset + seconds(afterReset/b.steadyRate())
}

// Spend records that a request starts. Each must be followed by one Observe.
func (b *Budget) Spend(now time.Time) {
	b.bucket.ReserveN(now, 1)
	b.config.Joint.spend(now)
	b.inFlight++
}

// Observe records how a request ended.
func (b *Budget) Observe(now time.Time, reply datadog.Reply) {
	b.inFlight--
	b.rollOver(now)
	wasAnswered, knewLimit := b.answered, b.limit.Limit > 0
	b.answered = b.answered || !reply.Fault.Failed() || reply.Fault.MayBeOneQuery()
	if reply.RateLimit != nil {
		b.learn(now, *reply.RateLimit)
	}
	if b.answered != wasAnswered || (b.limit.Limit > 0) != knewLimit {
		b.bucket = rate.NewLimiter(rate.Limit(b.steadyRate()), b.burst())
		b.bucket.ReserveN(now, min(1+b.inFlight, b.Burst()))
	}
	b.retune(now)
	if reply.Throttled() {
		b.hold(now, reply.RateLimit)
	}
}

// hold stops all requests after a 429.
func (b *Budget) hold(now time.Time, stated *datadog.RateLimit) {
	b.throttled = true
	if stated == nil {
		b.holdUntil, b.statedReset = now.Add(b.config.Pause), time.Time{}
		return
	}
	b.holdUntil = now.Add(stated.Reset + resetMargin)
	b.noteReset(b.holdUntil)
}

func (b *Budget) learn(now time.Time, stated datadog.RateLimit) {
	resetAt := now.Add(stated.Reset + resetMargin)
	drift, slice := resetAt.Sub(b.resetAt), max(stated.Period/12, min(stated.Period, time.Minute))
	switch {
	case stated.Limit != b.limit.Limit || stated.Period != b.limit.Period:
		b.others = others{}
		b.others.add(now, 0, slice)
		b.remaining = stated.Remaining
	case drift < -stated.Period/2:
		return // a slow reply from the period before
	case drift > stated.Period/2:
		b.others.add(now, stated.Limit-stated.Remaining-1, slice)
		b.remaining = stated.Remaining
	default:
		// Replies overtake each other, so the lowest figure is the newest.
		lowest := min(b.remaining, stated.Remaining)
		b.others.add(now, b.remaining-lowest-1, slice)
		b.remaining = lowest
	}
	b.limit, b.seenAt, b.resetAt = stated, now, resetAt
}

// rollOver starts a new period without waiting for a reply to announce it.
func (b *Budget) rollOver(now time.Time) {
	if b.limit.Limit == 0 || now.Before(b.resetAt) {
		return
	}
	b.seenAt = b.resetAt.Add(now.Sub(b.resetAt).Truncate(b.limit.Period))
	b.remaining, b.resetAt = b.limit.Limit, b.seenAt.Add(b.limit.Period)
	b.retune(now)
}

// spare estimates what is left of this period, above the reserve.
func (b *Budget) spare(now time.Time) float64 {
	reserve := math.Floor(b.config.Reserve * float64(b.limit.Limit))
	left := float64(b.remaining-b.inFlight) - reserve
	if b.inFlight == 0 && left >= 1 {
		// An estimate alone never stops the one request that would correct it.
		return max(left-b.others.rate()*now.Sub(b.seenAt).Seconds(), 1)
	}
	return left - b.others.rate()*now.Sub(b.seenAt).Seconds()
}

// retune spreads what is left evenly over the rest of the period.
func (b *Budget) retune(now time.Time) {
	allowed, burst := b.steadyRate(), b.burst()
	if b.limit.Limit > 0 {
		// Other installations may burst at the same moment, on the same old figure.
		burst = min(burst, max(int(b.spare(now)*b.others.ourPart()/2), 1))
		even := b.spare(now)/b.resetAt.Sub(now).Seconds() - b.others.rate()
		allowed = min(allowed, max(even, leastPart*b.limitRate()))
	}
	b.bucket.SetLimitAt(now, rate.Limit(allowed))
	b.bucket.SetBurstAt(now, burst)
}

// steadyRate is the rate for a whole period in which others go on as they have.
func (b *Budget) steadyRate() float64 {
	var allowed float64
	switch limit := b.limitRate(); {
	case limit > 0:
		unused := max((1-b.config.Reserve)*limit-b.others.rate(), leastPart*limit)
		allowed = (1 - burstPart) * min(b.config.Share*limit, unused)
	case b.answered:
		allowed = unlimitedRate
	default:
		allowed = cautiousRate
	}
	if b.config.HourlyCap > 0 {
		allowed = min(allowed, hourlyRate(b.config.HourlyCap))
	}
	return allowed
}

func (b *Budget) burst() int {
	burst := 1.0
	if b.limit.Limit > 0 {
		burst = burstPart * b.config.Share * float64(b.limit.Limit)
	} else if b.answered {
		burst = unlimitedRate
	}
	if b.config.HourlyCap > 0 {
		burst = min(burst, burstPart*float64(b.config.HourlyCap))
	}
	return max(int(burst), 1)
}

func (b *Budget) limitRate() float64 {
	if b.limit.Limit == 0 {
		return 0
	}
	return float64(b.limit.Limit) / b.limit.Period.Seconds()
}

func timeToAccrue(missing, perSecond float64) time.Duration {
	if missing <= 0 {
		return 0
	}
	return seconds(missing/perSecond) + time.Millisecond
}

func seconds(count float64) time.Duration {
	const longest = 365 * 24 * time.Hour // far from overflow
	return time.Duration(min(count, longest.Seconds()) * float64(time.Second))
}
