package leader

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typed "k8s.io/client-go/kubernetes/typed/coordination/v1"
)

// These tests run on the clock of a synctest bubble, so waiting costs nothing.

// store holds one Lease and, unlike the fake clientset, refuses stale writes.
type store struct {
	mutex   sync.Mutex
	lease   *coordinationv1.Lease
	version int
}

func (s *store) get() (*coordinationv1.Lease, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.lease == nil {
		return nil, apierrors.NewNotFound(coordinationv1.Resource("leases"), LeaseName)
	}
	return s.lease.DeepCopy(), nil
}

func (s *store) put(lease *coordinationv1.Lease) (*coordinationv1.Lease, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.lease != nil && lease.ResourceVersion != s.lease.ResourceVersion {
		return nil, apierrors.NewConflict(coordinationv1.Resource("leases"), LeaseName, errors.New("stale"))
	}
	s.version++
	s.lease = lease.DeepCopy()
	s.lease.ResourceVersion = strconv.Itoa(s.version)
	return s.lease.DeepCopy(), nil
}

// replica is an Elector, and its own connection to the store.
type replica struct {
	typed.LeaseInterface
	store   *store
	elector *Elector
	stop    func()

	leading, cutOff, frozen atomic.Bool
}

func start(t *testing.T, shared *store, identity string) *replica {
	t.Helper()
	r := &replica{store: shared}
	var err error
	if r.elector, err = New(r, "tidemark", identity, r.leading.Store); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { r.elector.Run(ctx) })
	r.stop = func() {
		cancel()
		r.frozen.Store(false)
		running.Wait()
	}
	t.Cleanup(r.stop)
	synctest.Wait()
	return r
}

func (r *replica) Leases(string) typed.LeaseInterface { return r }

func (r *replica) connect(ctx context.Context) error {
	for r.frozen.Load() { // deaf to ctx, as a stopped process is
		time.Sleep(100 * time.Millisecond)
	}
	if r.cutOff.Load() {
		return errors.New("connection refused")
	}
	return ctx.Err()
}

func (r *replica) Get(ctx context.Context, _ string, _ metav1.GetOptions) (*coordinationv1.Lease, error) {
	if err := r.connect(ctx); err != nil {
		return nil, err
	}
	return r.store.get()
}

func (r *replica) Create(ctx context.Context, lease *coordinationv1.Lease, _ metav1.CreateOptions) (*coordinationv1.Lease, error) {
	return r.Update(ctx, lease, metav1.UpdateOptions{})
}

func (r *replica) Update(ctx context.Context, lease *coordinationv1.Lease, _ metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	if err := r.connect(ctx); err != nil {
		return nil, err
	}
	return r.store.put(lease)
}

type accepting struct{}

func (accepting) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{Body: http.NoBody}, nil
}

func (r *replica) sends(method string) bool {
	response, err := r.elector.Guard(accepting{}).RoundTrip(httptest.NewRequest(method, "/", http.NoBody))
	if err == nil {
		_ = response.Body.Close()
	}
	return !errors.Is(err, ErrNotLeading)
}

// pass lets time go by, and fails if both replicas can ever write at once.
func pass(t *testing.T, span time.Duration, a, b *replica) {
	t.Helper()
	for end := time.Now().Add(span); time.Now().Before(end); {
		time.Sleep(100 * time.Millisecond)
		synctest.Wait()
		if a.sends(http.MethodPut) && b.sends(http.MethodPut) {
			t.Fatal("two replicas can write")
		}
	}
}

func expectLeading(t *testing.T, r *replica, want bool) {
	t.Helper()
	if got := r.leading.Load(); got != want {
		t.Errorf("%s: leading is %v", r.elector.lock.Identity(), got)
	}
	for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if got := r.sends(method); got != want {
			t.Errorf("%s: %s is sent: %v", r.elector.lock.Identity(), method, got)
		}
	}
	if !r.sends(http.MethodGet) {
		t.Errorf("%s cannot read", r.elector.lock.Identity())
	}
}

// withLeaderAndFollower runs story a minute into a steady term.
func withLeaderAndFollower(t *testing.T, story func(t *testing.T, first, second *replica)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		shared := &store{}
		first := start(t, shared, "first")
		second := start(t, shared, "second")
		pass(t, time.Minute, first, second)
		expectLeading(t, first, true)
		expectLeading(t, second, false)
		story(t, first, second)
	})
}

func TestCleanStopHandsOverInFiveSeconds(t *testing.T) {
	withLeaderAndFollower(t, func(t *testing.T, first, second *replica) {
		first.stop()
		expectLeading(t, first, false)
		pass(t, 5*time.Second, first, second)
		expectLeading(t, second, true)
	})
}

func TestLostLeaderIsReplacedAndCampaignsAgain(t *testing.T) {
	withLeaderAndFollower(t, func(t *testing.T, first, second *replica) {
		first.cutOff.Store(true)
		pass(t, 20*time.Second, first, second)
		expectLeading(t, first, false)
		expectLeading(t, second, true)

		first.cutOff.Store(false)
		second.stop()
		pass(t, 5*time.Second, first, second)
		expectLeading(t, first, true)
	})
}

func TestFrozenLeaderStartsNoWrite(t *testing.T) {
	withLeaderAndFollower(t, func(t *testing.T, first, second *replica) {
		first.frozen.Store(true)
		pass(t, 20*time.Second, first, second)
		expectLeading(t, second, true)
		if !first.leading.Load() || first.sends(http.MethodPut) {
			t.Error("the frozen replica should still believe that it leads, and be refused")
		}

		first.stop()
		if lease, _ := first.store.get(); *lease.Spec.HolderIdentity != "second" {
			t.Errorf("on waking, it changed its successor's Lease to %q", *lease.Spec.HolderIdentity)
		}
	})
}

func TestTermEndsOnceAnotherHolderIsSeen(t *testing.T) {
	withLeaderAndFollower(t, func(t *testing.T, first, second *replica) {
		lease, _ := first.store.get()
		lease.Spec.HolderIdentity = new("an operator")
		if _, err := first.store.put(lease); err != nil {
			t.Fatal(err)
		}
		pass(t, retryPeriod, first, second)
		expectLeading(t, first, false)
	})
}
