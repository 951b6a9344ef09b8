package scalehistory

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	testclock "k8s.io/utils/clock/testing"

	"github.com/tidemark-autoscaler/tidemark/internal/figure"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/shards"
	"github.com/tidemark-autoscaler/tidemark/test/damage"
)

// recordOver returns the history after one more scale has been stored over an entry, which stands for both versions.
func recordOver(t *testing.T, entry []byte) []Scale {
	now := time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	j := New(Config{
		Kube: newCluster().Clientset, Namespace: "tidemark", Clock: testclock.NewFakeClock(now),
		Leading: func() bool { return true }, Living: func() map[types.UID]string { return map[types.UID]string{"web": "shop"} },
	})
	if err := j.Shards.Update(t.Context(), shardIndex("web"), func(shards.Entries) shards.Entries {
		return shards.Entries{"web" + suffixV1: entry, "web" + suffixV2: entry}
	}); err != nil {
		t.Fatal(err)
	}
	damage.Encode(t, j.Of("web"))
	j.Record("web", Scale{Time: metav1.NewTime(now.Add(2 * time.Hour)), To: 77})
	j.config.Clock.Sleep(2 * time.Hour)
	if err := j.write(t.Context(), shardIndex("web")); err != nil {
		t.Fatal(err)
	}
	return j.Of("web")
}

func FuzzEntry(f *testing.F) {
	const moment = `"time":"2027-01-01T00:00:00Z"`
	for _, text := range []string{
		`null`, `{}`, `[null,{}]`, `[{` + moment + `,"from":-2147483648,"to":2147483647,"metrics":[null],"steps":[null]}]`,
		`[{` + moment + `,"metrics":[{"value":"1e300","lowWatermark":5,"timestamp":"2027-01-01T00:00:00Z"}]}]`,
		`[{` + moment + `,"metrics":[{"value":"1e-999999999"}]}]`, `[{` + moment + `,"metrics":[{"VALUE":"1e999999999","target":"1"}]}]`,
		`[{` + moment + `,"metrics":[{"timestamp":"9999-12-31T23:59:59-10:00"}]}]`, `[{"time":"0000-01-01T00:00:00+10:00"}]`,
		`[` + strings.Repeat(`{"time":"2100-01-01T00:00:00Z"},`, maxScales) + `{"time":"9999-12-31T23:59:59-10:00"}]`,
		"0 0 0\n{\"t\":\x00,\"to\":\x00}\t{\"metrics\":[{\"decimal\":\"\x00\",\"age\":\x00}]}\n5 6 7\n=0\n1e999999999 1 x\n9223372036854775807",
		"0 0 0\n\x00\n1 2", "0 7\n{}", "0\n\x00\x00\n=1\n=0", "0\n\x00", "0\n{\"t\":-9223372036854775808}", "0\n{}\t{\"metrics\":[null,{\"target\":\"1e-999999999\"}]}",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		scales := recordOver(t, damage.Gzip(text))
		damage.Encode(t, scales)
		found := false
		for _, scale := range scales {
			found = found || scale.To == 77
			for _, metric := range scale.Metrics {
				if metric.Value != nil {
					figure.Float(*metric.Value) // as findings do
				}
			}
		}
		if !found || len(scales) > maxScales {
			t.Errorf("of %d scales, the new one is among them is %t", len(scales), found)
		}
	})
}

func TestAnEntryThatUnpacksIntoTooMuchIsEmpty(t *testing.T) {
	const start = `[{"time":"2027-01-01T00:00:00Z",`
	for name, text := range map[string]string{
		"bytes":   start + `"steps":[{"message":"` + strings.Repeat("a", maxPlainSize) + `"}]}]`,
		"objects": start + `"metrics":[` + strings.Repeat("{},", 1<<20) + `{}]}]`,
	} {
		if scales := decodeV1(damage.Gzip(text)); len(scales) > 0 {
			t.Errorf("too many %s were decoded", name)
		}
	}
	for name, details := range map[string]string{"bytes": strings.Repeat("a", maxPlainSize/100), "objects": strings.Repeat("{},", maxValues/100)} {
		if records := decode(damage.Gzip(strings.Repeat("0 ", 101) + "\n{}\t" + details)); len(records) > 0 {
			t.Errorf("too many %s were decoded from one template", name)
		}
	}
}
