package forecast

import "math"

const (
	// exceedanceRate is the share of minutes in which demand should exceed the threshold. A rarer
	// quantile would have too few examples to learn from, so the type tail models those.
	exceedanceRate = 0.3
	// paretoShape is the shape of the Pareto distribution by which the spread is
	// fitted. It bounds what one spike can teach.
	paretoShape = 0.3
)

// prediction describes the peak of demand while a replica that is asked for now starts up.
// That peak is threshold plus a multiple of spread, the scale of its error; the tail gives
// the chance of each multiple. All are square roots of load, as rootOf gives them.
type prediction struct {
	minute            int64
	threshold, spread float64
	// level is recent demand, unit its usual noise, and least the finest noise of interest.
	level, unit, least                float64
	thresholdFeatures, spreadFeatures vector
	// recurring is the peak of a rise that like days had at this time, or 0.
	recurring float64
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

func (p *predictor) predict(minute int64, load float64, horizon int) prediction {
	made := p.signals.observe(minute, load, horizon)
	made.threshold = made.level + made.unit + p.threshold.weights.dot(&made.thresholdFeatures)
	made.spread = max(made.unit*math.Exp(min(p.spread.weights.dot(&made.spreadFeatures), 4)), made.least/2)
	return made
}

func (p *predictor) risk(made *prediction, perReplica float64) risk {
	return risk{prediction: made, chances: p.tail.chances(), plausibleMax: p.signals.plausibleMax(), perReplica: perReplica}
}

func (p *predictor) learn(made *prediction, peakLoad float64) {
	if p.signals.awayFor > 0 {
		return
	}
	peakLoad = min(peakLoad, p.signals.plausibleMax())
	spreads := made.spreadsTo(peakLoad)
	p.signals.settle(made, rootOf(peakLoad))
	p.tail.add(spreads)
	// In the first hour, the signals have not settled yet.
	if p.settled++; p.settled <= hour {
		return
	}

	// The slope of the pinball loss, over a density of about a half.
	pull := -2 * exceedanceRate
	if spreads > 0 {
		pull += 2
		p.spread.learn(&made.spreadFeatures, (1+paretoShape)*(spreads-1)/(1+paretoShape*spreads))
	}
	// Calm minutes say more than noisy ones, but none may outweigh the rest.
	features := made.thresholdFeatures
	size := max(made.spread, math.Sqrt(features.dot(&features))/3)
	for i := range features {
		features[i] /= size
	}
	p.threshold.learn(&features, pull)
}
