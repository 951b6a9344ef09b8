package scalehistory

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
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
				klog.ErrorS(err, "Cannot store the history of scales; will retry", "configMap", shardName(index))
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
	for index := range shardCount {
		if _, unwritten := h.pending(index); len(unwritten) == 0 {
			continue
		}
		if err := h.write(ctx, index); err != nil {
			klog.ErrorS(err, "Cannot store the latest scales; only the log has them", "configMap", shardName(index))
		}
	}
}

func (h *History) pending(index int) (stored *shard, unwritten map[types.UID][]Scale) {
	h.mu.Lock()
	defer h.mu.Unlock()
	unwritten = map[types.UID][]Scale{}
	for wpa, scales := range h.unwritten {
		if shardIndex(wpa) == index {
			unwritten[wpa] = scales
		}
	}
	return h.shard(index), unwritten
}

func (h *History) write(ctx context.Context, index int) error {
	if !h.config.Leading() {
		return nil // what is unwritten goes with this replica's next scale in the shard
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	stored, unwritten := h.pending(index)
	reply, err := h.store(ctx, index, stored, unwritten)
	if apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) {
		// The watch lags, or somebody removed the label that it goes by.
		var current *corev1.ConfigMap
		if current, err = h.client.Get(ctx, shardName(index), metav1.GetOptions{}); err == nil {
			reply, err = h.store(ctx, index, keepShard(current), unwritten)
		}
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	if h.written[index] = reply; err != nil {
		return err
	}
	for wpa, written := range unwritten {
		left := slices.DeleteFunc(slices.Clone(h.unwritten[wpa]), func(scale Scale) bool { return slices.ContainsFunc(written, sameAs(scale)) })
		if h.unwritten[wpa] = left; len(left) == 0 {
			delete(h.unwritten, wpa)
		}
	}
	return nil
}

// store relies on its client to send nothing once the Lease may have passed to another replica.
func (h *History) store(ctx context.Context, index int, stored *shard, unwritten map[types.UID][]Scale) (*shard, error) {
	next := &shard{metav1.ObjectMeta{Name: shardName(index), ResourceVersion: stored.ResourceVersion}, map[string][]byte{}}
	maps.Copy(next.entries, stored.entries)
	for wpa, scales := range unwritten {
		next.entries[entryName(wpa)] = encode(merge(scales, withoutFuture(decode(stored.entries[entryName(wpa)]), h.config.Clock.Now())))
	}
	living := h.config.Living()
	maps.DeleteFunc(next.entries, func(name string, _ []byte) bool { return !living.Has(ownerOf(name)) })
	next.fit()

	var reply *corev1.ConfigMap
	var err error
	switch {
	case maps.EqualFunc(next.entries, stored.entries, bytes.Equal):
		return stored, nil
	case next.ResourceVersion == "":
		reply, err = h.client.Create(ctx, next.configMap(), metav1.CreateOptions{FieldManager: statusqueue.FieldManager})
	default:
		reply, err = h.client.Update(ctx, next.configMap(), metav1.UpdateOptions{FieldManager: statusqueue.FieldManager})
	}
	if err != nil {
		return nil, err
	}
	return keepShard(reply), nil
}
