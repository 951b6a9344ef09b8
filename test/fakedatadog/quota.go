package fakedatadog

import (
	"net/http"
	"strconv"
	"time"
)

// SetRateLimit allows so many v1 requests in each period, a whole number of
// seconds. Periods align to the calendar, not to the first request. A limit of
// 0 removes the limit and its headers.
func (s *Server) SetRateLimit(limit int, period time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.quota = quota{limit: limit, periodSeconds: int64(period.Seconds())}
}

// SetRateLimitV2 is SetRateLimit for v2, which has a limit of its own: 300 in 10 s, where recorded.
func (s *Server) SetRateLimitV2(limit int, period time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.quotaV2 = quota{limit: limit, periodSeconds: int64(period.Seconds())}
}

type quota struct {
	limit         int
	periodSeconds int64
	// used counts the requests in the period that ends at the epoch second periodEnd.
	used      int
	periodEnd int64
}

func (q *quota) take(now time.Time) (allowed bool) {
	if q.limit == 0 {
		return true
	}
	if end := (now.Unix()/q.periodSeconds + 1) * q.periodSeconds; end != q.periodEnd {
		q.used, q.periodEnd = 0, end
	}
	q.used++
	return q.used <= q.limit
}

func (q *quota) describe(now time.Time, header http.Header) {
	if q.limit == 0 {
		return
	}
	header.Set("X-RateLimit-Limit", strconv.Itoa(q.limit))
	header.Set("X-RateLimit-Period", strconv.FormatInt(q.periodSeconds, 10))
	header.Set("X-RateLimit-Remaining", strconv.Itoa(max(0, q.limit-q.used)))
	header.Set("X-RateLimit-Reset", strconv.FormatInt(q.periodEnd-now.Unix(), 10))
}
