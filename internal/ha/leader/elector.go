// Package leader picks the one replica that acts, by a Lease.
package leader

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"
)

// LeaseName is the Lease's name, in Tidemark's namespace.
const LeaseName = "tidemark"

// A follower looks every 2 to 4.4 s (retryPeriod, with client-go's jitter). It
// can be that late to see the last renewal, and again to see it expire, so it
// replaces a dead leader within 18.8 s, and one that released the Lease within 4.4 s.
const (
	leaseDuration = 10 * time.Second
	renewDeadline = 6 * time.Second
	retryPeriod   = 2 * time.Second
	// writeWindow runs from each renewal, and leaves a write 2 s to arrive
	// before another replica can lead.
	writeWindow = 8 * time.Second
	// longestLease is the most that is believed of the duration in a stored Lease.
	longestLease = time.Minute
	// RequestTimeout suits the Lease's client: a hung request leaves time for another.
	RequestTimeout = renewDeadline / 2
)

// Elector campaigns for the Lease on behalf of one replica.
type Elector struct {
	lock     *observedLock
	election *leaderelection.LeaderElector
}

// New returns an elector that reports to setLeading, from one goroutine,
// whenever this replica starts or stops leading. identity must be unique to the process.
func New(leases coordinationv1.LeasesGetter, namespace, identity string, setLeading func(bool)) (*Elector, error) {
	lock := &observedLock{
		Interface: &resourcelock.LeaseLock{
			LeaseMeta:  metav1.ObjectMeta{Namespace: namespace, Name: LeaseName},
			Client:     leases,
			LockConfig: resourcelock.ResourceLockConfig{Identity: identity},
		},
		setLeading: setLeading,
	}
	election, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Name:          LeaseName,
		Lock:          lock,
		LeaseDuration: leaseDuration,
		RenewDeadline: renewDeadline,
		RetryPeriod:   retryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{
			// This one runs in a goroutine of its own, so it could come after the
			// term has ended. The lock reports the start instead.
			OnStartedLeading: func(context.Context) {},
			OnStoppedLeading: lock.endTerm,
		},
	})
	if err != nil {
		return nil, fmt.Errorf("setting up leader election: %w", err)
	}
	return &Elector{lock: lock, election: election}, nil
}

// Run campaigns until ctx ends, again after each loss, and then releases the
// Lease. End ctx only once the writers have stopped.
func (e *Elector) Run(ctx context.Context) {
	for ctx.Err() == nil {
		e.election.Run(ctx)
	}
	bounded, cancel := context.WithTimeout(context.WithoutCancel(ctx), RequestTimeout)
	defer cancel()
	if err := e.release(bounded); err != nil {
		klog.FromContext(ctx).Error(err, "Cannot release the Lease; it will expire by itself", "lease", e.lock.Describe())
	}
}

// release stands in for client-go's ReleaseOnCancel, which goes by the holder
// that it last saw, and so lets a leader that was frozen clear its successor's Lease.
func (e *Elector) release(ctx context.Context) error {
	record, _, err := e.lock.Get(ctx)
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err != nil || record.HolderIdentity != e.lock.Identity() {
		return err
	}
	record.HolderIdentity = ""
	return e.lock.Update(ctx, *record)
}
