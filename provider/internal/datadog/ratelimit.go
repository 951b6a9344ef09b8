package datadog

import (
	"net/http"
	"strconv"
	"time"
)

// longestPeriod keeps a garbled header from stopping requests for good.
const longestPeriod = 24 * time.Hour

// RateLimit is what a reply's X-RateLimit headers say.
type RateLimit struct {
	// Limit is the requests allowed in each Period, and Remaining what is left.
	Limit, Remaining int
	Period           time.Duration
	// Reset is the time until the next period starts.
	Reset time.Duration
}

func parseRateLimit(header http.Header) *RateLimit {
	complete := true
	number := func(name string) int {
		value, err := strconv.ParseInt(header.Get("X-Ratelimit-"+name), 10, 32)
		complete = complete && err == nil
		return max(int(value), 0)
	}
	limit := RateLimit{
		Limit:     number("Limit"),
		Remaining: number("Remaining"),
		Period:    time.Duration(number("Period")) * time.Second,
		Reset:     time.Duration(number("Reset")) * time.Second,
	}
	if !complete || limit.Limit == 0 || limit.Period == 0 || limit.Period > longestPeriod {
		return nil
	}
	limit.Remaining, limit.Reset = min(limit.Remaining, limit.Limit), min(limit.Reset, limit.Period)
	return &limit
}
