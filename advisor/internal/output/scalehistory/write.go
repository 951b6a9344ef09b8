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
func (j *Journal) Run(ctx context.Context) {
	defer context.AfterFunc(ctx, j.due.ShutDown)()
	for {
		index, shutDown := j.due.Get()
		if shutDown || ctx.Err() != nil {
			break
		}
		pause := gap
		if err := j.write(ctx, index); err != nil && ctx.Err() == nil {
			j.due.Add(index)
			if !apierrors.IsConflict(err) {
				pause = retryGap
				klog.ErrorS(err, "Cannot store the history of scales; will retry", "configMap", shardName(index))
			}
		}
		j.due.Done(index)
		wake.Sleep(ctx, j.config.Clock, pause, nil)
	}
	j.handOver(context.WithoutCancel(ctx))
}

func (j *Journal) handOver(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	for index := range shardCount {
		if _, unwritten := j.pending(index); len(unwritten) == 0 {
			continue
		}
		if err := j.write(ctx, index); err != nil {
			klog.ErrorS(err, "Cannot store the latest scales; only the log has them", "configMap", shardName(index))
		}
	}
}

func (j *Journal) pending(index int) (stored *shard, unwritten map[types.UID][]Scale) {
	j.mu.Lock()
	defer j.mu.Unlock()
	unwritten = map[types.UID][]Scale{}
	for wpa, scales := range j.unwritten {
		if shardIndex(wpa) == index {
			unwritten[wpa] = scales
		}
	}
	return j.shard(index), unwritten
}

func (j *Journal) write(ctx context.Context, index int) error {
	if !j.config.Leading() {
		return nil // what is unwritten goes with this replica's next scale in the shard
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	stored, unwritten := j.pending(index)
	reply, err := j.store(ctx, index, stored, unwritten)
	if apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) {
		// The watch lags, or somebody removed the label that it goes by.
		var current *corev1.ConfigMap
		if current, err = j.client.Get(ctx, shardName(index), metav1.GetOptions{}); err == nil {
			reply, err = j.store(ctx, index, keepShard(current), unwritten)
		}
	}

	j.mu.Lock()
	defer j.mu.Unlock()
	if j.written[index] = reply; err != nil {
		return err
	}
	for wpa, written := range unwritten {
		left := slices.DeleteFunc(slices.Clone(j.unwritten[wpa]), func(scale Scale) bool { return slices.ContainsFunc(written, sameAs(scale)) })
		if j.unwritten[wpa] = left; len(left) == 0 {
			delete(j.unwritten, wpa)
		}
	}
	return nil
}

// store relies on its client to send nothing once the Lease may have passed to another replica.
func (j *Journal) store(ctx context.Context, index int, stored *shard, unwritten map[types.UID][]Scale) (*shard, error) {
	next := &shard{metav1.ObjectMeta{Name: shardName(index), ResourceVersion: stored.ResourceVersion}, map[string][]byte{}}
	maps.Copy(next.entries, stored.entries)
	for wpa, scales := range unwritten {
		next.entries[entryName(wpa)] = encode(merge(scales, withoutFuture(decode(stored.entries[entryName(wpa)]), j.config.Clock.Now())))
	}
	living := j.config.Living()
	maps.DeleteFunc(next.entries, func(name string, _ []byte) bool { return !living.Has(ownerOf(name)) })
	next.fit()

	var reply *corev1.ConfigMap
	var err error
	switch {
	case maps.EqualFunc(next.entries, stored.entries, bytes.Equal):
		return stored, nil
	case next.ResourceVersion == "":
		reply, err = j.client.Create(ctx, next.configMap(), metav1.CreateOptions{FieldManager: statusqueue.FieldManager})
	default:
		reply, err = j.client.Update(ctx, next.configMap(), metav1.UpdateOptions{FieldManager: statusqueue.FieldManager})
	}
	if err != nil {
		return nil, err
	}
	return keepShard(reply), nil
}
