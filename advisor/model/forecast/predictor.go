package forecast

import "math"

const (
	// passing is how often demand is meant to pass the threshold. A rarer
	// quantile would have too few examples to learn from, so the tail does the rest.
	passing = 0.3
	// heaviness is the shape of the Pareto distribution by which the spread is
	// fitted. It bounds what one spike can teach.
	heaviness = 0.3
)

// prediction is of the peak of demand while a replica asked for now starts up.
// That peak passes threshold by so many spreads, as the tail tells. All are in roots.
type prediction struct {
	minute            int64
	threshold, spread float64
	// level is recent demand, unit its usual noise, and least the finest noise of interest.
	level, unit, least    float64
	ofThreshold, ofSpread vector
}

func (p *prediction) loadAt(spreads float64) float64 { return loadOf(p.threshold + spreads*p.spread) }

func (p *prediction) spreadsTo(load float64) float64 { return (rootOf(load) - p.threshold) / p.spread }

// predictor learns the distribution of coming demand, by peaks over a threshold.
type predictor struct {
	signals           signals
	threshold, spread regression
	tail              tail
	settled           int
}

func newPredictor() predictor {
	return predictor{signals: newSignals(), threshold: newRegression(), spread: newRegression()}
}

func (p *predictor) predict(minute int64, load float64) prediction {
	made := p.signals.observe(minute, load)
	made.threshold = made.level + made.unit + p.threshold.weights.dot(&made.ofThreshold)
	made.spread = max(made.unit*math.Exp(min(p.spread.weights.dot(&made.ofSpread), 4)), made.least/2)
	return made
}

func (p *predictor) risk(made *prediction) risk {
	return risk{prediction: made, chances: p.tail.chances(), believable: p.signals.believable()}
}

func (p *predictor) learn(made *prediction, peakLoad float64) {
	peakLoad = min(peakLoad, p.signals.believable())
	spreads := made.spreadsTo(peakLoad)
	p.signals.settle(made, rootOf(peakLoad))
	p.tail.add(spreads)
	// In the first hour, the signals themselves are still finding their size.
	if p.settled++; p.settled <= hour {
		return
	}

	// The slope of the pinball loss, over a density of about a half.
	pull := -2 * passing
	if spreads > 0 {
		pull += 2
		p.spread.learn(&made.ofSpread, (1+heaviness)*(spreads-1)/(1+heaviness*spreads))
	}
	// Calm minutes say more than noisy ones, but none may outweigh the rest.
	features := made.ofThreshold
	size := max(made.spread, math.Sqrt(features.dot(&features))/3)
	for i := range features {
		features[i] /= size
	}
	p.threshold.learn(&features, pull)
}
