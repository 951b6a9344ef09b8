// Package capacityprovider keeps the status and series of CapacityProviders current.
// It reads nodes, and never changes one.
package capacityprovider

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/nodecount"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/writegate"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
	"github.com/tidemark-autoscaler/tidemark/internal/wake"
)

// After each review the controller rests, and changes pile up into the next one.
// The figures at maxReplicas, which cost most and are least urgent, rest apart.
// Each rest grows with its work, so that a busy cluster costs at most a tenth of a core.
const (
	shortestRest = time.Second
	longestRest  = 2 * time.Minute // so that a stalled process is not taken for a busy one
	restPerWork  = 19
)

// ErrAwaited means that the first look at the cluster is still under way.
var ErrAwaited = errors.New("the cluster is being read")

// Config is what a Controller works with.
type Config struct {
	Dynamic  dynamic.Interface
	Gate     *writegate.Gate
	Statuses *statusqueue.Queue
	Clock    clock.Clock
	// Observe reads memory. It returns ErrAwaited, or an error that says what to mend.
	Observe func() (nodecount.Observation, error)
}

// Controller is safe for concurrent use.
type Controller struct {
	config    Config
	providers *watch.Cache[*provider]
	changed   wake.Signal

	// Only Run uses these. seen is what the last review went by.
	seen                  nodecount.Observation
	restUntil, atMaxAfter time.Time

	mu      sync.Mutex
	records map[types.UID]record
}

// New registers with the gate, so call it before that runs.
func New(config Config) *Controller {
	c := &Controller{
		config: config, changed: wake.NewSignal(),
		providers: watch.Custom(config.Dynamic, v1alpha1.CapacityProviderResource, decode, watch.Options[*provider]{}),
	}
	c.providers.OnChange(func(before, after *provider) {
		if before == nil || after == nil || !c.upToDate(after) {
			c.Changed()
		}
	})
	config.Gate.OnChange(func(string) { c.Changed() })
	return c
}

// upToDate keeps the controller's own writes from causing a review.
func (c *Controller) upToDate(p *provider) bool {
	_, known := c.recordOf(p)
	_, due := c.due(p)
	return known && !due
}

// Changed says that Observe may now give another answer. It does not block.
func (c *Controller) Changed() { c.changed.Fire() }

// Run works until ctx ends. Nothing waits for its watch, so Tidemark runs
// without the CRD, and without the right to read it.
func (c *Controller) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { c.providers.Run(ctx) })

	for ctx.Err() == nil {
		recheck, clock := c.review(), c.config.Clock
		wake.Sleep(ctx, clock, c.restUntil.Sub(clock.Now()), nil)
		idle := wake.Never
		if !recheck.IsZero() {
			idle = recheck.Sub(clock.Now())
		}
		wake.Sleep(ctx, clock, idle, c.changed)
	}
}
