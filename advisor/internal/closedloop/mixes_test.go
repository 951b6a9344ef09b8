package closedloop

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

var (
	firstSeed = flag.Uint64("first-seed", 0, "The seed of the first random mix.")
	seeds     = flag.Uint64("seeds", 200, "How many random mixes to run.")
)

func TestRandomMixes(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		simulate(t, fmt.Sprint("seed ", seed), drawScenario(seed), func(w *world) {
			w.wantEveryScaleDownEarned()
			w.wantNeedReached()
			w.wantNoRunaway()
			if w.t.Failed() {
				w.t.Logf("To run it alone: make test-mixes FIRST_SEED=%d SEEDS=1", seed)
			}
		})
	}
}

// wantEveryScaleDownEarned holds that a steady load inside the band never loses a
// replica: some recent load must have been under it, and must fit on what is left.
func (w *world) wantEveryScaleDownEarned() {
	w.t.Helper()
	low := lowWatermark
	if w.Scaler.Kind != wpa {
		low = highWatermark
	}
	for _, s := range w.scales() {
		least, _ := w.Load.during(period{s.At - w.dataDelay() - caution, s.At})
		if s.To < s.From && (least >= low*float64(s.From) || isOverloaded(least, s.To)) {
			w.t.Errorf("scaled down from %d to %d at %s, although the load had not lately been under %.0f", s.From, s.To, s.At, least)
			return
		}
	}
}

// wantNeedReached holds that an overloaded workload with data reaches its need in the time that a mix allows.
func (w *world) wantNeedReached() {
	w.t.Helper()
	if total := w.Load.at(w.now); isOverloaded(total, w.replicas()) {
		w.t.Errorf("still overloaded at %s: a load of %.0f needs %d replicas; got %s", w.now, total, need(total), w.describeScales())
	}
}

// wantNoRunaway holds that nothing grows past its need by more than a step of the default size.
func (w *world) wantNoRunaway() {
	w.t.Helper()
	// Late pods' old values are carried into the newest buckets, and pass for a
	// load that new pods did not relieve. Only delaying a scale up could tell.
	if m := w.Metric; m.Kind == podMean && m.Fill == "" && len(m.Late) > 0 {
		return
	}
	for _, s := range w.scales() {
		_, most := w.Load.during(period{s.At - w.dataDelay() - caution - stabilization, s.At})
		if needed := need(most); s.To > s.From && s.To > needed+max(1, needed/2) {
			w.t.Errorf("scaled up from %d to %d at %s, for a need of %d", s.From, s.To, s.At, needed)
			return
		}
	}
}

// stabilization is how long an HPA remembers what it asked for, and a gauge is carried forward.
const stabilization = 5 * minute

func isOverloaded(total float64, replicas int32) bool {
	return total > highWatermark*(1+tolerance)*float64(replicas)
}

// dataDelay is the longest from a change in load until a whole bucket of it has
// been followed by another, and read.
func (s scenario) dataDelay() time.Duration {
	delay := 2*s.Metric.width() + reportInterval + flushPeriod + s.Metric.Lag + refreshPeriod + syncPeriod
	for _, late := range s.Metric.Late {
		delay += late.By
	}
	return delay
}

// timeToGrow is enough for every step from the fewest replicas that a run can have to its final need.
func (s scenario) timeToGrow() time.Duration {
	least, _ := s.Load.during(period{0, math.MaxInt64})
	step := minute + s.Pods.pending() + s.Pods.Unready
	if s.Metric.Kind == podMean { // each step waits to see what the last one did
		step += s.dataDelay()
	}
	total := s.dataDelay() + 2*step
	for replicas := min(s.Replicas, need(least)); replicas < need(s.Load.at(math.MaxInt64)); replicas += max(1, replicas/2) {
		total += step
	}
	return total
}

type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) between(least, most time.Duration) time.Duration {
	return least + time.Duration(d.Int64N(int64((most-least)/second)+1))*second
}

func (d dice) factor(least, most float64) float64 { return least + (most-least)*d.Float64() }

