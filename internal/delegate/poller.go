package delegate

import (
	"context"

	"golang.org/x/sync/semaphore"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Poller reads for WPAs, whose polls can all fall due at once. They queue for
// half of each delegate's places, so they are not refused and HPAs keep the rest.
type Poller struct {
	*Router
	turns map[*client]*semaphore.Weighted
}

// NewPoller accepts a nil router.
func NewPoller(router *Router) Poller {
	p := Poller{router, map[*client]*semaphore.Weighted{}}
	if router != nil {
		for _, client := range router.clients {
			p.turns[client] = semaphore.NewWeighted(maxInFlight / 2)
		}
	}
	return p
}

// Get waits for a turn, and then does as Router.Get.
func (p Poller) Get(ctx context.Context, namespace, name string, selector *metav1.LabelSelector) (Value, error) {
	if owner := p.owner(name, selector); owner != nil {
		if p.turns[owner].Acquire(ctx, 1) != nil {
			return Value{}, failf(ReasonUnavailable, "the delegate %s is too slow for all the WPAs that use it; check its pods and their load", owner.host)
		}
		defer p.turns[owner].Release(1)
	}
	return p.Router.Get(ctx, namespace, name, selector)
}
