package settle

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

const width = 30 * time.Second

var epoch = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)

// follower is shown one reply for each bucket of time.
type follower struct {
	key     store.Key
	width   time.Duration
	asked   time.Time
	held    *store.Point
	partial query.Partial
	last    Reply
}

func newFollower() *follower {
	return &follower{key: store.Key{Window: 5 * time.Minute}, width: width, asked: epoch}
}

// see takes a window's buckets, oldest first, with _ for one that is empty. The last began a second ago.
func (f *follower) see(buckets string) store.Point {
	f.asked = f.asked.Add(f.width)
	reply := Reply{Key: f.key, Width: f.width, Partial: f.partial, Asked: f.asked.Add(time.Second)}
	fields := strings.Fields(buckets)
	for i, field := range fields {
		if value, err := strconv.ParseFloat(field, 64); err == nil {
			reply.Reports = append(reply.Reports, store.Report{Start: f.asked.Add(-time.Duration(len(fields)-1-i) * f.width), Value: value})
		}
	}
	if len(reply.Reports) > 0 {
		f.held, f.last = new(Choose(reply, f.held)), reply
	}
	return *f.held
}

func TestWhatRepliesProve(t *testing.T) {
	const steady, threeMinutesLate = "9 9 9 9 9 9 9 9 4 _", "9 9 3 3 3 3 3 3 1 _"
	type want struct {
		estimate, peak float64
		trend          store.Trend
	}
	for name, c := range map[string]struct {
		filled  bool
		replies []string
		want    want
	}{
		"a punctual metric gives its second-newest bucket":  {false, []string{"9 9 9 9 9 9 9 8 4 _", "9 9 9 9 9 9 8 7 3 _"}, want{7, 9, ""}},
		"a rise counts at once":                             {false, []string{steady, "9 9 9 9 9 9 9 15 7 _"}, want{15, 15, ""}},
		"the open bucket does not":                          {false, []string{steady, "9 9 9 9 9 9 9 9 99 _"}, want{9, 9, ""}},
		"a steep rise may rise on":                          {false, []string{"0 0 0 0 0 0 0 0 1 _", "0 0 0 0 0 0 0 3 4 _"}, want{3, 3, store.Rising}},
		"a fall of 90 s is not settled":                     {false, []string{"9 9 9 9 9 2 2 2 1 _", "9 9 9 9 2 2 2 2 1 _"}, want{2, 9, ""}},
		"one of two minutes is":                             {false, []string{"9 9 9 9 2 2 2 2 1 _", "9 9 9 2 2 2 2 2 1 _"}, want{2, 2, ""}},
		"a first reply cannot tell a fall from late hosts":  {false, []string{"9 9 9 9 9 3 3 3 1 _"}, want{9, 9, ""}},
		"a second one can":                                  {false, []string{"9 9 9 9 9 3 3 3 1 _", "9 9 9 9 9 3 3 3 1 _"}, want{9, 9, ""}},
		"even hosts that are three minutes late":            {false, []string{threeMinutesLate, threeMinutesLate, threeMinutesLate}, want{9, 9, ""}},
		"a backlog that comes once holds, but adds nothing": {false, []string{"9 9 8 8 3 3 3 3 1 _", "9 9 9 3 3 3 3 3 1 _"}, want{3, 9, ""}},
		"zeros between reports are no fall":                 {true, []string{"0 9 0 0 9 0 0 9 0 0", "9 0 0 9 0 0 9 0 0 0", "0 0 9 0 0 9 0 0 9 0", "0 9 0 0 9 0 0 9 0 0", "9 0 0 9 0 0 9 0 0 0"}, want{9, 9, ""}},
		"a lone bucket proves nothing":                      {false, []string{"_ _ _ _ _ _ _ _ 2 _"}, want{2, 2, store.Unsettled}},
		"nor does the first after a gap":                    {false, []string{"_ _ _ 2 9 9 9 9 4 _"}, want{9, 9, store.Unsettled}},
		"the second does":                                   {false, []string{"_ _ 2 9 9 9 9 9 4 _"}, want{9, 9, ""}},
		"a level from before the gap is known again":        {false, slices.Concat([]string{steady}, make([]string, 20), []string{"_ _ _ _ _ _ 2 9 4 _"}), want{9, 9, store.Restored}},
		"both buckets beside a short gap are cut":           {false, []string{"9 9 3 _ _ _ _ 2 1 _"}, want{9, 9, ""}},
		"a sparse metric's buckets are whole":               {false, []string{"_ _ _ 5 _ _ _ _ _ 3"}, want{5, 5, ""}},
		"filled zeros have yet to arrive":                   {true, []string{"9 9 9 9 9 9 9 4 0 0", "9 9 9 9 9 9 9 4 0 0"}, want{9, 9, ""}},
		"however late the metric is":                        {true, []string{"9 9 4 0 0 0 0 0 0 0", "9 9 4 0 0 0 0 0 0 0"}, want{9, 9, ""}},
		"a metric that is always idle is 0":                 {true, []string{"0 0 0 0 0 0 0 0 0 0"}, want{0, 0, ""}},
	} {
		f := newFollower()
		if c.filled {
			f.key.FillAge = 2 * time.Minute
		}
		var point store.Point
		for _, reply := range c.replies {
			point = f.see(reply)
		}
		if got := (want{point.Value, max(point.Value, point.Peak.Value), point.Trend}); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

// A real fall shows in the second-newest bucket one refresh after its first bucket appears.
func TestFallIsProvedTwoMinutesLater(t *testing.T) {
	for _, filled := range []bool{false, true} {
		f, low, end := newFollower(), "2", " 1 _"
		if filled {
			f.key.FillAge, low, end = 2*time.Minute, "0", " 0 0"
			f.see("9 9 9 9 9 9 9 9 4 0")
			f.see("9 9 9 9 9 9 9 9 4 0")
		}
		for lowBuckets := range 6 {
			if filled && lowBuckets == 0 {
				f.see("9 9 9 9 9 9 9 9 0 0")
				continue
			}
			point := f.see(strings.Repeat("9 ", 8-lowBuckets) + strings.Repeat(low+" ", lowBuckets) + end)
			if proved := max(point.Value, point.Peak.Value) < 9; proved != (lowBuckets == 5) && (!filled || lowBuckets != 4) {
				t.Errorf("filled=%t: with %d low buckets, got %+v", filled, lowBuckets, point)
			}
		}
	}
}

func TestWideBuckets(t *testing.T) {
	f := newFollower()
	f.key.Window, f.width = 30*time.Minute, 5*time.Minute
	f.see("9 9 9 9 9 0.1")
	if point := f.see("9 9 9 9 7 0.1"); point.Value != 7 || point.Peak.Value != 9 {
		t.Errorf("a bucket that has just closed gave %+v, want 7 with a peak of 9", point)
	}
	if point := f.see("9 9 9 7 7 12"); point.Value != 12 {
		t.Errorf("an open bucket that is already the highest gave %+v, want 12", point)
	}
}

func TestCrawlerWithFilledZeros(t *testing.T) {
	// Every 10 minutes, a crawler delivers the 10 that ended 10 minutes ago.
	key := store.Key{Window: 25 * time.Minute, FillAge: 25 * time.Minute}
	var held *store.Point
	for now := epoch.Add(7 * time.Minute); now.Before(epoch.Add(time.Hour)); now = now.Add(width) {
		reply := Reply{Key: key, Width: time.Minute, Asked: now}
		for start := now.Add(-key.Window).Truncate(time.Minute).Add(time.Minute); !start.After(now); start = start.Add(time.Minute) {
			report := store.Report{Start: start}
			if start.Before(now.Truncate(10 * time.Minute).Add(-10 * time.Minute)) {
				report.Value = 9
			}
			reply.Reports = append(reply.Reports, report)
		}
		if held = new(Choose(reply, held)); held.Value != 9 {
			t.Fatalf("after %s, got %v", now.Sub(epoch), held.Value)
		}
	}
}

func TestMetricThatWasAbsentIsRestoredAtOnce(t *testing.T) {
	reply := Reply{Key: store.Key{Window: 5 * time.Minute}, Width: width, Asked: epoch, WasAbsent: true, Reports: []store.Report{{Start: epoch.Add(-time.Minute), Value: 1}}}
	if got := Choose(reply, nil).Trend; got != store.Restored {
		t.Errorf("got %q", got)
	}
}

func TestOpenBucketCountsOnlyForAProvenRise(t *testing.T) {
	for _, c := range []struct {
		partial query.Partial
		open    string
		// atOnce is the estimate when the bucket first appears, and later that of 16 s on.
		atOnce, later float64
	}{
		{query.LowerBound, "11", 11, 11}, {query.LowerBound, "4", 10, 10},
		{query.Sample, "20", 10, 20}, {query.Sample, "12", 10, 10}, {query.Sample, "4", 10, 10},
		{query.Misleading, "99", 10, 10},
	} {
		f := newFollower()
		f.partial = c.partial
		for range firstProof {
			f.see("10 10 10 10 10 10 10 10 10 _")
			f.last.Asked = f.last.Asked.Add(16 * time.Second)
			f.held = new(Choose(f.last, f.held))
		}
		atOnce := f.see("10 10 10 10 10 10 10 10 " + c.open + " _")
		f.last.Asked = f.last.Asked.Add(16 * time.Second)
		if later := Choose(f.last, f.held); atOnce.Value != c.atOnce || later.Value != c.later {
			t.Errorf("%+v: got %v, and then %v", c, atOnce.Value, later.Value)
		}
	}
}

// A new leader must not take a load that ended minutes ago for a late metric's newest.
func TestLagOfFilledSeriesIsHandedOver(t *testing.T) {
	f := newFollower()
	f.key.FillAge = 5 * time.Minute
	for zeros := range 9 {
		f.see(strings.Repeat("9 ", min(10-zeros, 9)) + strings.Repeat("0 ", max(zeros, 1)))
	}
	stored, err := json.Marshal(f.held)
	if f.held = new(store.Point); err != nil || json.Unmarshal(stored, f.held) != nil {
		t.Fatal(err)
	}
	if point := f.see("9 0 0 0 0 0 0 0 0 0"); point.Value != 0 || point.Peak.Value != 0 {
		t.Errorf("got %+v", point)
	}
}

// FuzzChoose takes each byte as a bucket: 0 is empty, 255 ends a reply, and the rest are values.
func FuzzChoose(f *testing.F) {
	f.Add([]byte{9, 9, 0, 0, 0, 3, 255, 9, 1, 1, 255, 0, 7}, uint16(30), false)
	f.Add([]byte{1, 1, 40, 1, 255, 1, 1, 1, 255, 200}, uint16(0), true)
	f.Fuzz(func(t *testing.T, buckets []byte, seconds uint16, filled bool) {
		follower := newFollower()
		if filled {
			follower.key.FillAge = 2 * time.Minute
		}
		step := max(time.Duration(seconds)*time.Second, time.Second)
		for reply := range strings.SplitSeq(string(buckets), "\xff") {
			follower.asked = follower.asked.Add(width)
			next, highest := Reply{Key: follower.key, Width: time.Duration(seconds) * time.Second, Asked: follower.asked}, math.Inf(-1)
			for i, value := range []byte(reply) {
				if value > 0 {
					next.Reports = append(next.Reports, store.Report{Start: next.Asked.Add(-time.Duration(len(reply)-i) * step), Value: float64(value) - 1})
					highest = max(highest, float64(value)-1)
				}
			}
			if len(next.Reports) == 0 {
				continue
			}
			point := Choose(next, follower.held)
			isNew := follower.held == nil || point.Arrivals != follower.held.Arrivals
			if isNew && (point.Value > highest || point.Settled > point.Offset || point.Peak != (store.Bucket{}) && point.Peak.Value <= point.Value) {
				t.Fatalf("%+v gave %+v", next, point)
			}
			follower.held = &point
		}
	})
}
