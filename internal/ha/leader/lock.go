package leader

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// observedLock learns from client-go's reads and writes of the Lease until when
// this replica may write, which client-go does not tell.
type observedLock struct {
	resourcelock.Interface
	setLeading func(bool)
	deadline   atomic.Pointer[time.Time] // nil between terms
}

func (l *observedLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	if err != nil {
		return nil, nil, err
	}
	if record.HolderIdentity != l.Identity() {
		l.endTerm()
	}
	// client-go believes any duration. A shorter one would let two replicas write,
	// and a huge one would leave the Lease with a dead holder.
	record.LeaseDurationSeconds = min(max(record.LeaseDurationSeconds, int(leaseDuration.Seconds())), int(longestLease.Seconds()))
	// One more would overflow, and kube-apiserver refuses a negative count.
	record.LeaderTransitions %= math.MaxInt32
	return record, raw, nil
}

func (l *observedLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Create)
}

func (l *observedLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Update)
}

func (l *observedLock) write(
	ctx context.Context, record resourcelock.LeaderElectionRecord, send func(context.Context, resourcelock.LeaderElectionRecord) error,
) error {
	// Counted from before the request, as the reply may be late.
	deadline := time.Now().Add(writeWindow)
	if err := send(ctx, record); err != nil {
		return err
	}
	if record.HolderIdentity == l.Identity() && l.deadline.Swap(&deadline) == nil {
		l.setLeading(true)
	}
	return nil
}

func (l *observedLock) endTerm() {
	if l.deadline.Swap(nil) != nil {
		l.setLeading(false)
	}
}

// held asks the wall clock as well as the monotonic one, which stands still
// while a machine is suspended.
func (l *observedLock) held() bool {
	deadline, now := l.deadline.Load(), time.Now()
	return deadline != nil && now.Before(*deadline) && now.Round(0).Before(*deadline)
}
