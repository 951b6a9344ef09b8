package refresh

import (
	"context"
	"sync"
	"time"

	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/internal/wake"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// Hooks are called with no lock held, from any goroutine.
type Hooks struct {
	Changed func([]store.Change)
	Replied func(reply datadog.Reply, elapsed time.Duration)
}

// Poller runs a Scheduler against a clock and Datadog. It is safe for concurrent
// use, and holds its lock across no I/O.
type Poller struct {
	client  *datadog.Client
	clock   clock.Clock
	hooks   Hooks
	updated wake.Signal

	mutex     sync.Mutex
	scheduler *Scheduler
	lastLog   map[store.FaultKind]time.Time
}

// NewPoller returns a poller that becomes the only user of scheduler.
func NewPoller(scheduler *Scheduler, client *datadog.Client, clock clock.Clock, hooks Hooks) *Poller {
	return &Poller{
		client:    client,
		clock:     clock,
		hooks:     hooks,
		updated:   wake.NewSignal(),
		scheduler: scheduler,
		lastLog:   map[store.FaultKind]time.Time{},
	}
}

// Retain keeps a key fresh for a namespace, until a matching Release.
func (p *Poller) Retain(key store.Key, namespace string) {
	p.update(func(now time.Time) { p.scheduler.Retain(now, key, namespace) })
}

// Release undoes one Retain.
func (p *Poller) Release(key store.Key, namespace string) {
	p.update(func(time.Time) { p.scheduler.Release(key, namespace) })
}

// Request returns a key's slot for a namespace to read, and adds the key as ad hoc if it is unknown.
func (p *Poller) Request(key store.Key, namespace string) (slot *store.Slot) {
	p.update(func(now time.Time) { slot = p.scheduler.Request(now, key, namespace) })
	return slot
}

// Inherit takes a retained key's result from another process.
func (p *Poller) Inherit(key store.Key, result store.Result) {
	p.update(func(now time.Time) { p.scheduler.Inherit(now, key, result) })
}

// Cover has a follower fetch a retained key that the leader does not supply.
func (p *Poller) Cover(key store.Key) {
	p.update(func(now time.Time) { p.scheduler.Cover(now, key) })
}

// FollowRole refreshes retained keys only while polling says so. It is asked
// under the lock, so that of two changes at once the later holds.
func (p *Poller) FollowRole(polling func() bool) {
	p.update(func(now time.Time) { p.scheduler.SetStandby(now, !polling()) })
}

// Stats returns the present pace.
func (p *Poller) Stats() (stats Stats) {
	p.locked(func(now time.Time) { stats = p.scheduler.Stats(now) })
	return stats
}

// Run polls until ctx ends.
func (p *Poller) Run(ctx context.Context) {
	var calls sync.WaitGroup
	defer calls.Wait()
	for ctx.Err() == nil {
		var (
			jobs    []*Job
			next    time.Time
			changes []store.Change
		)
		p.locked(func(now time.Time) {
			jobs, next = p.scheduler.Step(now)
			changes = p.scheduler.Changes()
		})
		for _, job := range jobs {
			calls.Go(func() { p.call(ctx, job) })
		}
		if len(changes) > 0 {
			p.hooks.Changed(changes)
		}
		wake.Sleep(ctx, p.clock, next.Sub(p.clock.Now()), p.updated)
	}
}

func (p *Poller) call(ctx context.Context, job *Job) {
	reply := p.client.Query(ctx, job.Request)
	if ctx.Err() != nil {
		return // shutting down is not an outage
	}
	p.hooks.Replied(reply, p.clock.Since(job.Request.To))
	var worthLogging bool
	p.update(func(now time.Time) {
		p.scheduler.Complete(now, job, reply)
		kind := reply.Fault.Kind
		if worthLogging = reply.Fault.Failed() && now.Sub(p.lastLog[kind]) >= time.Minute; worthLogging {
			p.lastLog[kind] = now
		}
	})
	if worthLogging {
		detail := reply.Fault.Detail
		if reply.Fault.Kind == store.Rejected {
			detail = "see the status of the objects concerned" // it may quote expanded variables
		}
		klog.FromContext(ctx).Info("A request to Datadog failed; each kind is logged once a minute",
			"kind", reply.Fault.Kind, "detail", detail, "queries", len(job.Request.Queries))
	}
}

func (p *Poller) locked(do func(now time.Time)) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	do(p.clock.Now())
}

// update changes the scheduler, and has Run look at it again.
func (p *Poller) update(do func(now time.Time)) {
	p.locked(do)
	p.updated.Fire()
}
