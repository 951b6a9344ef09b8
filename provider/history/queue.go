package history

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/internal/wake"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/quota"
)

const (
	// fading is what each request leaves of past spending, which so reflects about the last ten.
	fading = 0.9
	// pointsPerSlot bounds memory: a request takes one slot for each so many points of its reply.
	pointsPerSlot = mostPoints / 2
)

// Caller says whose requests these are. The zero value waits for quota as long as it takes.
type Caller struct {
	// Account, such as a namespace, takes turns with other accounts.
	Account string
	// Background yields to all other callers.
	Background bool
	// Patience is the longest that a request waits for quota, or 0 for no limit.
	Patience time.Duration
}

// turn is one request's place in the queue.
type turn struct {
	Caller
	points int
	// finishing marks a request without which earlier ones would be wasted.
	finishing bool
	// companions is how many more requests it needs to be of any use.
	companions int
	// admitted, if set, is called whenever it is let through.
	admitted func()

	since  time.Time
	signal wake.Signal
}

// queue lets requests through one by one, as the budget and the slots allow.
// The account that has lately spent least goes first.
type queue struct {
	clock clock.Clock
	// One account leaves a quarter of the slots free, in case its requests hang.
	slots, accountSlots int

	mutex    sync.Mutex
	budget   *quota.Budget
	waiting  []*turn
	inFlight []*turn
	spent    map[string]float64
}

func newQueue(budget *quota.Budget, slots int, clock clock.Clock) *queue {
	return &queue{clock: clock, slots: slots, accountSlots: slots - slots/4, budget: budget, spent: map[string]float64{}}
}

// ask makes one request in its turn, and makes it again after a 429.
func (c *Client) ask(ctx context.Context, t turn, request datadog.Request) (datadog.Reply, error) {
	t.since, t.signal = c.clock.Now(), wake.NewSignal()
	request.API, request.Interval = datadog.V2, time.Minute
	for {
		if err := c.queue.enter(ctx, &t); err != nil {
			return datadog.Reply{}, err
		}
		if t.admitted != nil {
			t.admitted()
		}
		asked := c.clock.Now()
		reply := c.datadog.Query(ctx, request)
		c.queue.leave(&t, reply)
		if err := ctx.Err(); err != nil { // a caller who leaves is not an outage
			return datadog.Reply{}, err
		}
		if c.replied(reply, c.clock.Since(asked)); !reply.Throttled() {
			return reply, nil
		}
	}
}

// enter returns nil once the request is paid for. It must then leave.
func (q *queue) enter(ctx context.Context, t *turn) error {
	q.change(func() { q.waiting = append(q.waiting, t) })
	defer q.change(func() { q.waiting = without(q.waiting, t) })
	for ctx.Err() == nil {
		wait, err := q.admit(t)
		if wait == 0 {
			return err
		}
		wake.Sleep(ctx, q.clock, wait, t.signal)
	}
	return ctx.Err()
}

func (q *queue) leave(t *turn, reply datadog.Reply) {
	q.change(func() {
		q.inFlight = without(q.inFlight, t)
		q.budget.Observe(q.clock.Now(), reply)
	})
}

// change wakes whoever is first in line afterwards.
func (q *queue) change(apply func()) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	apply()
	if first := q.first(); first != nil {
		first.signal.Fire()
	}
}

// admit pays for a request or refuses it, or else returns how long to wait.
func (q *queue) admit(t *turn) (time.Duration, error) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if all, _ := q.slotsWith(t); q.first() != t || all > q.slots {
		return wake.Never, nil
	}
	// Under a tight cap, callers are refused and so hold no place in line. What a
	// heavy account leaves in stock is then another's way in.
	now, leave := q.clock.Now(), int(q.spent[t.Account])
	switch {
	case t.Background:
		leave = q.budget.Burst()
	case t.finishing:
		leave = 0
	}
	switch wait := q.budget.Wait(now, leave); {
	case wait > 0 && t.Patience > 0 && now.Sub(t.since)+wait > t.Patience:
		return 0, &NoQuotaError{Wait: wait + q.budget.TimeFor(now, float64(t.companions)), shortage: q.budget.Shortage(now)}
	case wait > 0:
		return wait, nil
	}
	q.budget.Spend(now)
	q.inFlight = append(q.inFlight, t)
	for account := range q.spent {
		if q.spent[account] *= fading; q.spent[account] < 0.01 {
			delete(q.spent, account)
		}
	}
	q.spent[t.Account]++
	return 0, nil
}

// first passes over the accounts that hold all the slots that they may.
func (q *queue) first() (first *turn) {
	for _, t := range q.waiting {
		if _, own := q.slotsWith(t); own <= q.accountSlots && (first == nil || q.precedes(t, first)) {
			first = t
		}
	}
	return first
}

func (q *queue) precedes(a, b *turn) bool {
	if a.Background != b.Background {
		return b.Background
	}
	return q.spent[a.Account] < q.spent[b.Account]
}

// slotsWith counts the slots in use if a request were let through: all, and its account's.
func (q *queue) slotsWith(t *turn) (all, own int) {
	slotsOf := func(t *turn) int { return min(1+(t.points-1)/pointsPerSlot, q.accountSlots) }
	all, own = slotsOf(t), slotsOf(t)
	for _, other := range q.inFlight {
		if all += slotsOf(other); other.Account == t.Account {
			own += slotsOf(other)
		}
	}
	return all, own
}

func without(turns []*turn, t *turn) []*turn {
	return slices.DeleteFunc(turns, func(other *turn) bool { return other == t })
}
