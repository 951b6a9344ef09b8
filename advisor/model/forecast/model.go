package forecast

import (
	"math"
	"time"
)

const (
	// Seed is how much history is worth loading into a new Model.
	Seed = 7 * 24 * time.Hour
	// Needed is how much history ends the state Learning.
	Needed = needed * time.Minute
)

// Durations within the package are in minutes.
const (
	hour = 60
	day  = 24 * hour
	week = 7 * day

	// needed is one whole daily cycle, which ends Learning.
	needed = day
	// longestWait bounds the start-up, and the lag.
	longestWait = hour
)

// regimeMinutes in a row, far under every earlier day, show a change of unit or of the service.
const regimeMinutes = 3 * hour

// mostSurplus is how many times the forecast's replicas an autoscaler's tolerance and windows are
// relied on to keep. More come from another metric or a schedule, which an edit may take away.
const mostSurplus = 1.25

// Model learns one metric's demand, a minute at a time, in constant space and
// time. Where no real pods follow it, as in history, it simulates its own. It is not
// safe for concurrent use.
//
// In this package, demand is counted in replicas of the first capacity and called load. So no
// constant depends on the metric's units, and nothing learned depends on today's capacity.
type Model struct {
	goal         Goal
	unit         float64
	startup, lag int
	outlook      Outlook

	predictor predictor
	price     price
	fleet     fleet
	record    record
	// used and held are the load, and what the replicas could have carried.
	used, held average

	// past is a ring of the minutes up to newest, which counts from 1970.
	past   []minuteRecord
	newest int64
	// observed counts the minutes with a value. The others count those since the value
	// last changed, and since it was last near that of any earlier day.
	observed, unchangedFor, dwarfedFor int
}

// minuteRecord is what was seen and chosen after one minute. In a gap, the load is 0
// and the rest stays as it was.
type minuteRecord struct {
	// carried is the load that the replicas could carry.
	load, carried float64
	prediction    prediction
}

// New returns a Model that has observed nothing. With a lag of one minute, the
// decision at minute t has observed minute t-1.
func New(goal Goal, lag time.Duration) *Model {
	m := &Model{
		goal: goal, unit: goal.Capacity, startup: wholeMinutes(goal.Startup),
		outlook:   Outlook{State: Learning, Needed: Needed},
		predictor: newPredictor(), price: newPrice(goal.Budget), record: record{budget: goal.Budget},
	}
	m.SetLag(lag)
	return m
}

// SetLag changes how old the newest minute is when it is acted on.
func (m *Model) SetLag(lag time.Duration) {
	m.outlook.Lag, m.lag = lag, max(wholeMinutes(lag), 1)
	m.fitPast()
}

// Resize follows a change of what a replica carries or how long it takes to start, and forgets nothing.
func (m *Model) Resize(capacity float64, startup time.Duration) {
	if capacity != m.goal.Capacity && m.observed > 0 {
		factor := m.goal.Capacity / capacity
		m.fleet.replicas = min(needFor(m.fleet.replicas*factor), mostReplicas)
		m.fleet.headroom.value *= factor
		m.outlook.Replicas = int32(m.fleet.replicas)
	}
	m.goal.Capacity, m.goal.Startup, m.startup = capacity, startup, wholeMinutes(startup)
	m.fitPast()
}

// fitPast makes the ring reach back one horizon.
func (m *Model) fitPast() {
	if len(m.past) > m.horizon() {
		return
	}
	longer := make([]minuteRecord, m.horizon()+1)
	for minutes := 0; minutes < len(longer) && len(m.past) > 0; minutes++ {
		longer[wrap(m.newest-int64(minutes), len(longer))] = *m.ago(min(minutes, len(m.past)-1))
	}
	m.past = longer
}

func (m *Model) horizon() int { return m.startup + m.lag }

// perReplica is the load that one of today's replicas carries.
func (m *Model) perReplica() float64 { return m.goal.Capacity / m.unit }

func wholeMinutes(wait time.Duration) int {
	return int(min(max(math.Ceil(wait.Minutes()), 0), longestWait))
}

// Outlook returns the forecast after the newest minute.
func (m *Model) Outlook() Outlook { return m.outlook }

// Observe learns one minute. Minutes come in rising order, with gaps left out;
// any other is ignored, as is a value that cannot be demand.
func (m *Model) Observe(minute time.Time, demand float64) {
	m.ObserveAudited(minute, demand, Verdict{})
}

