package decision_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

type dice struct{ *rand.Rand }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) between(low, high int32) int32 { return low + d.Int32N(high-low+1) }

// forAll checks a property on random scenes that start within their bounds.
func forAll(t *testing.T, scenes uint64, property func(dice, *scene) (holds bool)) {
	t.Helper()
	for seed := range scenes {
		d := dice{rand.New(rand.NewPCG(seed, 1))}
		s := randomScene(d)
		if !property(d, s) {
			t.Fatalf("fails for seed %d, ending at %+v\nsteps: %+v", seed, *s, s.decide().Steps)
		}
	}
}

func randomScene(d dice) *scene {
	s := newScene(make([]decision.Sample, d.between(1, 3))...)
	s.Min = d.between(1, 20)
	s.Max = d.between(s.Min, 200)
	s.Average, s.TolerateZero = pick(d, true, false), pick(d, true, false)
	s.Tolerance, s.Modulo = pick(d, 0, 0.01, 0.1, 0.5, 1), pick[int32](d, 1, 1, 2, 7)
	s.Converge = pick(d, decision.NoConvergence, decision.TowardsHigh, decision.TowardsLow)
	s.Up.LimitPercent, s.Down.LimitPercent = pick(d, 0, 12.5, 50, 1000), pick[float64](d, 0, 1, 20, 99)
	s.Up.Delay, s.Down.Delay = pick(d, 0, time.Minute), pick(d, 0, time.Minute)
	s.MinAvailablePercent = pick[int32](d, 0, 0, 80)
	s.setReplicas(d.between(s.Min, s.Max))
	s.StatusReplicas, s.Pods.Ready = d.between(0, 2*s.Replicas), d.between(0, s.Replicas)
	moment := func() time.Time { return pick(d, time.Time{}, now, now.Add(-2*time.Minute), now.Add(-time.Hour)) }
	s.LastScale, s.AboveSince, s.BelowSince = moment(), moment(), moment()
	for i := range s.Samples {
		s.Metrics[i].Low = pick(d, 0.3, 10, 50)
		s.Metrics[i].High = s.Metrics[i].Low * pick(d, 1, 1.5, 4)
		s.Samples[i] = fresh(s.Metrics[i].High * pick(d, 0, 0.1, 0.5, 1, 1.1, 2*d.Float64(), 300*d.Float64()))
		s.Samples[i].Time = now.Add(-pick(d, 0, time.Minute, 3*time.Minute))
	}
	return s
}

func TestResultStaysWithinBoundsAndStepsLeadToIt(t *testing.T) {
	forAll(t, 20000, func(d dice, s *scene) bool {
		s.Samples[0] = pick(d, s.Samples[0], s.Samples[0], failed, decision.Sample{})
		decided := s.decide()
		count := decided.Current
		for _, step := range decided.Steps {
			if step.From != count || step.Message == "" {
				return false
			}
			count = step.To
		}
		return count == decided.Recommended && s.Min <= count && count <= s.Max
	})
}

func TestMoreLoadNeverGivesFewerReplicas(t *testing.T) {
	forAll(t, 20000, func(d dice, s *scene) bool {
		s.setReplicas(s.Replicas)
		s.Converge, s.Modulo, s.TolerateZero = decision.NoConvergence, 1, true
		before := s.History
		lighter := s.decide()
		s.History = before
		i := d.IntN(len(s.Samples))
		s.Samples[i].Value += s.Metrics[i].High * pick(d, 0.01, d.Float64(), 100*d.Float64())
		return s.decide().Recommended >= lighter.Recommended
	})
}

func TestAboveTheHighWatermarkNeverShrinks(t *testing.T) {
	forAll(t, 20000, func(d dice, s *scene) bool {
		if pick(d, true, false) {
			s.addSchedule(0, 0, d.between(1, s.Max))
		}
		s.Samples[0].Value = s.Metrics[0].High * 2.01
		if s.Average {
			s.Samples[0].Value *= float64(s.Replicas)
		}
		return s.decide().Recommended >= s.Replicas
	})
}

func TestFailedOrStaleDataNeverShrinks(t *testing.T) {
	forAll(t, 20000, func(d dice, s *scene) bool {
		if pick(d, true, false) {
			s.addSchedule(0, 0, d.between(1, s.Max))
			s.ZeroAfter, s.IdleSince, s.FallbackReplicas = time.Second, now.Add(-time.Hour), d.between(0, 5)
		}
		s.Samples[d.IntN(len(s.Samples))] = pick(d, failed, lastGood(0), lastGood(0.01), decision.Sample{})
		return s.decide().Recommended >= s.Replicas
	})
}

// fleet is a workload whose pods take time to start and whose metric lags.
type fleet struct {
	*scene
	startUp, lag time.Duration
	readyAt      []time.Time // of each pod, which may be in the future
	measured     []decision.Sample
}

