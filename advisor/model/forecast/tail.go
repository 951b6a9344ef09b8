package forecast

import "math"

const (
	// The tail is a histogram, whose bucket edges are called rungs. They are spaced evenly in the logarithm, from 0 to about 7,000 spreads.
	rungs     = 72
	rungWidth = 0.125
	// priorWeight is how many minutes of evidence a heavy tail is given, so that
	// what has not been seen yet is not taken for impossible.
	priorWeight = 20
)

// ladder has the spreads at each rung.
var ladder = func() (spreads [rungs]float64) {
	for rung := range spreads {
		spreads[rung] = math.Expm1(float64(rung) * rungWidth)
	}
	return spreads
}()

// tail counts how often demand passed each rung above the threshold, over about a week.
type tail struct {
	passed [rungs]float64
	total  float64
}

func (t *tail) add(spreads float64) {
	const keep = 1 - 1.0/week
	t.total = t.total*keep + 1
	for rung := range t.passed {
		if t.passed[rung] *= keep; spreads > ladder[rung] {
			t.passed[rung]++
		}
	}
}

func (t *tail) chances() (chances [rungs]float64) {
	for rung := range chances {
		root := 1 + ladder[rung]/2
		chances[rung] = (t.passed[rung] + priorWeight*exceedanceRate/(root*root)) / (t.total + priorWeight)
	}
	return chances
}

// risk is a prediction, with the chance that demand passes each rung.
type risk struct {
	*prediction
	chances      [rungs]float64
	plausibleMax float64
	// perReplica is the load that one replica carries.
	perReplica float64
}

// replicasAt returns the load so many spreads above the threshold, in replicas, and whether no more is plausible.
func (r *risk) replicasAt(spreads float64) (replicas float64, isMost bool) {
	load := r.loadAt(spreads)
	return min(min(load, r.plausibleMax)/r.perReplica, mostReplicas), load >= r.plausibleMax
}

// with returns the chance that demand will overload this many replicas.
func (r *risk) with(replicas float64) float64 {
	spreads := r.spreadsTo(replicas * r.perReplica)
	if spreads < 0 { // nothing is counted below the threshold, where the chance only has to rise
		return 1 - (1-r.chances[0])*math.Exp(spreads/2)
	}
	whole, part := math.Modf(min(math.Log1p(spreads)/rungWidth, rungs-1))
	rung := int(whole)
	return r.chances[rung] + part*(r.chances[min(rung+1, rungs-1)]-r.chances[rung])
}
