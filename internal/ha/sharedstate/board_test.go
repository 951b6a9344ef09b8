package sharedstate

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/clock"
	"sigs.k8s.io/yaml"

	"github.com/tidemark-autoscaler/tidemark/internal/ha/shards"
)

// cluster gives ConfigMaps resource versions, and counts writes.
type cluster struct {
	*fake.Clientset
	writes int
}

func newCluster(objects ...runtime.Object) *cluster {
	c := &cluster{Clientset: fake.NewClientset(objects...)}
	c.PrependReactor("*", "configmaps", func(action clienttesting.Action) (bool, runtime.Object, error) {
		if write, ok := action.(clienttesting.CreateAction); ok { // updates too
			c.writes++
			write.GetObject().(*corev1.ConfigMap).ResourceVersion = fmt.Sprint(100 + c.writes)
		}
		return false, nil, nil
	})
	return c
}

func (c *cluster) start(t *testing.T, leading bool) (board *Board, stop func()) {
	board = New(c.Clientset, "tidemark", clock.RealClock{})
	board.SetLeading(leading)
	ctx, cancel := context.WithCancel(t.Context())
	go board.Run(ctx)
	time.Sleep(time.Second)
	return board, func() { cancel(); synctest.Wait() }
}

func follow(board *Board, key Key) <-chan int {
	received := make(chan int, 1000)
	Follow(board, key, func(value int) { received <- value })
	return received
}

func latest(received <-chan int) (value int) {
	for len(received) > 0 {
		value = <-received
	}
	return value
}

func TestPostsReachFollowersAndSuccessors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, key := newCluster(), KeyOf("test", "load")
		leader, stopLeader := c.start(t, true)
		follower, _ := c.start(t, false)
		echoed, received := follow(leader, key), follow(follower, key)

		for value := 1; value <= 100; value++ {
			leader.Post(key, value)
			follower.Post(key, -1)
			time.Sleep(100 * time.Millisecond)
		}
		time.Sleep(gap)
		synctest.Wait()
		if got := latest(received); got != 100 || len(echoed) > 0 || c.writes > 7 {
			t.Errorf("the follower has %d after %d writes, and the leader got %d back; want 100, at most 7 and none", got, c.writes, len(echoed))
		}

		writes := c.writes
		leader.Post(key, 100)
		if time.Sleep(time.Hour); c.writes != writes {
			t.Error("an unchanged value was written")
		}

		leader.Post(key, 101)
		synctest.Wait()
		leader.Post(key, 102) // within the gap
		stopLeader()
		successor, _ := c.start(t, true)
		if got := latest(follow(successor, key)); got != 102 {
			t.Errorf("the successor starts with %d, want 102", got)
		}
	})
}

func TestDeposedLeaderCatchesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, key := newCluster(), KeyOf("test", "load")
		deposed, _ := c.start(t, true)
		received := follow(deposed, key)
		deposed.Post(key, 1)
		successor, _ := c.start(t, true)
		follow(successor, key)
		successor.Post(key, 2)
		time.Sleep(2 * gap)
		deposed.SetLeading(false)
		if got := latest(received); got != 2 {
			t.Errorf("got %d, want the successor's 2", got)
		}
	})
}

func TestDeletedShardIsWrittenAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, key := newCluster(), KeyOf("test", "load")
		leader, _ := c.start(t, true)
		follow(leader, key)
		leader.Post(key, 1)
		time.Sleep(2 * gap)
		if err := c.CoreV1().ConfigMaps("tidemark").Delete(t.Context(), layout.Name(0), metav1.DeleteOptions{}); err != nil {
			t.Fatal(err)
		}
		late, _ := c.start(t, false)
		if got := latest(follow(late, key)); got != 1 {
			t.Errorf("got %d, want 1", got)
		}
	})
}

func TestUnwantedNoticesGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, key := newCluster(), KeyOf("test", "load")
		leader, stop := c.start(t, true)
		follow(leader, key)
		leader.Post(key, 1)
		stop()
		c.start(t, true)
		time.Sleep(3 * grace)
		late, _ := c.start(t, false)
		if got := latest(follow(late, key)); got != 0 {
			t.Errorf("still holds %d", got)
		}
	})
}

func TestAFollowerForgetsWhatTheLeaderDrops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster()
		leader, _ := c.start(t, true)
		follower, _ := c.start(t, false)
		dropped, silent, stillFollowed, notYetFollowed := Key("dropped"), Key("silent"), Key("still followed"), Key("not yet followed")
		for _, key := range []Key{dropped, stillFollowed, notYetFollowed} {
			follow(leader, key)
			leader.Post(key, 1)
		}
		for _, key := range []Key{dropped, silent, stillFollowed} {
			follow(follower, key)
		}
		time.Sleep(2 * gap)
		follower.Leave(dropped)
		follower.Leave(silent)
		leader.Leave(dropped)
		leader.Leave(stillFollowed)
		leader.Post(notYetFollowed, 2)
		time.Sleep(2 * gap)
		synctest.Wait()
		if kept := slices.Sorted(maps.Keys(follower.notices)); !slices.Equal(kept, []Key{notYetFollowed, stillFollowed}) {
			t.Errorf("the follower keeps %q", kept)
		}
	})
}

// The file is what the first format stored. Every later release must read it.
func TestReadsFormatOneBesideGarbage(t *testing.T) {
	content, err := os.ReadFile("testdata/v1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var stored corev1.ConfigMap
	if err := yaml.Unmarshal(content, &stored); err != nil {
		t.Fatal(err)
	}
	garbage := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "tidemark", Name: layout.Name(1), Labels: stored.Labels},
		BinaryData: map[string][]byte{entryName: []byte("not gzip")},
	}
	synctest.Test(t, func(t *testing.T) {
		board, _ := newCluster(&stored, garbage).start(t, false)
		if got := latest(follow(board, KeyOf("test", "load"))); got != 42 {
			t.Errorf("got %d, want 42", got)
		}
	})
}

func TestShardsHoldEverythingButWhatCannotFit(t *testing.T) {
	all := values{}
	for i := range 10000 {
		all[KeyOf("test", i)] = json.RawMessage(`"` + strings.Repeat("v", 150) + `"`)
	}
	noise := make([]byte, 2<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	withHuge := maps.Clone(all)
	withHuge["huge"], _ = json.Marshal(noise)

	for want, input := range map[int]values{4: all, 8: withHuge} {
		read, used := values{}, 0
		for _, part := range split(input) {
			used += min(len(part), 1)
			content, _, err := part.encode()
			decoded, decodeErr := decode(content)
			if err != nil || decodeErr != nil || len(content) > shards.MaxSize {
				t.Fatal(err, decodeErr, len(content))
			}
			maps.Copy(read, decoded)
		}
		if len(read) != len(all) || read["huge"] != nil || used != want {
			t.Errorf("read %d values from %d shards, want %d from %d", len(read), used, len(all), want)
		}
	}
}
