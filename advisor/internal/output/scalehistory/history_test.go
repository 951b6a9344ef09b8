package scalehistory

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/clock"
)

// cluster gives ConfigMaps resource versions, counts writes, and can fail them.
type cluster struct {
	*fake.Clientset
	mu     sync.Mutex
	writes int
	living map[types.UID]string
	// refusal fails writes. With replyLost, they are stored all the same.
	refusal   error
	replyLost bool
}

func newCluster(objects ...runtime.Object) *cluster {
	c := &cluster{Clientset: fake.NewSimpleClientset(objects...), living: map[types.UID]string{"web": "shop", "api": "shop"}}
	store := clienttesting.ObjectReaction(c.Tracker())
	c.PrependReactor("*", "configmaps", func(action clienttesting.Action) (bool, runtime.Object, error) {
		write, ok := action.(clienttesting.CreateAction) // updates too
		if !ok {
			return false, nil, nil
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.writes++
		write.GetObject().(*corev1.ConfigMap).ResourceVersion = fmt.Sprint(100 + c.writes)
		if c.replyLost {
			_, _, _ = store(action)
		}
		return c.refusal != nil, nil, c.refusal
	})
	return c
}

func (c *cluster) locked(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
}

func (c *cluster) start(t *testing.T, leading bool) (history *History, stop func()) {
	history = New(Config{
		Kube: c.Clientset, Namespace: "tidemark", Clock: clock.RealClock{}, Leading: func() bool { return leading },
		Living: func() (living map[types.UID]string) {
			c.locked(func() { living = maps.Clone(c.living) })
			return living
		},
	})
	ctx, cancel := context.WithCancel(t.Context())
	go history.Shards.Watch.Run(ctx)
	time.Sleep(time.Second)
	go history.Run(ctx)
	return history, func() { cancel(); synctest.Wait() }
}

func grow(history *History, wpa types.UID, to int32) {
	history.Record(wpa, Scale{Time: metav1.Now(), From: to - 1, To: to})
}

func wantCounts(t *testing.T, history *History, wpa types.UID, newest, oldest int32) {
	t.Helper()
	var got, want []int32
	for _, scale := range history.Of(wpa) {
		got = append(got, scale.To)
	}
	for to := newest; to >= oldest; to-- {
		want = append(want, to)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the scales of %s differ:\n%s", wpa, diff)
	}
}

func TestScalesReachFollowersAndSuccessors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster()
		leader, stopLeader := c.start(t, true)
		follower, _ := c.start(t, false)
		for to := int32(1); to <= 25; to++ {
			grow(leader, "web", to)
			wantCounts(t, leader, "web", to, 1)
			time.Sleep(200 * time.Millisecond)
		}
		time.Sleep(time.Second)
		wantCounts(t, follower, "web", 25, 1)

		grow(leader, "web", 26)
		grow(leader, "api", 1)
		stopLeader()
		successor, _ := c.start(t, true)
		grow(successor, "web", 27)
		time.Sleep(time.Second)
		wantCounts(t, follower, "web", 27, 1)
		wantCounts(t, follower, "api", 1, 1)
	})
}

func TestAFollowerStoresWhatADeadLeaderDidNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster()
		leader, _ := c.start(t, true)
		follower, _ := c.start(t, false)
		seen := func(to int32) Change {
			return Change{From: to - 1, To: to, Manager: "tidemark", Target: "target", GenerationBefore: int64(to - 1), Generation: int64(to)}
		}
		grow(leader, "web", 2)
		leader.Observe("web", seen(2))
		time.Sleep(2 * time.Second)
		follower.Observe("web", seen(2))
		follower.Observe("web", seen(3))
		synctest.Wait()

		follower.config.Leading = func() bool { return true }
		follower.TakeOver()
		follower.CatchUp("web", seen(3))
		time.Sleep(time.Second)
		reader, _ := c.start(t, false)
		wantCounts(t, reader, "web", 3, 2)
	})
}

func TestFailedWritesLoseNothingAndRepeatNothing(t *testing.T) {
	for _, replyLost := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			c := newCluster()
			c.refusal, c.replyLost = apierrors.NewInternalError(errors.New("etcd is away")), replyLost
			leader, _ := c.start(t, true)
			follower, _ := c.start(t, false)
			for to := int32(1); to <= 3; to++ {
				grow(leader, "web", to)
				time.Sleep(20 * time.Second)
			}
			wantCounts(t, leader, "web", 3, 1)
			c.locked(func() {
				if c.refusal, c.replyLost = nil, false; c.writes > 5 {
					t.Errorf("%d attempts in a minute, want one in 15 s", c.writes)
				}
			})
			time.Sleep(20 * time.Second)
			wantCounts(t, follower, "web", 3, 1)
		})
	}
}

func TestWritesArePacedAndEndWithTheScales(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster()
		leader, _ := c.start(t, true)
		writesAfter := func(minutes int, scaling bool) (writes int) {
			c.locked(func() { writes = c.writes })
			for i := range 70 * minutes { // as 1,000 autoscalers do at 100 scales a day
				if wpa := types.UID(fmt.Sprint("wpa-", minutes, "-", i)); scaling {
					c.locked(func() { c.living[wpa] = "shop" })
					grow(leader, wpa, 2)
				}
				time.Sleep(time.Minute / 70)
			}
			c.locked(func() { writes = c.writes - writes })
			return writes
		}
		writesAfter(2, true)
		if busy := writesAfter(5, true); busy > 5*6+1 {
			t.Errorf("five busy minutes took %d writes", busy)
		}
		if draining, resting := writesAfter(6, false), writesAfter(60, false); draining > layout.Count || resting > 0 {
			t.Errorf("%d writes after the last scale, and %d at rest", draining, resting)
		}
		follower, _ := c.start(t, false)
		wantCounts(t, follower, "wpa-5-349", 2, 2)
	})
}

func TestADeletedWPATakesItsScalesAlong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster()
		leader, _ := c.start(t, true)
		follower, _ := c.start(t, false)
		grow(leader, "web", 2)
		time.Sleep(time.Second)
		wantCounts(t, follower, "web", 2, 2)
		c.locked(func() { delete(c.living, "web") })
		leader.Forget("web")
		time.Sleep(time.Second)
		if scales := follower.Of("web"); len(scales) > 0 {
			t.Errorf("%v is still stored", scales)
		}
	})
}

// Of 10,000 busy autoscalers, half have scaled within a follower's memory.
func BenchmarkAFollowerSeesAScale(b *testing.B) {
	follower := New(Config{Kube: fake.NewSimpleClientset(), Clock: clock.RealClock{}})
	for i := range 5000 {
		grow(follower, types.UID(fmt.Sprintf("%036d", i)), 2)
	}
	for b.Loop() {
		follower.drop(0, func(types.UID, record) bool { return false })
	}
}
