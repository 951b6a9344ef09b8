package replay

import (
	"cmp"
	"math"
	"sync"
	"time"

	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

const (
	rounds = 3
	// worthwhile is the least saving for which a setting changes. Less is noise.
	worthwhile = 0.002
	// eventPrice is the share of replica-hours that one scale event a day counts
	// for. Were events free, the cheapest settings would follow every ripple.
	eventPrice = 0.0001
)

// search changes one setting at a time. For each profile it finds the highest
// watermarks within the budget, as cost falls and overload grows with them.
// It holds only the earlier part of the history.
type search struct {
	wpa    WPA
	demand timeseries.Series
	rules  Rules
	limits Limits

	mu     sync.Mutex
	scores map[Settings]func() fit
}

// fit is a score with its statistical uncertainty.
type fit struct {
	Score
	// risk is the overloaded share plus the standard error with which it predicts
	// the unseen part. Settings that only just meet a budget are chosen for their
	// luck, and mostly miss it later.
	risk float64
}

func (f fit) cost() float64 { return f.ReplicaHours * (1 + eventPrice*f.EventsPerDay()) }

func assess(run []Minute, demand timeseries.Series, rules Rules) fit {
	// Overloaded minutes come in runs, so the error is taken between long stretches.
	const stretches = 8
	assessed := fit{Score: Evaluate(run, demand, rules)}
	share, first, squares := assessed.OverloadedShare(), rules.warmup(), 0.0
	edge := func(i int) int { return first + (len(run)-first)*i/stretches }
	for i := range stretches {
		rules.Warmup = time.Duration(edge(i)) * time.Minute
		part := Evaluate(run[:edge(i+1)], demand, rules)
		excess := float64(part.Overloaded) - share*float64(part.Minutes)
		squares += excess * excess
	}
	// The unseen part is half as long, so it adds twice this part's variance.
	variance := (1 + 2) * squares * stretches / (stretches - 1)
	assessed.risk = share + math.Sqrt(variance)/float64(assessed.Minutes)
	return assessed
}

// attempt is a profile at one level of the watermarks, with its score.
type attempt struct {
	profile profile
	level   int
	score   fit
}

func (s *search) score(settings Settings) fit {
	s.mu.Lock()
	score, known := s.scores[settings]
	if !known { // profiles that are tried at once may come to the same settings
		score = sync.OnceValue(func() fit { return assess(Run(s.wpa.with(settings), s.demand, s.rules), s.demand, s.rules) })
		s.scores[settings] = score
	}
	s.mu.Unlock()
	return score()
}

// descend returns the best profile found, and calls done after each of its rounds*len(axes) steps.
func (s *search) descend(done func()) attempt {
	best := s.calibrate(startingProfile, levels-60, s.limits.Budget, math.Inf(1))
	// settled counts the axes in a row that have nothing better.
	for step, settled := 0, 0; step < rounds*len(axes); step++ {
		if settled++; settled <= len(axes) {
			toBeat := math.Inf(1)
			if s.limits.overBudget(best.score)+s.limits.overEvents(best.score.Score) == 0 {
				toBeat = best.score.cost() * (1 - worthwhile)
			}
			alternatives := inParallel(axes[step%len(axes)](best.profile), func(other profile) attempt {
				return s.calibrate(other, best.level, s.limits.Budget, toBeat)
			})
			for _, alternative := range alternatives {
				if alternative.score.cost() < toBeat && s.limits.compare(alternative.score, best.score) < 0 {
					best, settled = alternative, 1
				}
			}
		}
		done()
	}
	return best
}

// calibrate finds the highest level within a budget, by strides from a guess and
// then by halves. It gives up once no such level can cost less than toBeat.
func (s *search) calibrate(profile profile, guess int, budget, toBeat float64) attempt {
	within, beyond := attempt{level: -1}, attempt{level: levels}
	for level, stride := guess, 2; beyond.level-within.level > 1; stride *= 2 {
		tried := attempt{profile, level, s.score(profile.at(level, s.rules.Capacity, s.wpa))}
		switch {
		case tried.score.risk <= budget:
			within = tried
		case tried.score.ReplicaHours >= toBeat:
			return tried
		default:
			beyond = tried
		}
		switch {
		case within.level < 0:
			level = max(level-stride, 0)
		case beyond.level == levels:
			level = min(level+stride, levels-1)
		default:
			level = (within.level + beyond.level) / 2
		}
	}
	if within.level < 0 {
		return beyond
	}
	return within
}

// best returns the best of all settings tried, whichever order they were tried
// in. It passes over the WPA's own if they flap.
func (s *search) best(limits Limits) Settings {
	var best Settings
	found := false
	for settings, score := range s.scores {
		if settings == s.wpa.Settings() && s.wpa.flaps() {
			continue
		}
		if !found || cmp.Or(limits.compare(score(), s.score(best)), compareSettings(settings, best)) < 0 {
			best, found = settings, true
		}
	}
	return best
}

// compareSettings breaks a tie in favour of the more cautious.
func compareSettings(a, b Settings) int {
	return cmp.Or(cmp.Compare(a.High, b.High), cmp.Compare(a.Low, b.Low), cmp.Compare(a.Tolerance, b.Tolerance),
		cmp.Compare(b.Up.LimitPercent, a.Up.LimitPercent), cmp.Compare(a.Up.Window, b.Up.Window), cmp.Compare(a.Up.Delay, b.Up.Delay),
		cmp.Compare(a.Down.LimitPercent, b.Down.LimitPercent), cmp.Compare(b.Down.Window, a.Down.Window), cmp.Compare(b.Down.Delay, a.Down.Delay),
		cmp.Compare(a.Converge, b.Converge))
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
