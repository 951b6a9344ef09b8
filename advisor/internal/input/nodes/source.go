package nodes

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	apiwatch "k8s.io/apimachinery/pkg/watch"

	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
)

var errListing = errors.New("still listing")

// source is a watch that RBAC may deny.
type source struct {
	resource string
	watch    watch.Runner
	// changed is called when the source becomes usable, or stops being so.
	changed func()
	synced  atomic.Bool

	mu     sync.Mutex
	denied sets.Set[request]
}

type request struct{ verb, namespace string }

func (v *Inventory) newSource(resource string) *source {
	return &source{resource: resource, changed: func() { v.change(func() {}) }, denied: sets.Set[request]{}}
}

func (s *source) run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { s.watch.Run(ctx) })
	if wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(context.Context) (bool, error) { return s.watch.HasSynced(), nil }) == nil {
		s.synced.Store(true)
		s.changed()
	}
}

// problem says why the watch cannot be relied on, or is nil.
func (s *source) problem() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case len(s.denied) > 0:
		return fmt.Errorf("RBAC does not let Tidemark list and watch %s; apply this version's manifests, "+
			"which have the ClusterRole tidemark-placement, or set --placement=false", s.resource)
	case !s.synced.Load():
		return fmt.Errorf("%w %s", errListing, s.resource)
	}
	return nil
}

// record leaves things as they were after any error but a denial: in an outage, the last picture is the best.
func (s *source) record(made request, err error) {
	s.mu.Lock()
	before := len(s.denied)
	switch {
	case apierrors.IsForbidden(err):
		s.denied.Insert(made)
	case err == nil && made.verb == "watch": // a streaming list needs no other
		s.denied.Delete(made, request{"list", made.namespace})
	case err == nil:
		s.denied.Delete(made)
	}
	turned := (before == 0) != (len(s.denied) == 0)
	s.mu.Unlock()
	if turned {
		s.changed()
	}
}

type client[List runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (List, error)
	Watch(context.Context, metav1.ListOptions) (apiwatch.Interface, error)
}

// observed is a client that tells its source how each request went.
type observed[List runtime.Object] struct {
	client    client[List]
	source    *source
	namespace string
}

func observe[List runtime.Object](source *source, namespace string, inner client[List]) client[List] {
	return observed[List]{inner, source, namespace}
}

func (o observed[List]) List(ctx context.Context, options metav1.ListOptions) (List, error) {
	list, err := o.client.List(ctx, options)
	o.source.record(request{"list", o.namespace}, err)
	return list, err
}

func (o observed[List]) Watch(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
	events, err := o.client.Watch(ctx, options)
	o.source.record(request{"watch", o.namespace}, err)
	return events, err
}
