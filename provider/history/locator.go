package history

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/dynamic"
	"k8s.io/klog/v2"

	"github.com/tidemark-autoscaler/tidemark/internal/wake"
)

const (
	// recheck is how often to look for a new name, or a second cluster of the same name.
	recheck = 10 * time.Minute
	// firstPause doubles with each failure: up to recheck after refusals, which take several
	// requests, and otherwise up to outagePause. New pods take about a minute to reach Datadog.
	firstPause, outagePause = 15 * time.Second, time.Minute
	// lookupPatience outlasts a period of v2's rate limit, and lookupLimit an API server that hangs.
	lookupPatience, lookupLimit = 12 * time.Second, time.Minute
)

// Location is what is known of which cluster this is in Datadog.
type Location struct {
	Cluster Cluster
	Known   bool
	// Err says why it is not known, once it has been looked for.
	Err error

	// The next lookup is due a pause after the last.
	due   time.Time
	pause time.Duration
}

// after keeps a known cluster through a failure, so that one bad lookup costs no forecast
// its demand, unless the failure shows that its name now adds up two clusters.
func (l Location) after(cluster Cluster, err error, now time.Time) Location {
	if l.Known && l.Cluster.ID == "" && apierrors.HasStatusCause(err, SharedName) {
		l = Location{}
	}
	switch {
	case err == nil:
		l = Location{Cluster: cluster, Known: true, pause: recheck}
	case !l.Known:
		longest := outagePause
		if isRefusal(err) {
			longest = recheck
		}
		l.Err, l.pause = err, min(max(2*l.pause, firstPause), longest)
	}
	l.due = now.Add(l.pause)
	return l
}

// isStale reports whether a caller should wait for a lookup. It does after an outage, and soon after a refusal, which it may have mended.
func (l Location) isStale(now time.Time) bool {
	if isRefusal(l.Err) {
		return !now.Before(l.due.Add(firstPause - l.pause))
	}
	return !l.Known || !now.Before(l.due)
}

func isRefusal(err error) bool {
	return IsClusterError(err) || errors.Is(err, errNoAgent)
}

// Locator keeps the server's Location. It asks Datadog only while something needs that, and never if it was given a name.
type Locator struct {
	client  *Client
	kube    dynamic.Interface
	given   bool
	moved   func()
	latest  atomic.Pointer[Location]
	lookups *semaphore.Weighted
	needed  wake.Signal
}

// NewLocator takes the name of --cluster-name, if any. It calls moved when the cluster is found, lost or changed.
func NewLocator(client *Client, kube dynamic.Interface, name string, moved func()) *Locator {
	l := &Locator{client: client, kube: kube, given: name != "", moved: moved, lookups: semaphore.NewWeighted(1), needed: wake.NewSignal()}
	l.latest.Store(&Location{Cluster: ClusterNamed(name), Known: l.given})
	return l
}

// Latest reads from memory.
func (l *Locator) Latest() Location { return *l.latest.Load() }

// Resolve returns the cluster that a request of a namespace names, and by default this one.
func (l *Locator) Resolve(ctx context.Context, name, namespace string) (Cluster, error) {
	own := l.Latest()
	switch named := ClusterNamed(name); {
	case name != "" && l.given && named != own.Cluster:
		return Cluster{}, clusterErrorf(UnknownCluster, "this Tidemark has another --cluster-name than %.80q; give that one", name)
	case name != "":
		return named, nil
	case !l.given && own.isStale(l.client.clock.Now()):
		own = l.lookUp(ctx, namespace)
	}
	return own.Cluster, own.Err
}

// Need tells Follow that neededIn may have a new answer.
func (l *Locator) Need() { l.needed.Fire() }

// Follow keeps the Location fresh, until ctx ends, whenever neededIn returns a namespace.
func (l *Locator) Follow(ctx context.Context, neededIn func() string) {
	for !l.given && ctx.Err() == nil {
		switch namespace, wait := neededIn(), l.Latest().due.Sub(l.client.clock.Now()); {
		case namespace == "":
			wake.Sleep(ctx, l.client.clock, wake.Never, l.needed)
		case wait > 0:
			wake.Sleep(ctx, l.client.clock, wait, nil)
		default:
			l.lookUp(ctx, namespace)
		}
	}
}

// lookUp lets callers who come together share one answer.
func (l *Locator) lookUp(ctx context.Context, namespace string) Location {
	ctx, cancel := context.WithTimeout(ctx, lookupLimit)
	defer cancel()
	before := l.latest.Load()
	if err := l.lookups.Acquire(ctx, 1); err != nil {
		return l.Latest().after(Cluster{}, err, l.client.clock.Now())
	}
	defer l.lookups.Release(1)
	if meanwhile := l.latest.Load(); meanwhile != before {
		return *meanwhile
	}

	var cluster Cluster
	pods, err := SamplePods(ctx, l.kube, namespace)
	if err == nil {
		cluster, err = l.client.Identify(ctx, Caller{Account: namespace, Patience: lookupPatience}, Clues{Pods: pods})
	}
	found := before.after(cluster, err, l.client.clock.Now())
	if errors.Is(err, context.Canceled) { // a caller who leaves says nothing of the cluster
		return found
	}
	if l.latest.Store(&found); found.Known != before.Known || found.Cluster != before.Cluster {
		klog.FromContext(ctx).Info("Looked for this cluster in Datadog", "name", found.Cluster.Name, "id", found.Cluster.ID, "refusal", found.Err)
		l.moved()
	}
	return found
}
