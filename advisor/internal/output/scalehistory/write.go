package scalehistory

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/tidemark-autoscaler/tidemark/internal/ha/shards"
	"github.com/tidemark-autoscaler/tidemark/internal/wake"
)

const (
	// gap gathers the reports of one scale into one write.
	gap = 500 * time.Millisecond
	// sustainedGap holds writes, of up to 1 MiB each, to six a minute after a burst of
	// one for each shard. With every shard due, a scale then waits up to 320 s.
	sustainedGap = 10 * time.Second
	// retryGap keeps a missing RBAC rule from filling the audit log.
	retryGap = 15 * time.Second
	// writeTimeout includes packing, which takes 2 CPU seconds for a shard of 300 full histories.
	writeTimeout = time.Minute
	// handOverTimeout is short, since the next leader waits for the Lease meanwhile.
	handOverTimeout = 5 * time.Second
	// followerMemory is how long a follower keeps what it saw, in case the leader dies before storing it.
	followerMemory = 10 * time.Minute
)

// Run writes until ctx ends, and then what is left. Call it once every autoscaler is known.
func (h *History) Run(ctx context.Context) {
	defer context.AfterFunc(ctx, h.due.ShutDown)()
	budget := rate.NewLimiter(rate.Every(sustainedGap), layout.Count)
	for {
		index, shutDown := h.due.Get()
		if shutDown || ctx.Err() != nil {
			break
		}
		if h.config.Leading() {
			wake.Sleep(ctx, h.config.Clock, h.writeWithin(ctx, budget, index), nil)
		} else {
			h.drop(index, func(_ types.UID, r record) bool { return h.config.Clock.Since(r.moment()) > followerMemory })
		}
		h.due.Done(index)
	}
	h.handOver(context.WithoutCancel(ctx))
}

// writeWithin returns how long to wait before the next write.
func (h *History) writeWithin(ctx context.Context, budget *rate.Limiter, index int) (pause time.Duration) {
	before := h.Shards.Get(index).ResourceVersion
	err := h.write(ctx, index)
	if err == nil && h.Shards.Get(index).ResourceVersion == before {
		return 0
	}
	now := h.config.Clock.Now()
	pause = max(gap, budget.ReserveN(now, 1).DelayFrom(now))
	if err != nil && ctx.Err() == nil {
		h.due.Add(index)
		if !apierrors.IsConflict(err) {
			pause = retryGap
			klog.ErrorS(err, "Cannot store the history of scales; will retry", "configMap", layout.Name(index))
		}
	}
	return pause
}

// TakeOver has a new leader store what it saw as a follower.
func (h *History) TakeOver() {
	for index := range layout.Count {
		if len(h.pending(index)) > 0 {
			h.due.Add(index)
		}
	}
}

func (h *History) handOver(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, handOverTimeout)
	defer cancel()
	for index := range layout.Count {
		if !h.config.Leading() || len(h.pending(index)) == 0 {
			continue
		}
		if err := h.write(ctx, index); err != nil {
			klog.ErrorS(err, "Cannot store the latest scales", "configMap", layout.Name(index))
		}
		if ctx.Err() != nil {
			return // packing the other shards would only keep the Lease from the next leader
		}
	}
}

func (h *History) pending(index int) map[types.UID][]record {
	h.mu.Lock()
	defer h.mu.Unlock()
	return maps.Clone(h.unwritten[index])
}

func (h *History) write(ctx context.Context, index int) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	written := h.pending(index)
	if err := h.Shards.Update(ctx, index, func(stored shards.Entries) shards.Entries { return h.withReports(stored, written) }); err != nil {
		return err
	}
	h.drop(index, func(owner types.UID, r record) bool {
		return len(written[owner]) > 0 && r.sequence <= written[owner][0].sequence
	})
	return nil
}

// drop removes some of a shard's unwritten reports.
func (h *History) drop(index int, unwanted func(types.UID, record) bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	unwritten := h.unwritten[index]
	for owner, reports := range unwritten {
		left := slices.DeleteFunc(slices.Clone(reports), func(r record) bool { return unwanted(owner, r) })
		if unwritten[owner] = left; len(left) == 0 {
			delete(unwritten, owner)
		}
	}
}

// withReports adds reports to a copy of a shard's entries, and drops those of autoscalers that are gone.
func (h *History) withReports(stored shards.Entries, reports map[types.UID][]record) shards.Entries {
	entries, now := shards.Entries{}, h.config.Clock.Now()
	maps.Copy(entries, stored)
	for owner, unwritten := range reports {
		if records := merged(stored, owner, unwritten, now); len(records) > 0 {
			store(entries, owner, pack(records, now))
		}
	}
	living := h.config.Living()
	maps.DeleteFunc(entries, func(name string, _ []byte) bool {
		_, exists := living[ownerOf(name)]
		return !exists
	})
	fit(entries, living, now)
	return entries
}
