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

	// blanketRefusal is so many refusals of working queries, with no success
	// between, that the trouble is probably Datadog's. Bisection then slows to
	// pacedSplits requests a period, until something succeeds.
	blanketRefusal = 12
	pacedSplits    = 3

	// Ad-hoc queries get one part of the rate, or a smaller when autoscalers are
	// already being slowed down.
	adHocPart      = 0.2
	adHocPartShort = 0.05
	adHocBurst     = 30
	// leftByAdHocNames is kept for refreshing those that are read regularly.
	leftByAdHocNames = 5
)

// price is what a job needs besides one request from the budget.
type price struct {
	// yields is set for work that must leave room for the next round of refreshes.
	yields bool
	// rationed is set for work that draws on a namespace's allowance, and must
	// leave that many requests in it.
	rationed bool
	leave    int
	// refundable is set where only failures count, so that good queries are not
	// charged for a bad neighbour, or for trouble at Datadog.
	refundable bool
}

// admit pays for a job and returns 0, or says how long to wait and for what.
func (s *Scheduler) admit(now time.Time, job *Job) (time.Duration, store.Fault) {
	paced := job.purpose == bisection && job.isProven() && s.refusedInARow >= blanketRefusal
	if paced && now.Before(s.nextPacedSplit) {
		return s.nextPacedSplit.Sub(now), store.Fault{Kind: store.Unusable, Detail: "it is refusing every batch, including those that it accepted before"}
	}
	cost := s.priceOf(now, job)
	if paced {
		cost.leave = leftByRetries
	}

	var allowance *quota.Allowance
	var leaveInBudget int
	if job.isAdHoc() {
		s.adHocAllowance.SetRate(now, s.adHocPart(now)*s.budget.Rate())
		allowance, leaveInBudget, cost = &s.adHocAllowance, math.MaxInt, price{}
		if job.purpose != refresh {
			cost.leave = leftByAdHocNames
		}
	}
	if cost.rationed {
		allowance = s.fullestAllowance(now, job)
	}
	if cost.yields && !s.hasYieldedEnough(now, job) {
		leaveInBudget = s.currentDemand().ordinary
	}

	wait, lacking := s.budget.Wait(now, leaveInBudget), store.NoQuota
	if allowance != nil && allowance.Wait(now, cost.leave) > wait {
		wait, lacking = allowance.Wait(now, cost.leave), store.NoAllowance
	}
	if wait > 0 {
		return wait, store.Fault{Kind: lacking}
	}
	s.budget.Spend(now)
	if allowance != nil {
		allowance.Spend(now)
	}
	if cost.refundable {
		job.refundTo = allowance
	}
	if paced {
		s.nextPacedSplit = now.Add(s.config.RefreshPeriod / pacedSplits)
	}
	return 0, store.Fault{}
}

// hasYieldedEnough keeps a job from waiting for ever when refreshes alone want
// more than the budget gives.
func (s *Scheduler) hasYieldedEnough(now time.Time, job *Job) bool {
	longest := s.config.RefreshPeriod
	if job.purpose != firstFetch {
		longest += s.config.MaxSlowdown
	}
	return now.Sub(job.due) > longest
}

func (s *Scheduler) priceOf(now time.Time, job *Job) price {
	switch job.purpose {
	case refresh, canary:
		return price{}
	case surplusRefresh, probe:
		if e := job.entries[0]; e.surplus {
			// Beyond the longest period, slowing down no longer keeps it to its share.
			overflows := s.isShort(now) && s.currentPace(now).periodOf(e) == s.longestPeriod()
			return price{yields: true, rationed: overflows, leave: leftByRetries}
		}
		return price{}
	case firstFetch:
		// Full batches of what was there at the start are as thrifty as any refresh.
		atStart := job.full && s.isFromStart(job.due)
		isNew := slices.ContainsFunc(job.entries, func(e *entry) bool { return !e.tried })
		return price{yields: true, rationed: isNew && !atStart, leave: leftByNewcomers}
	case bisection:
		if job.isProven() {
			return price{rationed: true, refundable: true}
		}
		return price{yields: true, rationed: true, leave: leftByNewcomers, refundable: true}
	case retryAlone:
	}
	return price{yields: true, rationed: true, leave: leftByRetries, refundable: job.isProven()}
}

// isFromStart reports whether a time is no later than the first period of polling.
func (s *Scheduler) isFromStart(at time.Time) bool {
	return s.pollingSince.IsZero() || at.Before(s.pollingSince.Add(s.config.RefreshPeriod))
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