// ObserveAudited is Observe with the result of Audit.Judge, so that the budget is that of
// the real pods, which come later than they are asked for, and may stay longer.
func (m *Model) ObserveAudited(minute time.Time, demand float64, verdict Verdict) {
	load, now := demand/m.unit, minuteOf(minute)
	if !m.goal.isDemand(demand) || (m.observed > 0 && now <= m.newest) {
		return
	}
	m.advance(now, load)
	if m.observed > m.horizon() {
		m.review(load, verdict)
	}
	if m.dwarfedFor >= regimeMinutes {
		m.forget()
	}

	latest, perReplica, signals := m.ago(0), m.perReplica(), &m.predictor.signals
	latest.prediction = m.predictor.predict(now, load, m.horizon())
	certain := max(load, min(loadOf(latest.prediction.recurring), signals.plausibleMax()))
	provided := m.fleet.choose(min(certain/perReplica, mostReplicas), m.predictor.risk(&latest.prediction, perReplica),
		m.price.inReplicas(perReplica), !signals.fallen)
	latest.carried = m.fleet.replicas * perReplica
	m.used.add(load, day)
	m.held.add(latest.carried, day)
	if m.dwarfedFor++; !signals.calendar.dwarfs(load) {
		m.dwarfedFor = 0
	}

	o := &m.outlook
	o.Through, o.Learned = minute, o.Learned+time.Minute
	o.Replicas, o.Demand = int32(m.fleet.replicas), min(provided*m.goal.Capacity, math.MaxFloat64)
	o.Level, o.Utilization = min(loadOf(signals.peak[0])*m.unit, math.MaxFloat64), m.used.value/m.held.value
	o.Overloaded = m.record.share.value
	switch {
	case m.record.failing:
		o.State = MissingBudget
	case m.observed >= needed:
		o.State = Ready
	}
}

// forget drops what was learned of another regime. The model stays in force, as the
// prior of a new one is cautious.
func (m *Model) forget() {
	m.predictor, m.price, m.dwarfedFor = newPredictor(), newPrice(m.goal.Budget), 0
	m.fleet.headroom, m.used, m.held = average{}, average{}, average{}
	for i := range m.past {
		m.past[i].prediction.minute = m.newest - week
	}
}

// ago returns the moment so many minutes before the newest.
func (m *Model) ago(minutes int) *minuteRecord {
	return &m.past[wrap(m.newest-int64(minutes), len(m.past))]
}

func wrap(minute int64, period int) int { return (int(minute%int64(period)) + period) % period }

func (m *Model) advance(now int64, load float64) {
	last, elapsed := *m.ago(0), int(min(now-m.newest, int64(len(m.past))))
	if m.unchangedFor++; load != last.load {
		m.unchangedFor = 0
	}
	m.newest, last.load = now, 0
	for minutes := range elapsed {
		*m.ago(minutes) = last
	}
	m.ago(0).load = load
	m.observed++
}

// review compares the newest minute with the replicas and the prediction that were meant for it, and learns from both.
func (m *Model) review(load float64, verdict Verdict) {
	serving, peak := math.Inf(1), 0.0
	for minutes := range m.startup + 1 {
		serving, peak = min(serving, m.ago(m.lag+minutes).carried), max(peak, m.ago(minutes).load)
	}
	spared := verdict.CarriedBy > 0 && verdict.CarriedBy <= mostSurplus*serving/m.perReplica()+1
	overloaded, horizon := verdict.Preventable || !spared && load*(1-roundingError) > serving, m.horizon()
	m.record.observe(overloaded, horizon)

	// Weeks of idling must not teach that demand never moves, and that headroom is worthless.
	if m.unchangedFor > day {
		return
	}
	m.price.observe(overloaded)
	// A prediction from before a long gap was not about this minute.
	if made := &m.ago(horizon).prediction; m.newest-made.minute <= int64(2*horizon) {
		m.predictor.learn(made, peak)
		m.price.observeSpread(made.loadAt(1) - made.loadAt(0))
	}
}

// roundingError is allowed for, since 0.3 over 0.1 may come to more than 3.
const roundingError = 1e-12

func needFor(load float64) float64 { return max(math.Ceil(load*(1-roundingError)), 1) }
