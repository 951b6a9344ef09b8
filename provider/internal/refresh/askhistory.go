package refresh

import (
	"context"
	"fmt"
	"time"

	"github.com/tidemark-autoscaler/tidemark/internal/wake"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// longestSleep bounds a wait between looks at the quota, which a reply can improve.
const longestSleep = 10 * time.Second

// NoQuotaError is a wait for quota that is longer than the caller's patience.
type NoQuotaError struct {
	Wait  time.Duration
	Fault store.Fault
}

func (e *NoQuotaError) Error() string { return fmt.Sprintf("no quota for %s", e.Wait) }

// AskHistory makes one request outside the schedule, but within its quota. It
// waits for that up to patience in all, through any 429 too.
func (p *Poller) AskHistory(ctx context.Context, request datadog.Request, namespace string, rank Rank, patience time.Duration) (datadog.Reply, error) {
	for start := p.clock.Now(); ctx.Err() == nil; {
		var wait time.Duration
		var fault store.Fault
		p.locked(func(now time.Time) { wait, fault = p.scheduler.AdmitHistory(now, namespace, rank) })
		switch {
		case wait == 0:
			if reply := p.callHistory(ctx, request); !reply.Throttled() && ctx.Err() == nil {
				return reply, nil
			}
		case wait > patience-p.clock.Since(start):
			return datadog.Reply{}, &NoQuotaError{wait, fault}
		default:
			wake.Sleep(ctx, p.clock, min(wait, longestSleep), nil)
		}
	}
	return datadog.Reply{}, ctx.Err()
}

func (p *Poller) callHistory(ctx context.Context, request datadog.Request) datadog.Reply {
	asked := p.clock.Now()
	reply := p.client.Query(ctx, request)
	p.update(func(now time.Time) { p.scheduler.CompleteHistory(now, reply) })
	if ctx.Err() == nil { // a caller who leaves is not an outage
		p.hooks.Replied(reply, p.clock.Since(asked))
	}
	return reply
}
