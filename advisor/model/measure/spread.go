package measure

import "github.com/tidemark-autoscaler/tidemark/internal/timeseries"

// Spreads reports whether a total moves to the other replicas when some are removed.
// A heap or a cache does not: it goes with its pod. The series start together.
func Spreads(total, ready timeseries.Series) bool {
	const fewestFalls, mostLost = 20, 0.2
	var falls int
	var removed, lost float64
	for minute := range ready.Values {
		// The minute of a fall has some of each count, and the pods take another to end.
		before, _ := ready.At(minute - 1)
		during, _ := ready.At(minute)
		after, _ := ready.At(minute + 2)
		was, _ := total.At(minute - 1)
		if is, known := total.At(minute + 2); known && was > 0 && during < before && 0 < after && after < before {
			falls, removed, lost = falls+1, removed+1-after/before, lost+1-is/was
		}
	}
	return falls >= fewestFalls && lost <= mostLost*removed
}
