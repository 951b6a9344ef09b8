package provider

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/internal/ha/sharedstate"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/refresh"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

func newReplica(t testing.TB, cluster *fake.Clientset, leading bool, args ...string) *rig {
	board := sharedstate.New(cluster, "tidemark", clock.RealClock{})
	board.SetLeading(leading)
	return newRigOn(t, board, args...)
}

func (r *rig) keyOf(metric Metric) store.Key {
	from, _ := r.resolve(metric)
	return from.key
}

func TestValueThatExpiresWithoutALeaderIsAwaited(t *testing.T) {
	r := newReplica(t, fake.NewClientset(), true)
	r.datadog.Set("queue.depth", 40)
	metric := r.use(plain("queue.depth"))
	r.wantValue(metric, 40)

	r.board.SetLeading(false)
	r.clock.skip(10 * time.Minute)
	if reading := r.Read(metric); reading.Sample != nil || reading.Failure != nil {
		t.Errorf("got %+v and %v, want neither a value nor a failure", reading.Sample, reading.Failure)
	}
	r.board.SetLeading(true)
	r.wantValue(metric, 40)
}

func TestInheritedAbsenceLapses(t *testing.T) {
	r := newReplica(t, fake.NewClientset(), false, "--datadog-timeout=1m")
	r.datadog.Set("queue.depth", 5000)
	metric := r.use(plain("queue.depth"))
	r.poller.Inherit(r.keyOf(metric), store.Result{Fault: store.Fault{Kind: store.Absent}, Due: r.clock.Now()})
	r.wantStatusCode(metric, http.StatusUnprocessableEntity)

	r.clock.skip(2 * time.Minute)
	if reading := r.Read(metric); reading.Failure != nil {
		t.Errorf("still %v", reading.Failure)
	}
	r.await("the follower to fetch it", func() bool {
		sample, _ := r.Get(t.Context(), metric)
		return sample.Value == 5000
	})
}

func TestFollowerFetchesWhatTheLeaderNeverSupplies(t *testing.T) {
	r := newReplica(t, fake.NewClientset(), false, "--datadog-timeout=30s")
	r.datadog.Set("queue.depth", 40)
	metric := r.use(plain("queue.depth"))
	r.clock.skip(refresh.LeaderDelay)
	if sample, err := r.Get(t.Context(), metric); err != nil || sample.Value != 40 {
		t.Errorf("got %+v, %v", sample, err)
	}
}

func TestSharedRefusalHoldsNoVariable(t *testing.T) {
	cluster := fake.NewClientset()
	r := newReplica(t, cluster, true, "--allow-env=SITE_CLUSTER")
	r.datadog.Reject("queue.depth", "cannot parse site:west-live")
	metric := r.use(r.put("queue", `{query: "avg:queue.depth{site:%%env_SITE_CLUSTER%%}"}`))
	r.wantFailure(metric, ReasonBadQuery)

	var latest atomic.Pointer[store.Result]
	r.await("a ConfigMap", func() bool {
		return slices.ContainsFunc(cluster.Actions(), func(action clienttesting.Action) bool { return action.GetVerb() == "create" })
	})
	reader := newReplica(t, cluster, false)
	sharedstate.Follow(reader.board, r.noticeOf(r.keyOf(metric)), func(result store.Result) { latest.Store(&result) })
	r.await("the refusal to be shared", func() bool { return latest.Load() != nil })
	shared := latest.Load()
	if !strings.Contains(shared.Fault.Detail, "cannot parse site:%%env_SITE_CLUSTER%%") || !shared.Apart {
		t.Errorf("shared %+v", shared)
	}
}