func (d dice) period(shortest, longest time.Duration) period {
	from := d.between(minute, 10*minute)
	return period{from, from + d.between(shortest, longest)}
}

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// drawScenario is as awkward as it can be while the data still tells a fault
// from a real fall in load.
func drawScenario(seed uint64) scenario {
	d := dice{rand.New(rand.NewPCG(seed, 0))}
	s := scenario{Replicas: 3 + d.Int32N(10), Scaler: scaler{Kind: pick(d, wpa, wpa, wpa, stockHPA, stranger), Open: d.oneIn(2)}}
	s.Metric = d.metric(s.Scaler)
	s.Load = d.load(s)
	s.Pods = d.pods(s)
	d.disturb(&s)
	if s.Scaler.Kind == wpa {
		if d.oneIn(5) {
			s.Scaler.Spec = "readinessDelaySeconds: " + pick(d, "30", "120", "600")
		}
		if s.Metric.Kind != podMean && s.Metric.Gap == (period{}) && d.oneIn(4) {
			s.Scaler.Policy = "scaleToZero: {after: " + pick(d, "30s", "5m") + "}"
		}
	}

	s.Datadog.Unhurried = d.oneIn(2)

	calm := max(s.Load[len(s.Load)-1].From, s.Metric.Gap.Until, s.Datadog.Stall.Until, s.Datadog.Outage.Until, s.Pods.Rollout, s.Restart)
	for _, late := range s.Metric.Late {
		calm = max(calm, late.During.From, late.During.Until)
	}
	s.Length = calm + max(s.timeToGrow(), s.dataDelay()+caution+stabilization)
	return s
}

func (d dice) metric(by scaler) metric {
	m := metric{Kind: pick(d, countedRate, countedRate, bucketCount, gaugeTotal), Rollup: pick(d, rollups...), Lag: d.between(0, usualLag)}
	// An HPA with a Value target overshoots and swings by its own arithmetic.
	if by.Kind == wpa && d.oneIn(2) {
		m.Kind = podMean
	}
	if m.Kind == gaugeTotal || m.Kind == podMean {
		m.Fill = pick(d, "", "null")
	}
	switch d.IntN(8) {
	case 0, 1:
		m.DefaultZero = true
	case 2: // as a cloud's metrics are
		// A longer window has wider buckets, which changes the units of a count that states no rollup.
		if lag := d.between(4*minute, 10*minute); m.Kind != bucketCount || m.Rollup > 0 {
			m.Lag, m.MaxAge = lag, 25*minute
		}
	}
	return m
}

// load starts inside the band, and stays, rises, falls, or does both.
func (d dice) load(s scenario) load {
	each := d.factor(lowWatermark+1, highWatermark)
	if s.Scaler.Kind != wpa {
		each = d.factor(highWatermark*(1-tolerance)+1, highWatermark)
	}
	total := math.Floor(each * float64(s.Replicas))
	l, at := steady(total), time.Duration(0)
	for _, rises := range pick(d, nil, nil, []bool{true}, []bool{true}, []bool{false}, []bool{true, false}, []bool{false, true}) {
		factor := d.factor(0.2, 0.7)
		if rises {
			factor = d.factor(1.3, 5)
		}
		at, total = at+d.between(2*minute, 10*minute), math.Floor(min(total*factor, 2500))
		l = l.then(at, total)
	}
	return l
}

func (d dice) pods(s scenario) podBehaviour {
	p := podBehaviour{Pending: pick(d, 5*second, 30*second, 30*second, d.between(minute, 7*minute)), Unready: pick(d, 0, 0, d.between(0, 2*minute))}
	switch d.IntN(7) {
	case 0:
		p.Blips = true
	case 1:
		p.CrashLooping = 1 + d.IntN(int(s.Replicas)/3)
	case 2:
		// An HPA takes a rollout's surge for its count, by its own arithmetic.
		if s.Scaler.Kind == wpa {
			p.Rollout, p.Unavailable = d.between(minute, 10*minute), d.oneIn(2)
		}
	case 3:
		// Pods that report for themselves would leave no data.
		if s.Metric.Kind != podMean {
			p.FailAbove = d.factor(130, 250)
		}
	}
	return p
}

func (d dice) disturb(s *scenario) {
	m := &s.Metric
	// A host that falls behind by more than caution allows for looks like a real fall.
	const mostLate = caution - 10*second
	if d.oneIn(2) {
		during := pick(d, period{}, period{From: d.between(minute, 10*minute)}, d.period(minute, 10*minute))
		m.Late = []lateness{{Hosts: 1 + d.IntN(9), By: d.between(10*second, mostLate), During: during}}
	}
	switch d.IntN(8) {
	case 0:
		// A shorter gap need not empty any bucket, filled zeros are what idleness gives
		// too, and a mean that is carried forward passes for one that new pods did not lower.
		if !m.DefaultZero && (m.Kind != podMean || m.Fill != "") {
			m.Gap = d.period(2*m.width()+reportInterval, 2*m.width()+8*minute)
		}
	case 1:
		if !m.DefaultZero {
			s.Datadog.Stall = d.period(20*second, 8*minute)
		}
	case 2:
		s.Datadog.Outage = d.period(20*second, 8*minute)
	case 3:
		s.Restart = d.between(minute, 15*minute)
	case 4:
		s.Datadog.Skew = d.between(-7*minute, 7*minute)
	}
}
