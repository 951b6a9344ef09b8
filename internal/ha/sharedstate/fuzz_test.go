package sharedstate

import (
	"compress/gzip"
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/internal/ha/shards"
	"github.com/tidemark-autoscaler/tidemark/test/damage"
)

// loadAndStore has a follower read a shard and then, as leader, pack what it kept.
// It returns the values that the key "k" received.
func loadAndStore(t *testing.T, content []byte) <-chan int {
	board := New(fake.NewSimpleClientset(), "tidemark", clock.RealClock{})
	received := follow(board, "k")
	board.load(&shards.Shard{ObjectMeta: metav1.ObjectMeta{Name: layout.Name(0), ResourceVersion: "1"}, Entries: shards.Entries{entryName: content}})
	for _, part := range split(board.current()) {
		if len(part) == 0 {
			continue
		}
		packed, _, err := part.encode()
		if err == nil {
			_, err = decode(packed)
		}
		if err != nil || len(packed) > shards.MaxSize {
			t.Fatalf("wrote %d bytes: %v", len(packed), err)
		}
	}
	return received
}

func FuzzShard(f *testing.F) {
	for _, text := range []string{``, `null`, `[]`, `{"k":1}`, `{"k":null}`, `{"k":{"groups":{}}}`, `{"k":1e999}`, `{"":"\ud800<"}`, `{"k":1}{`} {
		f.Add([]byte(text), true)
		f.Add(damage.Gzip(text), false)
	}
	f.Fuzz(func(t *testing.T, content []byte, compress bool) {
		if compress {
			content = damage.Gzip(string(content))
		}
		loadAndStore(t, content)
	})
}

func TestDamagedShardsDeliverNothing(t *testing.T) {
	var uncompressed strings.Builder
	packer, _ := gzip.NewWriterLevel(&uncompressed, gzip.NoCompression)
	_, _ = packer.Write([]byte(`{"k":900}`))
	_ = packer.Close()
	noise := make([]byte, shards.MaxSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)

	for name, content := range map[string][]byte{
		"a changed digit":   []byte(strings.Replace(uncompressed.String(), "900", "100", 1)),
		"null":              damage.Gzip(`{"k":null}`),
		"a gzip bomb":       damage.Gzip(`{"k":1,"other":"` + strings.Repeat("a", 16<<20) + `"}`),
		"a huge key":        damage.Gzip(`{"` + base64.StdEncoding.EncodeToString(noise) + `":1}`),
		"growth by escapes": damage.Gzip(`{"other":"` + strings.Repeat("<", 3<<20) + `"}`),
	} {
		if received := loadAndStore(t, content); len(received) > 0 {
			t.Errorf("%s delivered %d", name, <-received)
		}
	}
}

func TestACopyOfAShardIsIgnored(t *testing.T) {
	backup := damage.SharedState("k", "1")
	backup.Name += "-backup"
	synctest.Test(t, func(t *testing.T) {
		board, _ := newCluster(backup).start(t, false)
		if received := follow(board, "k"); len(received) > 0 {
			t.Errorf("got %d", <-received)
		}
	})
}
