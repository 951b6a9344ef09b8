package scalehistory

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/shards"
)

// cluster gives ConfigMaps resource versions, counts writes, and can fail them.
type cluster struct {
	*fake.Clientset
	mu     sync.Mutex
	writes int
	living sets.Set[types.UID]
	// refusal fails writes. With replyLost, they are stored all the same.
	refusal   error
	replyLost bool
}

func newCluster(objects ...runtime.Object) *cluster {
	c := &cluster{Clientset: fake.NewSimpleClientset(objects...), living: sets.New[types.UID]("web", "api")}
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
		Living: func() (living sets.Set[types.UID]) {
			c.locked(func() { living = c.living.Clone() })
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

func TestTheLastTwentyReachFollowersAndSuccessors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster()
		leader, stopLeader := c.start(t, true)
		follower, _ := c.start(t, false)
		for to := int32(1); to <= 25; to++ {
			grow(leader, "web", to)
			wantCounts(t, leader, "web", to, max(1, to-19))
			time.Sleep(200 * time.Millisecond)
		}
		time.Sleep(time.Second)
		wantCounts(t, follower, "web", 25, 6)

		grow(leader, "web", 26)
		grow(leader, "api", 1)
		stopLeader()
		successor, _ := c.start(t, true)
		grow(successor, "web", 27)
		time.Sleep(time.Second)
		wantCounts(t, follower, "web", 27, 8)
		wantCounts(t, follower, "api", 1, 1)
	})
}

func TestDryRunsLeaveTheLastTenRealScales(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		leader, _ := newCluster().start(t, true)
		for to := int32(1); to <= 50; to++ {
			leader.Record("web", Scale{Time: metav1.Now(), To: to, DryRun: to > 15})
			time.Sleep(15 * time.Second)
		}
		var got []int32
		for _, scale := range leader.Of("web") {
			got = append(got, scale.To)
		}
		if want := "[50 49 48 47 46 45 44 43 42 41 15 14 13 12 11 10 9 8 7 6]"; fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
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
		for i := range 300 {
			wpa := types.UID(fmt.Sprint("wpa-", i))
			c.locked(func() { c.living.Insert(wpa) })
			grow(leader, wpa, 2)
		}
		time.Sleep(time.Hour)
		c.locked(func() {
			if c.writes > layout.Count+1 {
				t.Errorf("300 scales at once took %d writes, want one for each shard", c.writes)
			}
		})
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
		c.locked(func() { c.living.Delete("web") })
		leader.Forget("web")
		time.Sleep(time.Second)
		if scales := follower.Of("web"); len(scales) > 0 {
			t.Errorf("%v is still stored", scales)
		}
	})
}

func TestAHugeRecordGivesWayToItsNeighbours(t *testing.T) {
	random, huge := rand.New(rand.NewPCG(1, 2)), make([]Scale, kept)
	for i := range huge {
		for range 2500 {
			huge[i].Steps = append(huge[i].Steps, recommendationv1alpha1.Step{Message: fmt.Sprint(random.Uint64(), random.Uint64())})
		}
	}
	full := shards.Entries{"huge": encode(huge), "large": encode(huge[:8]), "small": encode(make([]Scale, kept))}
	fit(full)
	for name, want := range map[string]int{"huge": 10, "large": 8, "small": kept} {
		if got := len(decode(full[name])); got != want {
			t.Errorf("%s keeps %d scales, want %d", name, got, want)
		}
	}
}

// The file must never be regenerated: it stands for what clusters hold.
func TestFormatOneOpens(t *testing.T) {
	text, err := os.ReadFile("testdata/v1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var stored corev1.ConfigMap
	if err := yaml.UnmarshalStrict(text, &stored); err != nil {
		t.Fatal(err)
	}
	at := time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	want := []Scale{{
		Time: metav1.NewTime(at), From: 4, To: 6, Ready: 4,
		Metrics: []recommendationv1alpha1.Metric{{
			Name: "load", Value: ptr.To(resource.MustParse("225")), Timestamp: ptr.To(metav1.NewTime(at.Add(-time.Minute))), Position: "Above", Proposed: 9,
		}},
		Steps: []recommendationv1alpha1.Step{{Reason: "ScaleUpLimit", From: 9, To: 6, Message: "50% at a time"}},
	}}
	synctest.Test(t, func(t *testing.T) {
		history, _ := newCluster(&stored).start(t, false)
		if diff := cmp.Diff(want, history.Of("web")); diff != "" {
			t.Error(diff)
		}
	})
}
