package certificates

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
)

const (
	// restInterval only has to notice that time has passed: changes are watched.
	restInterval  = 10 * time.Minute
	retryInterval = 10 * time.Second
)

// Run keeps the certificate and the APIServices current until ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	var watches sync.WaitGroup
	defer watches.Wait()
	for _, name := range k.config.APIServices {
		watches.Go(func() { k.changed.Watch(ctx, k.config.Cluster.Resource(apiServiceResource), name) })
	}
	if k.secret != nil {
		secrets := k.config.Cluster.Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(k.config.Service.Namespace)
		watches.Go(func() { k.changed.Watch(ctx, secrets, k.config.Service.secretName()) })
	}

	for ctx.Err() == nil {
		err := k.sync(ctx)
		if err != nil && ctx.Err() == nil {
			klog.ErrorS(err, "Cannot keep certificates current", "retryIn", retryInterval)
		}
		wait := restInterval
		if err != nil || k.repairPending() {
			wait = retryInterval
		}
		timer := k.config.Clock.NewTimer(wait)
		select {
		case <-ctx.Done():
		case <-k.changed:
		case <-timer.C():
		}
		timer.Stop()
	}
}

func (k *Keeper) repairPending() bool {
	for _, registration := range k.registrations {
		if registration.overwritten {
			return true
		}
	}
	return false
}
