// Package provider supplies metrics by name. It turns a name into a Datadog query,
// which it keeps fresh within the organisation's rate limit, or passes the name
// to a delegate. It knows nothing of scaling.
package provider

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/sharedstate"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/writegate"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
	"github.com/tidemark-autoscaler/tidemark/provider/api/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/provider/history"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadogmetric"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/delegate"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/quota"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/refresh"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/settings"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/telemetry"
)

// The part of the rate limit that is always left to the organisation's other
// clients. A dry run leaves more, so that it stops before those it is compared with.
const (
	reserve       = 0.05
	dryRunReserve = 0.25
)

// liveShareOfV2 leaves the rest of Tidemark's share to history.
const liveShareOfV2 = 2.0 / 3

// Dependencies are what a Provider shares with the rest of the server. The
// caller runs Gate and Statuses.
type Dependencies struct {
	// Cluster and Namespace are where the token for delegates comes from.
	Cluster   *rest.Config
	Namespace string
	Dynamic   dynamic.Interface
	Gate      *writegate.Gate
	Statuses  *statusqueue.Queue
	// Board carries results between replicas. With none, this one polls for itself.
	Board      *sharedstate.Board
	Registerer prometheus.Registerer
	Clock      clock.WithTickerAndDelayedExecution
	// Transport reaches Datadog. With none, the network does, by the proxy settings.
	Transport http.RoundTripper
	// DryRun halves the share of the rate limit, and gives it up first.
	DryRun bool
}

// Provider is safe for concurrent use.
type Provider struct {
	settings      *settings.Settings
	dryRun        bool
	clock         clock.Clock
	objects       *watch.Cache[*datadogmetric.Object]
	results       store.Store
	client        *datadog.Client
	poller        *refresh.Poller
	board         *sharedstate.Board
	statuses      *datadogmetric.Writer
	telemetry     *telemetry.Telemetry
	delegates     *delegate.Router
	delegatePolls *delegate.Polls
	tracking      tracking
	spellings     spellings
	listeners     []func(autoscaler.Ref)
	// joint holds all budgets together to --max-requests-per-hour.
	joint        *quota.Cap
	history      *history.Client
	historyCalls historyCalls
	locator      *history.Locator
	cpu          cpuReaders
}

// New returns a provider that does nothing until Run.
func New(options *Options, deps Dependencies) (*Provider, error) {
	if !options.complete {
		return nil, errors.New("the provider's options have not been completed")
	}
	s := options.settings
	p := &Provider{settings: s, dryRun: deps.DryRun, clock: deps.Clock, board: deps.Board, tracking: newTracking()}

	var err error
	if p.delegates, err = delegate.New(options.delegates, deps.Cluster, deps.Namespace, deps.Registerer); err != nil {
		return nil, err
	}
	p.delegatePolls = delegate.NewPolls(p.delegates, deps.Board, deps.Clock, p.notifyOne)

	p.telemetry = telemetry.New(deps.Clock, p.snapshot)
	p.client = datadog.NewClient(datadog.Config{
		BaseURL: s.BaseURL, APIKey: s.APIKey, AppKey: s.AppKey, Proxy: s.Proxy, Timeout: s.Timeout, Connections: s.Parallel,
		Transport: deps.Transport, Clock: deps.Clock,
	})
	p.joint = quota.NewCap(s.HourlyCap)
	p.history = history.ForProvider(p.client, s, p.historyQuota(), deps.Clock, p.telemetry.Replied)
	p.locator = history.NewLocator(p.history, deps.Dynamic, s.Variables.ClusterName, p.retrackCPU)
	p.cpu.workloads = map[autoscaler.Ref]history.Workload{}
	p.poller = refresh.NewPoller(refresh.New(p.scheduleConfig(), &p.results), p.client, deps.Clock,
		refresh.Hooks{Changed: p.resultsChanged, Replied: p.telemetry.Replied})
	p.poller.FollowRole(p.board.Polling)
	p.board.OnRoleChange(func() { p.poller.FollowRole(p.board.Polling) })

	decode := func(raw *unstructured.Unstructured) *datadogmetric.Object {
		return datadogmetric.Decode(raw, s.Variables)
	}
	p.objects = watch.Custom(deps.Dynamic, v1alpha1.Resource, decode, watch.Options[*datadogmetric.Object]{})
	p.objects.OnChange(p.objectChanged)
	p.statuses = &datadogmetric.Writer{
		Client: deps.Dynamic, Objects: p.objects, Gate: deps.Gate, Queue: deps.Statuses, Clock: deps.Clock, StateOf: p.stateOf,
	}
	deps.Gate.OnChange(p.statuses.ReviewAll)

	if err := deps.Registerer.Register(p.telemetry); err != nil {
		return nil, fmt.Errorf("registering the provider's Prometheus series: %w", err)
	}
	return p, nil
}

func quotaConfig(s *settings.Settings, dryRun bool) quota.Config {
	limits := quota.Config{Share: s.QuotaShare, Reserve: reserve, HourlyCap: s.HourlyCap, Pause: s.RefreshPeriod}
	if dryRun {
		limits.Share, limits.Reserve = s.QuotaShare/2, dryRunReserve
	}
	return limits
}

func (p *Provider) scheduleConfig() refresh.Config {
	s, v1 := p.settings, quotaConfig(p.settings, p.dryRun)
	v1.Joint = p.joint
	v2 := v1
	v2.Share *= liveShareOfV2
	config := refresh.Config{
		RefreshPeriod: s.RefreshPeriod,
		MaxSlowdown:   s.MaxSlowdown,
		Patience:      s.Timeout,
		BatchSize:     s.BatchSize,
		Parallel:      s.Parallel,
		MaxAdHoc:      s.MaxAdHoc,
		FallBack:      s.API == "auto",
		Quotas:        [2]quota.Config{datadog.V1: v1, datadog.V2: v2},
	}
	if s.API == datadog.V2.String() {
		config.API = datadog.V2
	}
	if !p.dryRun { // which has no scale to hurry
		config.ShortestPeriod = s.MinRefreshPeriod
	}
	return config
}

// OnChange registers a listener; call it before Run. The listener is called
// from any goroutine, with no lock held, when a reading of that autoscaler's has
// changed other than by expiring. It must not block.
func (p *Provider) OnChange(listener func(autoscaler.Ref)) {
	p.listeners = append(p.listeners, listener)
}

// HasSynced reports whether DatadogMetrics and shared values have been read. It
// does not depend on Datadog.
func (p *Provider) HasSynced() bool { return p.objects.HasSynced() && p.board.HasSynced() }

// Run polls Datadog and follows DatadogMetrics until ctx ends.
func (p *Provider) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	context.AfterFunc(ctx, p.delegatePolls.Stop)
	running.Go(func() { p.objects.Run(ctx) })
	running.Go(func() { p.poller.Run(ctx) })
	running.Go(func() { p.locator.Follow(ctx, p.cpu.anyNamespace) })

	if !cache.WaitForCacheSync(ctx.Done(), p.HasSynced) {
		return
	}
	p.statuses.Start()
	p.notify(p.referrersOfMissing())
	select {
	case <-ctx.Done():
	case <-p.clock.After(p.settings.RefreshPeriod):
		p.statuses.Settle()
	}
}
