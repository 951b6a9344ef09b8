package wpa

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
)

func TestCappedWPAsTakeTurns(t *testing.T) {
	var capped cappedWPAs
	wake := func(now time.Time, names ...string) (delays []time.Duration) {
		for _, name := range names {
			capped.add(autoscaler.Ref{Name: name})
		}
		capped.wake(now, func(_ autoscaler.Ref, delay time.Duration) { delays = append(delays, delay) })
		slices.Sort(delays)
		return delays
	}
	start := time.Unix(0, 0)
	for _, c := range []struct {
		at    time.Duration
		names []string
		want  string
	}{
		{0, []string{"a", "b", "c"}, "[1s 1.1s 1.2s]"},
		{0, nil, "[]"},
		{500 * time.Millisecond, []string{"a", "b", "c"}, "[500ms 600ms 700ms]"},
		{time.Minute, []string{"c"}, "[1s]"},
	} {
		if got := fmt.Sprint(wake(start.Add(c.at), c.names...)); got != c.want {
			t.Errorf("after %s: got %s, want %s", c.at, got, c.want)
		}
	}
}
