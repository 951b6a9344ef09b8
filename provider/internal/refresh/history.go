package refresh

import (
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// Rank is the most that requests for history must leave in the ad-hoc allowance.
// Like any account, a namespace's history leaves less while it has spent little.
type Rank int

// The ranks, most urgent first.
const (
	// Finishing marks a request that completes an answer on which quota has been spent already.
	Finishing Rank = 6
	// Awaited marks a request that a caller waits for.
	Awaited Rank = 12
	// Background marks a request that no caller waits for, so it has the lowest priority.
	Background Rank = 24
)

// AdmitHistory pays for one request and returns 0, or says how long to wait and
// why. Each that it admits must be given to CompleteHistory.
func (s *Scheduler) AdmitHistory(now time.Time, namespace string, rank Rank) (time.Duration, store.Fault) {
	s.replan(now)
	a := account{namespace: namespace, adHoc: true, purpose: awaitedHistory}
	if rank == Background {
		a.purpose = backgroundHistory
	}
	t := ticket{account: a, weight: int(s.spent[a])}
	if held := s.pay(now, t, int(rank)); held.wait > 0 {
		return held.wait, s.withShortage(now, held.fault)
	}
	s.spent[a]++
	return 0, store.Fault{}
}

// CompleteHistory learns of the rate limit from a reply, and nothing else: that
// a long window times out says little about short ones.
func (s *Scheduler) CompleteHistory(now time.Time, reply datadog.Reply) { s.budget.Observe(now, reply) }
