package certificates

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
	"github.com/tidemark-autoscaler/tidemark/internal/wake"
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
		watches.Go(func() { watch.One(ctx, k.config.Cluster.Resource(apiServiceResource), name, k.changed.Fire) })
	}
	if k.secret != nil {
		secrets := k.config.Cluster.Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(k.config.Service.Namespace)
		watches.Go(func() { watch.One(ctx, secrets, k.config.Service.secretName(), k.changed.Fire) })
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
		wake.Sleep(ctx, k.config.Clock, wait, k.changed)
	}
}

// Enqueue implements dynamiccertificates.Listener.
func (k *Keeper) Enqueue() { k.changed.Fire() }

func (k *Keeper) repairPending() bool {
	for _, registration := range k.registrations {
		if registration.overwritten {
			return true
		}
	}
	return false
}
