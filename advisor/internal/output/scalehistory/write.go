package scalehistory

import (
	"context"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/tidemark-autoscaler/tidemark/internal/ha/shards"
	"github.com/tidemark-autoscaler/tidemark/internal/wake"
)

const (
	// gap holds writes to 120 a minute however much scales. With every shard
	// due, a crash then loses the record of 16 s; the log still has it.
	gap = 500 * time.Millisecond
	// retryGap keeps a missing RBAC rule from filling the audit log.
	retryGap     = 15 * time.Second
	writeTimeout = 5 * time.Second
)

// Run writes until ctx ends, and then what is left. Call it once every WPA is known.
func (h *History) Run(ctx context.Context) {
	defer context.AfterFunc(ctx, h.due.ShutDown)()
	for {
		index, shutDown := h.due.Get()
		if shutDown || ctx.Err() != nil {
			break
		}
		pause := gap
		if err := h.write(ctx, index); err != nil && ctx.Err() == nil {
			h.due.Add(index)
			if !apierrors.IsConflict(err) {
				pause = retryGap
				klog.ErrorS(err, "Cannot store the history of scales; will retry", "configMap", layout.Name(index))
			}
		}
		h.due.Done(index)
		wake.Sleep(ctx, h.config.Clock, pause, nil)
	}
	h.handOver(context.WithoutCancel(ctx))
}

func (h *History) handOver(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	for index := range layout.Count {
		if len(h.pending(index)) == 0 {
			continue
		}
		if err := h.write(ctx, index); err != nil {
			klog.ErrorS(err, "Cannot store the latest scales; only the log has them", "configMap", layout.Name(index))
		}
	}
}

func (h *History) pending(index int) map[types.UID][]Scale {
	h.mu.Lock()
	defer h.mu.Unlock()
	unwritten := map[types.UID][]Scale{}
	for wpa, scales := range h.unwritten {
		if shardIndex(wpa) == index {
			unwritten[wpa] = scales
		}
	}
	return unwritten
}

func (h *History) write(ctx context.Context, index int) error {
	if !h.config.Leading() {
		return nil // what is unwritten goes with this replica's next scale in the shard
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	unwritten := h.pending(index)
	if err := h.Shards.Update(ctx, index, func(stored shards.Entries) shards.Entries { return h.withScales(stored, unwritten) }); err != nil {
		return err
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	for wpa, written := range unwritten {
		left := slices.DeleteFunc(slices.Clone(h.unwritten[wpa]), func(scale Scale) bool { return slices.ContainsFunc(written, sameAs(scale)) })
		if h.unwritten[wpa] = left; len(left) == 0 {
			delete(h.unwritten, wpa)
		}
	}
	return nil
}

// withScales adds scales to a copy of a shard's entries, and drops those of WPAs that are gone.
func (h *History) withScales(stored shards.Entries, unwritten map[types.UID][]Scale) shards.Entries {
	entries := shards.Entries{}
	maps.Copy(entries, stored)
	for wpa, scales := range unwritten {
		entries[entryName(wpa)] = encode(merge(scales, withoutFuture(decode(stored[entryName(wpa)]), h.config.Clock.Now())))
	}
	living := h.config.Living()
	maps.DeleteFunc(entries, func(name string, _ []byte) bool { return !living.Has(ownerOf(name)) })
	fit(entries)
	return entries
}
