package quota

import (
	"time"

	"golang.org/x/time/rate"
)

// Cap holds several budgets together to so many requests an hour. A nil Cap holds nothing.
type Cap struct{ bucket *rate.Limiter }

// NewCap returns nil for 0.
func NewCap(hourly int) *Cap {
	if hourly == 0 {
		return nil
	}
	return &Cap{rate.NewLimiter(rate.Limit(hourlyRate(hourly)), max(int(burstPart*float64(hourly)), 1))}
}

// hourlyRate leaves room for a burst within the hour.
func hourlyRate(hourly int) float64 { return (1 - burstPart) * float64(hourly) / time.Hour.Seconds() }

func (c *Cap) wait(now time.Time) time.Duration {
	if c == nil {
		return 0
	}
	return timeToAccrue(1-c.bucket.TokensAt(now), float64(c.bucket.Limit()))
}

func (c *Cap) spend(now time.Time) {
	if c != nil {
		c.bucket.ReserveN(now, 1)
	}
}
