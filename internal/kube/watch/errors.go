package watch

import (
	"context"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"
)

const denialReminder = 15 * time.Minute

// newErrorLog logs one watch's failures, but seldom repeats a denial. Tidemark
// may run for months under older manifests, and retries at least once a minute.
func newErrorLog() cache.WatchErrorHandlerWithContext {
	denials := rate.Sometimes{Interval: denialReminder}
	return func(ctx context.Context, reflector *cache.Reflector, err error) {
		log := func() { cache.DefaultWatchErrorHandler(ctx, reflector, err) }
		if apierrors.IsForbidden(err) {
			denials.Do(log)
		} else {
			log()
		}
	}
}
