package scalehistory

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/tidemark-autoscaler/tidemark/internal/stored"
	"github.com/tidemark-autoscaler/tidemark/test/damage"
)

// The files must never be regenerated: they stand for what clusters hold. The first release's code wrote v1-full.yaml.
func readFixture(t *testing.T, name string) *corev1.ConfigMap {
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	var shard corev1.ConfigMap
	if err := yaml.UnmarshalStrict(text, &shard); err != nil {
		t.Fatal(err)
	}
	return &shard
}

// wantFixture compares the JSON that a client gets with that in a fixture of version 1.
func wantFixture(t *testing.T, name string, got []Scale) {
	t.Helper()
	plain, err := stored.Unzip(readFixture(t, name).BinaryData["web"+suffixV1], maxPlainSize)
	if err != nil {
		t.Fatal(err)
	}
	served, _ := json.Marshal(got)
	if diff := cmp.Diff(strings.TrimSpace(string(plain)), strings.ReplaceAll(string(served), `"manager":"tidemark",`, "")); diff != "" {
		t.Error(diff)
	}
}

func TestFormatOneMigratesWhole(t *testing.T) {
	for _, name := range []string{"v1.yaml", "v1-full.yaml"} {
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(time.Until(noon.AddDate(0, 1, 0)))
			c := newCluster(readFixture(t, name))
			leader, _ := c.start(t, true)
			wantFixture(t, name, leader.Of("web"))

			grow(leader, "web", 77)
			time.Sleep(time.Second)
			follower, _ := c.start(t, false)
			wantFixture(t, name, follower.Of("web")[1:])
			if entries := follower.Shards.Get(shardIndex("web")).Entries; len(entries) != 1 || entries["web"+suffixV2] == nil {
				t.Errorf("the shard has %d entries, want only that of version 2", len(entries))
			}
		})
	}
}

func TestFormatTwoOpens(t *testing.T) {
	var scales []Scale
	for _, r := range load(readFixture(t, "v2.yaml").BinaryData, "web") {
		scales = append(scales, r.scale())
	}
	want := Scale{Time: metav1.NewTime(noon), From: 24, To: 3, Ready: 23, Manager: "kubectl", ByOther: true}
	if len(scales) == 0 || !cmp.Equal(scales[0], want) {
		t.Fatalf("got %+v", scales)
	}
	wantFixture(t, "v1-full.yaml", scales[1:])
}

func TestScalesFromARollbackJoinTheOthers(t *testing.T) {
	entries := readFixture(t, "v2.yaml").BinaryData
	entries["web"+suffixV1] = damage.Gzip(`[{"time":"2027-03-02T00:00:00Z","from":3,"to":5}]`)
	if records := load(entries, "web"); len(records) != 22 || records[0].To != 5 {
		t.Errorf("got %d scales", len(records))
	}
}
