package refresh

import (
	"math"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

const (
	// headroom is the most that a heavy account must leave in an allowance.
	headroom = 10
	// Spending fades by a factor of e while the budget accrues so many requests.
	memory = 150
	// mostFailedRetries keeps retries that fail to a tenth of the rate, for each namespace.
	mostFailedRetries = memory / 10

	// blanketRefusal is so many refusals of working queries, with no success
	// between, that the trouble is probably Datadog's. Bisection then slows to
	// pacedSplits requests a period, until something succeeds.
	blanketRefusal = 12
	pacedSplits    = 3
)

// account is one namespace's requests for one purpose.
type account struct {
	namespace string
	adHoc     bool
	purpose   purpose
}

// ticket is a request's priority. The lowest weight goes first, and a higher one must
// leave requests unspent, so a flood from one namespace never takes another's turn.
type ticket struct {
	account
	api datadog.API
	// weight is a claim for refreshes, and recent spending for other requests.
	weight int
	// risky is set for a request that may well hang, and slowed for a refresh
	// whose period is longer than usual.
	risky, slowed bool
	// proven is set for a half of a batch that has worked before.
	proven bool
}

func (s *Scheduler) laneTicket(l *lane) ticket {
	t := ticket{account: account{l.key.namespace, l.key.adHoc, l.key.purpose}, api: l.key.api, risky: l.key.isRisky()}
	switch r := &s.routes[t.api]; t.purpose {
	case refresh:
		t.weight, t.slowed = r.sharesOf(t.adHoc).Weight(t.namespace, l.key.empty), s.periodOf(l.entries[0]) > s.config.RefreshPeriod
	case retryAlone: // goes after first fetches, the namespace's refreshes, and its search for other bad queries
		t.weight = max(r.shares.Weight(t.namespace, false), 1) + int(s.spent[t.account]+s.spent[account{t.namespace, t.adHoc, bisection}])
	default:
		t.weight = int(s.spent[t.account])
	}
	return t
}

// halfTicket is that of its lightest namespace, so that a heavy one holds up no other.
func (s *Scheduler) halfTicket(half *Job) ticket {
	t := ticket{api: datadog.V2, weight: math.MaxInt, risky: true, proven: half.isProven()}
	adHoc := half.isAdHoc()
	for _, e := range half.entries {
		t.api = min(t.api, s.apiOf(e))
		if a := (account{e.payer, adHoc, bisection}); int(s.spent[a]) < t.weight {
			t.account, t.weight = a, int(s.spent[a])
		}
	}
	return t
}

// obstacle is what holds a request back, and for how long if that is known.
type obstacle struct {
	fault store.Fault
	wait  time.Duration
}

// admit pays for a request, or returns the obstacle to it.
func (s *Scheduler) admit(now time.Time, t ticket) obstacle {
	paced := t.proven && s.refusedInARow >= blanketRefusal
	switch {
	case !s.hasSlot(t):
		return obstacle{fault: store.Fault{Kind: store.Outage, Detail: "earlier requests are still waiting for their answers"}}
	case paced && (now.Before(s.nextPacedSplit) || t.weight >= mostFailedRetries):
		refusing := store.Fault{Kind: store.Unusable, Detail: "it is refusing every batch, including those that it accepted before"}
		return obstacle{refusing, s.nextPacedSplit.Sub(now)}
	case t.purpose == retryAlone && s.spent[t.account] >= mostFailedRetries:
		return obstacle{fault: store.Fault{Kind: store.NoAllowance}}
	}
	held := s.pay(now, t, headroom)
	if paced && held.wait == 0 {
		s.nextPacedSplit = now.Add(s.config.RefreshPeriod / pacedSplits)
	}
	return held
}

// pay draws on the budget, which planned refreshes have to themselves but for
// the spare allowance. Ad-hoc requests must fit their own allowance as well. A
// ticket leaves twice its weight in an allowance, up to mostLeft.
func (s *Scheduler) pay(now time.Time, t ticket, mostLeft int) obstacle {
	r, leave := &s.routes[t.api], min(2*t.weight, mostLeft)
	planned := !t.adHoc && (t.purpose == refresh || t.purpose == canary)
	var leaveInBudget int
	if t.purpose == retryAlone {
		leaveInBudget = int(r.shares.Punctual) // one that succeeds is refunded, so many may follow
	} else if !planned || t.slowed {
		leaveInBudget = min(t.weight, int(r.shares.Punctual))
	}
	held := obstacle{store.Fault{Kind: store.NoQuota}, r.budget.Wait(now, leaveInBudget)}
	if wait := r.spare.Wait(min(leave, headroom)); !planned && wait > held.wait {
		held = obstacle{store.Fault{Kind: store.NoAllowance}, wait}
	}
	if wait := r.adHocAllowance.Wait(leave); t.adHoc && wait > held.wait {
		held = obstacle{store.Fault{Kind: store.NoAdHocAllowance}, wait}
	}
	if held.wait > 0 {
		return held
	}
	r.budget.Spend(now)
	if !planned {
		r.spare.Spend()
	}
	if t.adHoc {
		r.adHocAllowance.Spend()
	}
	return obstacle{}
}

// charge splits requests between the accounts of a job's queries.
func (s *Scheduler) charge(job *Job, requests float64) {
	for _, e := range job.entries {
		a := account{e.payer, job.ticket.adHoc, job.purpose}
		s.spent[a] = max(s.spent[a]+requests/float64(len(job.entries)), 0)
	}
}

func (s *Scheduler) fadeSpending(elapsed time.Duration) {
	kept := math.Exp(-s.routes[s.mainAPI()].budget.Rate() * elapsed.Seconds() / memory)
	for a := range s.spent {
		if s.spent[a] *= kept; s.spent[a] < 0.01 {
			delete(s.spent, a)
		}
	}
}

// hasSlot reports whether there is room in flight. Ad-hoc queries have slots of
// their own. Risky requests leave a quarter free, so that working queries never
// wait for them, and one namespace's hold at most half.
func (s *Scheduler) hasSlot(t ticket) bool {
	var all, risky, own int
	for _, other := range s.inFlight {
		if other.ticket.adHoc != t.adHoc {
			continue
		}
		if all++; other.ticket.risky {
			if risky++; other.ticket.namespace == t.namespace {
				own++
			}
		}
	}
	slots := s.config.Parallel
	return all < slots && (!t.risky || risky < slots-slots/4 && own < max(slots/2, 1))
}