func newFleet(d dice, s *scene) *fleet {
	*s = *newScene(fresh(0))
	s.Max, s.Average = 1000, pick(d, true, false)
	s.Up = decision.Pace{LimitPercent: 1000, Window: pick(d, time.Second, time.Minute)}
	s.Down = decision.Pace{LimitPercent: 99, Window: s.Up.Window}
	s.Replicas = d.between(4, 40)
	f := &fleet{scene: s, startUp: pick(d, 0, 45*time.Second, 3*time.Minute), lag: pick(d, 0, 30*time.Second, 2*time.Minute)}
	f.readyAt = slices.Repeat([]time.Time{now.Add(-time.Hour)}, int(s.Replicas))
	return f
}

const tick = 15 * time.Second

// advance shares load among the ready pods for one tick, then decides and scales.
func (f *fleet) advance(load float64) (scaled bool) {
	f.now = f.now.Add(tick)
	f.Pods = decision.Pods{}
	for _, since := range f.readyAt {
		f.Pods.Counted++
		if !since.After(f.now) {
			f.Pods.Ready++
			f.Pods.ReadySince = append(f.Pods.ReadySince, since)
		}
	}
	f.StatusReplicas = f.Pods.Counted
	if !f.Average {
		load /= float64(f.Pods.Ready)
	}
	f.measured = append(f.measured, decision.Sample{HasValue: true, Value: load, Time: f.now})
	f.Samples[0] = f.measured[max(0, len(f.measured)-1-int(f.lag/tick))]

	change := f.decide().Recommended - f.Replicas
	if change == 0 {
		return false
	}
	f.Replicas += change
	f.History = f.Scaled(f.Replicas, f.now.Add(time.Millisecond))
	f.readyAt = f.readyAt[:len(f.readyAt)+int(min(change, 0))]
	f.startPods(int(max(change, 0)))
	return true
}

func (f *fleet) startPods(count int) {
	f.readyAt = append(f.readyAt, slices.Repeat([]time.Time{f.now.Add(f.startUp + time.Second)}, count)...)
}

func TestOneStepInLoadIsAnsweredOnce(t *testing.T) {
	forAll(t, 500, func(d dice, s *scene) bool {
		f := newFleet(d, s)
		calm := 75 * float64(f.Replicas)
		stepped := calm * pick(d, 0.3, 0.5, 1.6, 2, 5)
		scales := 0
		for i := range 80 {
			load := calm
			if i >= 10 {
				load = stepped
			}
			if f.advance(load) {
				scales++
			}
		}
		return scales == 1 && f.Replicas <= int32(math.Ceil(stepped/50))
	})
}

func TestFlatLoadThroughARolloutMovesNothing(t *testing.T) {
	forAll(t, 500, func(d dice, s *scene) bool {
		f := newFleet(d, s)
		start := f.Replicas
		load := float64(start) * (50 + 59*d.Float64())
		// A surge replaces pods a few at a time; a canary runs a whole second set beside the first.
		batch := pick(d, 1, int(start)/4, int(start))
		for range 4 {
			f.startPods(batch)
			for range f.startUp/tick + pick[time.Duration](d, 1, 8) {
				f.advance(load)
			}
			f.readyAt = f.readyAt[batch:]
			f.advance(load)
		}
		for range 10 {
			f.advance(load)
		}
		return f.LastScale.IsZero()
	})
}

func TestNoInputPanicsOrOverflows(t *testing.T) {
	forAll(t, 20000, func(d dice, s *scene) bool {
		count := func() int32 { return pick[int32](d, 1, 2, 1000, math.MaxInt32-1, math.MaxInt32) }
		finite := func() float64 {
			return pick(d, -1, 1.0) * pick(d, 0, math.SmallestNonzeroFloat64, 1e-9, 1, 1e12, math.MaxInt32, math.MaxInt64, math.MaxFloat64)
		}
		s.Min, s.Modulo, s.Replicas, s.StatusReplicas = count(), count(), count()-1, count()-1
		s.Max, s.Pods = max(s.Min, count()), decision.Pods{Counted: count(), Ready: count() - 1}
		s.Up.LimitPercent, s.FallbackReplicas, s.MinAvailablePercent = math.Abs(finite()), count()-1, 0
		for i := range s.Samples {
			a, b := finite(), finite()
			s.Metrics[i].Low, s.Metrics[i].High = min(a, b), max(a, b)
			s.Metrics[i].Source = pick(d, decision.External, decision.Resource, decision.Recommender)
			s.Samples[i].Value = pick(d, finite(), finite(), finite(), math.NaN(), math.Inf(1))
			s.Samples[i].SummedPods, s.Samples[i].UnsampledPods = count()-1, count()-1
			s.Samples[i].Advice = decision.Advice{Replicas: pick(d, math.MinInt32, 0, count()), Lower: -count(), Upper: count()}
		}
		decided := s.decide()
		if slices.ContainsFunc(decided.Steps, func(step decision.Step) bool { return step.To < 0 }) {
			return false
		}
		return decided.Current == 0 || (s.Min <= decided.Recommended && decided.Recommended <= s.Max)
	})
}

func BenchmarkDecide(b *testing.B) {
	s := newScene(fresh(123.4))
	b.ReportAllocs()
	for b.Loop() {
		s.decide()
	}
}
