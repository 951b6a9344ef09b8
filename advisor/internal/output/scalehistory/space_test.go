package scalehistory

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/shards"
)

var noon = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)

// busy returns three days of scales up to noon, newest first, with random times, counts and values.
func busy(perDay, metrics int) (scales []Scale, records []record) {
	random, interval, count := rand.New(rand.NewPCG(1, 2)), 24*time.Hour/time.Duration(perDay), int32(30)
	for i := 3 * perDay; i > 0; i-- {
		at := noon.Add(-time.Duration(i)*interval + time.Duration(random.Int64N(int64(interval)))).Truncate(time.Second)
		move, side, edge := 1+random.Int32N(6), recommendationv1alpha1.PositionAbove, "high"
		if random.Int32N(60) < count-6 {
			move, side, edge = -move, recommendationv1alpha1.PositionBelow, "low"
		}
		scale := Scale{Time: metav1.NewTime(at), From: count, To: count + move, Ready: count - random.Int32N(5)/4, Manager: "tidemark"}
		proposed := scale.To + move*(random.Int32N(3)/2)
		for m := range metrics {
			name := "checkout.requests." + string(rune('a'+m%26))
			scale.Metrics = append(scale.Metrics, recommendationv1alpha1.Metric{
				Name: name, Query: "sum:" + name + "{env:prod,service:checkout}.as_rate().rollup(30)",
				Value: resource.NewMilliQuantity(20_000+random.Int64N(150_000), resource.DecimalSI), Timestamp: new(metav1.NewTime(at.Add(-time.Duration(20+random.IntN(40)) * time.Second))),
				LowWatermark: new(resource.MustParse("50")), HighWatermark: new(resource.MustParse("100")), Position: side, Proposed: proposed,
			})
		}
		scale.Steps = []recommendationv1alpha1.Step{{Reason: string(side) + "Watermark", From: count, To: proposed,
			Message: fmt.Sprintf("%s is %s per pod, %s the %s watermark of 100", scale.Metrics[0].Name, figure.Format(figure.Float(*scale.Metrics[0].Value)), side, edge)}}
		if proposed != scale.To {
			scale.Steps = append(scale.Steps, recommendationv1alpha1.Step{Reason: "ScaleLimit", From: proposed, To: scale.To, Message: "the limit factor allows 20% at a time"})
		}
		r := decidedRecord(scale)
		r.Target, r.Generation, count = 3141592653, int64(5000-i), scale.To
		scales, records = append(scales, scale), append(records, r)
	}
	slices.Reverse(scales)
	slices.Reverse(records)
	return scales, records
}

func detailed(records []record) int {
	return len(slices.DeleteFunc(slices.Clone(records), func(r record) bool { return r.details == "" }))
}

func TestAHundredScalesADayAreKeptWholeForThreeDays(t *testing.T) {
	want, records := busy(100, 1)
	entry := pack(records, noon)
	var got []Scale
	for _, r := range decode(entry) {
		got = append(got, r.scale())
	}
	if diff := cmp.Diff(want, got); diff != "" || len(entry) > entrySize {
		t.Errorf("%d bytes hold:\n%.2000s", len(entry), diff)
	}
	t.Logf("%d scales take %d bytes", len(got), len(entry))
}

func TestAnEntryStaysSmallHoweverBusy(t *testing.T) {
	for _, c := range []struct{ perDay, metrics, scales, detailed int }{{100, 2, 200, 200}, {100, 10, 200, detailedScales}, {1000, 1, maxScales, 100}} {
		_, records := busy(c.perDay, c.metrics)
		entry := pack(records, noon)
		if kept := decode(entry); len(entry) > entrySize || len(kept) < c.scales || detailed(kept) < c.detailed {
			t.Errorf("%+v: %d bytes hold %d scales, %d with details", c, len(entry), len(kept), detailed(kept))
		}
	}
}

