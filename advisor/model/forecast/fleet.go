package forecast

// A scale is taken to cost one minute of scaleShare of the replicas, and
// scaleHeadrooms times the usual headroom.
const scaleShare, scaleHeadrooms = 0.4, 2

// fleet is the simulated replica count.
type fleet struct {
	replicas float64
	headroom average
	// regret is the extra cost of keeping the count, summed while the best count has stayed above it, or below it.
	regret float64
	rising bool
}

// choose moves to the count with the least expected cost, once staying has cost as much as a
// scale does. It covers a load at any cost. It returns the load that it provides for, in replicas.
func (f *fleet) choose(load float64, risk risk, price float64, mayShrink bool) float64 {
	cost := func(replicas float64) float64 { return replicas + price*risk.with(replicas) }
	need := needFor(load)
	best, provided, lowest := need, load, cost(need)
	tried := need
	for _, spreads := range ladder {
		quantile, isMost := risk.replicasAt(spreads)
		replicas := needFor(quantile)
		if replicas > lowest {
			break
		}
		if replicas > tried {
			if expected := cost(replicas); expected < lowest {
				best, provided, lowest = replicas, quantile, expected
			}
			tried = replicas
		}
		if isMost {
			break
		}
	}

	f.headroom.add(best-load, 4*hour)
	if rising := best > f.replicas; rising != f.rising || best == f.replicas {
		f.regret, f.rising = 0, rising
	}
	f.regret += max(cost(f.replicas)-lowest, 0)
	if f.replicas < need || (f.rising || mayShrink) && f.regret > scaleShare*f.replicas+scaleHeadrooms*f.headroom.value {
		f.replicas, f.regret = best, 0
	}
	return min(provided, f.replicas)
}
