package findings

import (
	"fmt"
	"math"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/internal/fields"
)

const mebibyte = 1 << 20

// band is a metric's watermarks, and the edges that tolerance moves them to.
type band struct {
	low, lowEdge, highEdge float64
	modulo                 float64
}

// highestSafeLow is the highest low watermark at which a load just too much for n
// replicas does not come straight back from the next count to n.
func (b band) highestSafeLow(n float64) float64 {
	load := n * b.highEdge
	// Either it stays inside the band, or the proposal rounds to the same count.
	return max(load/(n+b.modulo)*b.low/b.lowEdge, load/(n+1))
}

// flapsAt allows for rounding, so that a band exactly wide enough passes.
func (b band) flapsAt(n float64) bool { return b.low > b.highestSafeLow(n)*(1+1e-9) }

// bandTooNarrow judges a file at minReplicas, where one replica is the largest
// share, and a live WPA at the step that leads to its present count.
func (l *list) bandTooNarrow(w WPA, index int) {
	policy, metric := w.Policy, w.Policy.Metrics[index]
	b := band{metric.Low, metric.Low * (1 - policy.Tolerance), metric.High * (1 + policy.Tolerance), float64(policy.Modulo)}
	from, most := float64(policy.Min), float64(policy.Max)
	if w.Live != nil {
		decided := w.Live.Decision
		from, most = max(float64(decided.Min), min(float64(decided.Current), float64(decided.Max))-b.modulo), float64(decided.Max)
	}
	from = math.Ceil(from/b.modulo) * b.modulo
	if from >= most || b.lowEdge <= 0 || policy.Up.LimitPercent == 0 || policy.Down.LimitPercent == 0 || !b.flapsAt(from) {
		return
	}
	to := from + b.modulo
	remedy := "set lowWatermark to " + roundedDown(metric, b.highestSafeLow(from)) + " or less"
	if b.highEdge > b.lowEdge {
		enough := math.Ceil(b.modulo*b.lowEdge/(b.highEdge-b.lowEdge) - 1e-9)
		if b.highEdge > b.low {
			enough = min(enough, math.Ceil(b.low/(b.highEdge-b.low)-1e-9))
		}
		if enough < most {
			remedy += fmt.Sprintf(", or minReplicas to %.0f", enough)
		}
	}
	l.add(BandTooNarrow.Warningf(fields.Metric(index), "has a band of %s to %s with tolerance, and going from %.0f to %.0f replicas takes %.200s from %[2]s to %[6]s, so a steady load can flap between them; %[7]s",
		amount(metric, b.lowEdge), amount(metric, b.highEdge), from, to, metric.Name, amount(metric, b.highEdge*from/to), remedy))
}

func amount(metric decision.Metric, value float64) string { return metric.Suffix.Format(value) }

// roundedDown keeps three digits, or whole mebibytes, quoted as a manifest needs them.
func roundedDown(metric decision.Metric, value float64) string {
	unit, suffix := math.Pow(10, math.Floor(math.Log10(value))-2), metric.Suffix
	if suffix.Binary() && value >= mebibyte {
		unit, suffix = mebibyte, "Mi"
	}
	return `"` + suffix.Exact(math.Floor(value/unit*(1+1e-12))*unit) + `"`
}
