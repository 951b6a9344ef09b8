package replay

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

const (
	rounds = 3
	// worthwhile is the least saving for which a setting changes. Less is noise.
	worthwhile = 0.002

	// A level places the high threshold on a ladder, down to under 1% of the highest that is safe.
	levels, levelRatio = 320, 1.015
	// A remedy's ladder is coarser, and ends at a third. A lower threshold would only stand in for a higher minimum.
	remedyLevels, remedyRatio = 16, 1.075
)

// Search finds an autoscaler's best settings on one history. It is safe for
// concurrent use, and each result depends on its arguments alone.
type Search struct {
	autoscaler Tunable
	demand     timeseries.Series
	rules      Rules
	headroom   float64

	mu   sync.Mutex
	fits map[Settings]func() Fit
}

// NewSearch takes the share by which replicas may carry less than the rules say, with the budget still held.
// Any forecast is left out, as it would take the place of the watermarks.
func NewSearch(autoscaler Tunable, demand timeseries.Series, rules Rules, headroom float64) (*Search, error) {
	if wpa, isWPA := autoscaler.(WPA); isWPA {
		if !wpa.Policy.Average && !wpa.PerReplica(wpa.Inputs.Lead) {
			return nil, errors.New("its metric is a sum that scaling cannot move; set algorithm: average first")
		}
		wpa.Policy.Predictive = nil
		autoscaler = wpa
	}
	if stock, isHPA := autoscaler.(HPA); isHPA && stock.Controls != nil {
		if stock.Policy.Metrics[stock.Inputs.Lead].IsPolicy() {
			return nil, errors.New("it has no metric of its own on the demand that its ScalingPolicy forecasts; add one, such as CPU")
		}
		stock.Controls = new(*stock.Controls)
		stock.Controls.Predictive = nil
		autoscaler = stock
	}
	return &Search{autoscaler: autoscaler, demand: demand, rules: rules, headroom: headroom, fits: map[Settings]func() Fit{}}, nil
}

var buffers = sync.Pool{New: func() any { return new([]Minute) }}

// Try replays some settings, unless it has already.
func (s *Search) Try(settings Settings) Fit {
	s.mu.Lock()
	fit, known := s.fits[settings]
	if !known { // profiles that are tried at once may come to the same settings
		fit = sync.OnceValue(func() Fit {
			run := buffers.Get().(*[]Minute)
			defer buffers.Put(run)
			*run = runInto(*run, s.autoscaler.With(settings), s.demand, s.rules)
			return Fit{settings, Evaluate(*run, s.demand, s.rules), riskOf(*run, s.demand, s.rules.Weakened(s.headroom))}
		})
		s.fits[settings] = fit
	}
	s.mu.Unlock()
	return fit()
}

// Best returns the cheapest settings found within the limits, or else the nearest to them.
// It changes one setting at a time, and finds the best thresholds for each.
func (s *Search) Best(limits Limits) Fit {
	current := s.Try(s.autoscaler.Settings())
	start, axes := s.autoscaler.space()
	axes = append(axes,
		along(func(p *profile, most int32) { p.Max = most }, limits.Maximums...),
		along(func(p *profile, fewest int32) { p.Min = fewest }, limits.Minimums...))

	toBeat := math.Inf(1)
	if limits.ReplicaHours > 0 && !limits.Remedy {
		toBeat = limits.ReplicaHours
	}
	best := s.calibrate(limits, start, current.High, toBeat)
	// settled counts the axes in a row that have nothing better.
	for step, settled := 0, 0; step < rounds*len(axes) && settled < len(axes); step++ {
		if settled++; limits.Hold(best.Fit) {
			toBeat = best.cost() * (1 - worthwhile)
		}
		others := slices.DeleteFunc(axes[step%len(axes)](best.profile), func(p profile) bool {
			tooDear := float64(p.Min)*float64(current.Minutes)/60 > min(toBeat, cmp.Or(limits.ReplicaHours, toBeat))
			return tooDear || limits.Remedy && (p.Min < start.Min || p.Down.Window < start.Down.Window)
		})
		for _, other := range inParallel(others, func(p profile) attempt { return s.calibrate(limits, p, best.High, toBeat) }) {
			if other.cost() < toBeat && limits.compare(other.Fit, best.Fit) < 0 {
				best, settled = other, 1
			}
		}
	}
	if !s.autoscaler.flaps() && limits.compare(current, best.Fit) <= 0 {
		return current
	}
	if !limits.Remedy && !limits.Hold(best.Fit) {
		return best.Fit
	}
	return s.simplify(limits, best.Fit, current.Settings)
}

// simplify takes back the changes that gain nothing, such as a new target where the minimum decides.
func (s *Search) simplify(limits Limits, best Fit, current Settings) Fit {
	for _, undo := range []func(*Settings){
		func(to *Settings) { to.Low, to.High = current.Low, current.High },
		func(to *Settings) { to.Down.Window = current.Down.Window },
		func(to *Settings) { to.Min = current.Min },
		func(to *Settings) { to.Max = max(current.Max, to.Min) },
	} {
		settings := best.Settings
		undo(&settings)
		if plainer := s.Try(settings); limits.compareExcess(plainer, best) <= 0 && plainer.cost() <= best.cost()*(1+worthwhile) && !s.autoscaler.With(settings).flaps() {
			best = plainer
		}
	}
	return best
}

// attempt is a profile at one level of the thresholds.
type attempt struct {
	profile profile
	level   int
	Fit
}

// calibrate finds the highest level within the budget, or the lowest that can be paid for, by strides from
// a guess and then by halves: cost falls and overload grows with the level. It gives up once no level
// within the budget can cost less than toBeat.
func (s *Search) calibrate(limits Limits, p profile, guess, toBeat float64) attempt {
	// Above this, a steady load could rest within the tolerance and still overload, whether or not the history shows it.
	inputs := s.autoscaler.inputs()
	top, count, ratio := s.rules.Weakened(s.headroom).Capacity/inputs.of(inputs.Lead, s.demand).Unit/(1+p.Tolerance), levels, levelRatio
	if limits.Remedy {
		top, count, ratio = min(top, s.autoscaler.Settings().High), remedyLevels, remedyRatio
	}
	level := count - 1 - int(min(max(math.Round(math.Log(top/guess)/math.Log(ratio)), 0), float64(count-1)))
	low, high := attempt{level: -1}, attempt{level: count}
	for stride := 2; high.level-low.level > 1; stride *= 2 {
		tried := attempt{p, level, s.Try(s.autoscaler.at(p, top*math.Pow(ratio, float64(level-count+1))))}
		switch {
		case limits.overBudget(tried.Fit) == 0 || limits.Remedy && limits.overCost(tried.Fit) > 0:
			low = tried
		case tried.ReplicaHours >= toBeat:
			return tried
		default:
			high = tried
		}
		switch {
		case low.level < 0:
			level = max(level-stride, 0)
		case high.level == count:
			// Cost is about in inverse proportion to the threshold, so no level short of this one beats toBeat.
			level = min(level+max(stride, int(math.Log(max(low.cost()/toBeat, 1))/math.Log(ratio))), count-1)
		default:
			level = (low.level + high.level) / 2
		}
	}
	if low.level < 0 || high.level < count && limits.overCost(low.Fit) > 0 {
		return high
	}
	return low
}

func inParallel[In, Out any](inputs []In, work func(In) Out) []Out {
	outputs := make([]Out, len(inputs))
	var group sync.WaitGroup
	for i, input := range inputs {
		group.Go(func() { outputs[i] = work(input) })
	}
	group.Wait()
	return outputs
}