func TestOldScalesAndDryRunsGiveWay(t *testing.T) {
	var records []record
	for i := range 600 { // a dry run in every hour, after 30 real scales
		records = append(records, record{Time: noon.Unix() - int64(i)*3600 - 1, DryRun: i < 570})
	}
	if kept := decode(pack(records, noon)); len(kept) != 72+minRealScales || kept[72].Time != records[570].Time {
		t.Errorf("kept %d, want three days and the last real scales", len(kept))
	}
	for i := range records { // 400 dry runs within an hour, after 200 real scales
		records[i] = record{Time: noon.Unix() - int64(i), DryRun: i < 400}
	}
	if kept := decode(pack(records, noon)); len(kept) != maxScales || kept[299].Time != noon.Unix()-299 || kept[300].Time != noon.Unix()-400 {
		t.Errorf("kept %d, want every real scale and the newest dry runs", len(kept))
	}
}

type fullShard struct {
	entries    shards.Entries
	namespaces map[types.UID]string
}

func (s fullShard) put(namespace string, count int, entry []byte) (last types.UID) {
	for range count {
		last = types.UID(fmt.Sprintf("%036d", len(s.entries)))
		s.namespaces[last] = namespace
		store(s.entries, last, entry)
	}
	return last
}

func (s fullShard) fit(t *testing.T) {
	fit(s.entries, s.namespaces, noon)
	size := 0
	for name, entry := range s.entries {
		size += len(name) + len(entry)
	}
	if size > shards.MaxSize {
		t.Errorf("the shard has %d bytes", size)
	}
}

// The fullest of 32 shards has about 360 of 10,000 autoscalers.
func TestTenThousandBusyAutoscalersKeepTwoDays(t *testing.T) {
	_, records := busy(100, 1)
	s := fullShard{shards.Entries{}, map[types.UID]string{}}
	s.put("shop", 360, pack(records, noon))
	s.fit(t)
	fewest := maxScales
	for owner := range s.namespaces {
		kept := load(s.entries, owner)
		if fewest = min(fewest, detailed(kept)); len(kept) < 200 || fewest < 200 {
			t.Fatalf("kept %d scales, %d with details", len(kept), detailed(kept))
		}
		if oldest := kept[199].scale(); oldest.To != records[199].To || oldest.Steps[len(oldest.Steps)-1].Reason != records[199].Reason {
			t.Fatalf("the oldest is %+v", oldest)
		}
	}
	t.Logf("each has details for at least %d", fewest)
}

func TestABusyNeighbourLosesOnlyItsOwnHistory(t *testing.T) {
	_, records := busy(100, 1)
	ordinary, small := pack(records, noon), pack(records[:50], noon)
	random, huge := rand.New(rand.NewPCG(1, 2)), make([]record, detailedScales)
	for i := range huge {
		scale := Scale{Time: metav1.NewTime(noon.Add(-time.Duration(i) * time.Minute))}
		for range 700 {
			scale.Steps = append(scale.Steps, recommendationv1alpha1.Step{Message: fmt.Sprint(random.Uint64(), random.Uint64())})
		}
		huge[i] = decidedRecord(scale)
	}
	for name, crowd := range map[string]func(fullShard){
		"a few huge entries":      func(s fullShard) { s.put("shop", 2, pack(huge, noon)) },
		"a namespace of too many": func(s fullShard) { s.put("flood", 410<<10/len(small), small) },
	} {
		s := fullShard{shards.Entries{}, map[types.UID]string{}}
		var bystanders []types.UID
		for i := range 600 << 10 / len(ordinary) {
			bystanders = append(bystanders, s.put(fmt.Sprint("team-", i%10), 1, ordinary))
		}
		crowd(s)
		if _, full := nextToShrink(s.entries, s.namespaces); !full {
			t.Fatalf("%s leaves room", name)
		}
		s.fit(t)
		for _, owner := range bystanders {
			if !slices.Equal(s.entries[string(owner)+suffixV2], ordinary) {
				t.Fatalf("%s changed a bystander's history", name)
			}
		}
	}
}

func BenchmarkOneMoreScale(b *testing.B) {
	_, records := busy(100, 1)
	entries := shards.Entries{}
	store(entries, "web", pack(records[1:], noon))
	for b.Loop() {
		pack(merged(entries, "web", records[:1], noon), noon)
	}
}
