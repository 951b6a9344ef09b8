package forecast

import "math"

// Predictions work on the square root of load. The noise of counted requests grows
// as that root does, so what is learned at night still holds by day.
func rootOf(load float64) float64 { return 2 * math.Sqrt(load+1) }

func loadOf(root float64) float64 { return max(root, 0)*max(root, 0)/4 - 1 }

// finest is the least change in load that is worth telling from none.
const finest = 0.05

// distinct is how many times the usual noise a rise or a fall must be, to stand out from it.
const distinct = 3

// signals are the running statistics that the regressions' features come from. Arrays run from the
// shortest memory to the longest, and all but highest are square roots of load.
type signals struct {
	level, noise [3]average
	// peak jumps to each new high, and then sinks towards the level.
	peak [3]float64
	// excess is by how much demand has been passing the predicted threshold.
	excess [2]average
	// highest is the largest load of about the last week.
	highest float64
	// fallen is true during a sudden fall, and awayFor counts the minutes of awaitsReturn.
	fallen  bool
	awayFor int

	// The cycles hold what followed each minute of the day, or of the hour.
	dailyRise, dailyExcess   cycle
	hourlyRise, hourlyExcess cycle
	calendar                 *calendar
}

func newSignals() signals {
	const days, hours = 5, 36
	return signals{
		dailyRise: newCycle(day, days), dailyExcess: newCycle(day, days),
		hourlyRise: newCycle(hour, hours), hourlyExcess: newCycle(hour, hours), calendar: &calendar{},
	}
}

// plausibleMax is the most load that is learned from, or provided for in advance.
// It doubles with each minute of a real surge, while one wild value soon passes.
func (s *signals) plausibleMax() float64 { return min(2*(s.highest+1), mostReplicas) }

// observe returns a prediction with only its features filled in.
func (s *signals) observe(minute int64, load float64, horizon int) prediction {
	if s.level[0].count == 0 {
		s.highest, s.level[0].value = load, rootOf(load)
	}
	load = min(load, s.plausibleMax())
	s.highest = max(load, s.highest*(1-1.0/week))
	root := rootOf(load)
	s.calendar.add(minute, root)
	if s.fallen = s.calendar.hasFallen(load); s.awaitsReturn(root) {
		return s.describe(minute, s.level[0].value, horizon)
	}
	for i, memory := range [...]float64{5, 30, 6 * hour} {
		s.noise[i].add(math.Abs(root-s.level[0].value), memory)
	}
	for i, memory := range [...]float64{3, 10, hour} {
		s.level[i].add(root, memory)
	}
	for i, memory := range [...]float64{5, 30, 4 * hour} {
		s.peak[i] = max(root, s.peak[i]+(s.level[1].value-s.peak[i])/memory)
	}
	return s.describe(minute, root, horizon)
}

// awaitsReturn is true during a sudden fall that is far beyond the noise. Such a fall
// teaches nothing while the load may return, and once it has lasted it is the new level.
func (s *signals) awaitsReturn(root float64) bool {
	switch isFar := s.level[0].value-root > distinct*s.noise[2].value; {
	case !isFar || !s.fallen && s.awayFor == 0:
	case s.awayFor < fallHold:
		s.awayFor++
		return true
	default:
		for i := range s.level {
			s.level[i].value, s.peak[i] = root, s.peak[i]-s.level[i].value+root
		}
	}
	s.awayFor = 0
	return false
}

func (s *signals) describe(minute int64, root float64, horizon int) prediction {
	level := s.level[0].value
	least := rootOf(loadOf(level)+finest) - level
	unit := (s.noise[1].value+s.noise[2].value)/2 + least
	relative := func(size float64) float64 { return math.Log((max(size, 0)+least)/unit + 0.1) }
	like, recurring := s.calendar.precedent(horizon, level, least), 0.0
	// A ramp raises the shorter memories of noise, and would hide itself in them.
	if noise := s.noise[2].value + least; like.recurring > distinct*noise {
		recurring = level + like.median + noise
	}
	// A level far under that of like days has changed for good, so their peak pulls it only so far.
	return prediction{
		minute: minute, level: level, unit: unit, least: least, recurring: recurring,
		thresholdFeatures: vector{
			unit, root - level, s.level[1].value - level, s.level[2].value - level, s.peak[0] - level, s.peak[1] - level,
			like.rise, s.dailyRise.around(minute, 15, 0), min(like.peak-level, like.rise+distinct*unit),
			(s.hourlyRise.around(minute, 0, 0) - s.hourlyRise.around(minute, hour/2, 0)) * unit,
		},
		spreadFeatures: vector{
			1, relative(s.noise[0].value), relative(s.noise[2].value), relative(s.excess[0].value), relative(s.excess[1].value),
			relative(s.peak[1] - level), relative(s.peak[2] - level),
			relative(s.dailyExcess.around(minute, 15, 0)), relative(like.above),
			math.Log(s.hourlyExcess.around(minute, 0, 1) + 0.5),
		},
	}
}

// settle records the peak that followed a prediction.
func (s *signals) settle(made *prediction, peak float64) {
	rise, excess := peak-made.level, max(peak-made.threshold, 0)
	s.excess[0].add(excess, 20)
	s.excess[1].add(excess, 4*hour)
	s.dailyRise.add(made.minute, rise)
	s.dailyExcess.add(made.minute, excess)
	// These are relative, as busy and quiet hours share them.
	s.hourlyRise.add(made.minute, min(max(rise/made.unit, -10), 10))
	s.hourlyExcess.add(made.minute, excess/(s.excess[1].value+1e-9))
}
