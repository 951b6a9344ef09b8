package schedule

import (
	"math"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/quota"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

const (
	// namespacePart of the budget's rate refills each namespace's allowance.
	namespacePart = 0.1
	// Finding one bad query among 35 takes 12 requests, and finding that all are
	// bad takes 68. The last requests of an allowance are kept for batches of
	// working queries, and retries of known bad ones stop first.
	namespaceBurst  = 96
	leftByNewcomers = 24
	leftByRetries   = 48

	// Ad-hoc queries get one part of the rate, or a smaller when autoscalers are
	// already being slowed down.
	adHocPart      = 0.2
	adHocPartShort = 0.05
	adHocBurst     = 30
)

// price is what a job needs besides one request from the budget.
type price struct {
	// yields is set for work that must leave room for the next round of refreshes.
	yields bool
	// rationed is set for work that draws on a namespace's allowance, and must
	// leave that many requests in it.
	rationed bool
	leave    int
}

// admit pays for a job and returns 0, or says how long to wait and for what.
func (s *Scheduler) admit(now time.Time, job *Job) (time.Duration, store.FaultKind) {
	if job.isAdHoc() {
		s.adHocAllowance.SetRate(now, s.adHocPart(now)*s.budget.Rate())
		return s.pay(now, math.MaxInt, &s.adHocAllowance, 0)
	}
	cost := s.priceOf(now, job)
	var leaveInBudget int
	if cost.yields {
		leaveInBudget = s.currentDemand().tracked
	}
	if !cost.rationed {
		return s.pay(now, leaveInBudget, nil, 0)
	}
	return s.pay(now, leaveInBudget, s.fullestAllowance(now, job), cost.leave)
}

func (s *Scheduler) priceOf(now time.Time, job *Job) price {
	switch job.purpose {
	case refresh, probe:
		if s.currentDemand().surplusWindows[job.entries[0].key.Window] && s.isShort(now) {
			return price{yields: true, rationed: true, leave: leftByRetries}
		}
		return price{}
	case firstFetch:
		// A full batch is as thrifty as any refresh; a trickle of new queries is not.
		isNew := slices.ContainsFunc(job.entries, func(e *entry) bool { return !e.tried })
		return price{yields: true, rationed: isNew && !job.full, leave: leftByNewcomers}
	case bisection:
		if job.entries[0].proven && !job.probes {
			return price{rationed: true}
		}
		return price{yields: true, rationed: true, leave: leftByNewcomers}
	case retryAlone:
	}
	return price{yields: true, rationed: true, leave: leftByRetries}
}

func (s *Scheduler) pay(now time.Time, leaveInBudget int, allowance *quota.Allowance, leaveInAllowance int) (time.Duration, store.FaultKind) {
	wait, lacking := s.budget.Wait(now, leaveInBudget), store.NoQuota
	if allowance != nil {
		if longer := allowance.Wait(now, leaveInAllowance); longer > wait {
			wait, lacking = longer, store.NoAllowance
		}
	}
	if wait > 0 {
		return wait, lacking
	}
	s.budget.Spend(now)
	if allowance != nil {
		allowance.Spend(now)
	}
	return 0, ""
}

// fullestAllowance lets any namespace in a job pay for it, so that one whose
// allowance is spent holds up nobody else.
func (s *Scheduler) fullestAllowance(now time.Time, job *Job) *quota.Allowance {
	var fullest *quota.Allowance
	refill := namespacePart * s.budget.Rate()
	for _, e := range job.entries {
		allowance, known := s.namespaceAllowances[e.namespace()]
		if !known {
			allowance = quota.NewAllowance(refill, namespaceBurst)
			s.namespaceAllowances[e.namespace()] = allowance
		}
		allowance.SetRate(now, refill)
		if fullest == nil || allowance.Left(now) > fullest.Left(now) {
			fullest = &allowance
		}
	}
	return fullest
}

func (s *Scheduler) adHocPart(now time.Time) float64 {
	if s.isShort(now) {
		return adHocPartShort
	}
	return adHocPart
}
