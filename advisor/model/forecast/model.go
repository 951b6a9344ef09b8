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

// mostReplicas is the pods of the largest cluster that Kubernetes supports. A
// value that would need more is a fault of the metric, and is not learned from.
const mostReplicas = 150_000

// Model learns one metric's demand, a minute at a time, in constant space and
// time. It simulates its own replicas, so it needs to know nothing of the real
// count. It is not safe for concurrent use.
//
// In this package, demand is counted in replicas and called load, so no constant depends
// on the metric's units.
type Model struct {
	goal         Goal
	startup, lag int
	outlook      Outlook

	predictor predictor
	price     price
	fleet     fleet
	record    record

	// past is a ring of the minutes up to newest, which counts from 1970.
	past   []minuteRecord
	newest int64
	// observed counts the minutes with a value, and unchangedFor counts the minutes since the value last changed.
	observed, unchangedFor int
}

// minuteRecord is what was seen and chosen after one minute. In a gap, the load is 0
// and the rest stays as it was.
type minuteRecord struct {
	load, replicas float64
	prediction     prediction
}

// New returns a Model that has observed nothing. With a lag of one minute, the
// decision at minute t has observed minute t-1.
func New(goal Goal, lag time.Duration) *Model {
	m := &Model{
		goal: goal, startup: wholeMinutes(goal.Startup),
		outlook:   Outlook{State: Learning, Needed: Needed},
		predictor: newPredictor(), price: newPrice(goal.Budget), record: record{budget: goal.Budget},
	}
	m.past = make([]minuteRecord, m.startup+longestWait+1)
	m.SetLag(lag)
	return m
}

// SetLag changes how old the newest minute is when it is acted on.
func (m *Model) SetLag(lag time.Duration) { m.outlook.Lag, m.lag = lag, max(wholeMinutes(lag), 1) }

func wholeMinutes(wait time.Duration) int {
	return int(min(max(math.Ceil(wait.Minutes()), 0), longestWait))
}

// Outlook returns the forecast after the newest minute.
func (m *Model) Outlook() Outlook { return m.outlook }

// Observe learns one minute. Minutes come in rising order, with gaps left out;
// any other is ignored, as is a value that cannot be demand. A negative one counts as 0.
func (m *Model) Observe(minute time.Time, demand float64) {
	load, now := demand/m.goal.Capacity, minute.Truncate(time.Minute).Unix()/60
	isDemand := load >= 0 && load <= mostReplicas && !math.IsInf(demand, 0) && (demand != 0 || !m.goal.DistrustZero)
	if !isDemand || (m.observed > 0 && now <= m.newest) {
		return
	}
	m.advance(now, load)
	if m.observed > m.startup+m.lag {
		m.review(load)
	}

	latest := m.ago(0)
	latest.prediction = m.predictor.predict(now, load)
	provided := m.fleet.choose(load, m.predictor.risk(&latest.prediction), m.price.inReplicas())
	latest.replicas = m.fleet.replicas

	o := &m.outlook
	o.Through, o.Learned = minute, o.Learned+time.Minute
	o.Replicas, o.Demand = int32(m.fleet.replicas), min(provided*m.goal.Capacity, math.MaxFloat64)
	o.Overloaded = m.record.share.value
	switch {
	case m.record.failing:
		o.State = MissingBudget
	case m.observed >= needed:
		o.State = Ready
	}
}

// ago returns the moment so many minutes before the newest.
func (m *Model) ago(minutes int) *minuteRecord {
	return &m.past[wrap(m.newest-int64(minutes), len(m.past))]
}

func wrap(minute int64, period int) int { return (int(minute%int64(period)) + period) % period }

func (m *Model) advance(now int64, load float64) {
	carried, elapsed := *m.ago(0), int(min(now-m.newest, int64(len(m.past))))
	if m.unchangedFor++; load != carried.load {
		m.unchangedFor = 0
	}
	m.newest, carried.load = now, 0
	for minutes := range elapsed {
		*m.ago(minutes) = carried
	}
	m.ago(0).load = load
	m.observed++
}

// review compares the newest minute with the replicas and the prediction that were meant for it, and learns from both.
func (m *Model) review(load float64) {
	serving, peak := math.Inf(1), 0.0
	for minutes := range m.startup + 1 {
		serving, peak = min(serving, m.ago(m.lag+minutes).replicas), max(peak, m.ago(minutes).load)
	}
	overloaded, horizon := needFor(load) > serving, m.startup+m.lag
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

// needFor allows for rounding, by which 0.3 over 0.1 may come to more than 3.
func needFor(load float64) float64 { return max(math.Ceil(load*(1-1e-12)), 1) }
