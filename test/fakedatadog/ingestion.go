package fakedatadog

import "time"

// The pace of Datadog's Agent.
const (
	agentInterval = 10 * time.Second
	agentFlush    = 15 * time.Second
)

// Agent returns a source that behaves as the Agent on one host does: it closes
// a report every 10 s, and sends the closed ones every 15 s on its own phase.
func Agent(metricType Type, phase, lag time.Duration, value func(time.Time) float64) Series {
	return Series{Value: value, Type: metricType, Interval: agentInterval, Flush: agentFlush, Phase: phase, Lag: lag}
}

// Delay holds back the reports that would arrive in a period.
type Delay struct {
	// From and Until bound the period; zero leaves that end open. Whatever is
	// still held back at Until arrives then.
	From, Until time.Time
	By          time.Duration
}

func (d Delay) apply(arrival time.Time) time.Time {
	ends := !d.Until.IsZero()
	switch delayed := arrival.Add(d.By); {
	case arrival.Before(d.From), ends && arrival.After(d.Until):
		return arrival
	case ends && delayed.After(d.Until):
		return d.Until
	default:
		return delayed
	}
}

// Stall stops all ingestion for a period. The reports arrive together at its end.
func (s *Server) Stall(from, until time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stalls = append(s.stalls, Delay{From: from, Until: until, By: until.Sub(from)})
}

// SetSkew puts the clock of Datadog and its sources ahead of the caller's, or
// behind if negative. It shows in timestamps, the Date header and the rate
// limit's periods. The times in this package's API stay on the caller's clock.
func (s *Server) SetSkew(skew time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.skew = skew
}

// ingestion says which reports have arrived at one moment.
type ingestion struct {
	now    time.Time
	skew   time.Duration
	stalls []Delay
}

func (i ingestion) callerTime(stamp int64) time.Time { return time.Unix(stamp, 0).Add(-i.skew) }

// has reports whether the report with a timestamp has arrived. One source's arrive in order.
func (i ingestion) has(source Series, stamp int64) bool {
	sent := i.callerTime(stamp)
	if source.Flush > 0 {
		closed := sent.Add(source.Interval)
		sent = closed.Add((source.Flush - time.Duration(closed.Add(-source.Phase).UnixNano())%source.Flush) % source.Flush)
	}
	arrival := sent.Add(source.Lag)
	for _, delay := range source.Delays {
		arrival = delay.apply(arrival)
	}
	for _, stall := range i.stalls {
		arrival = stall.apply(arrival)
	}
	return !arrival.After(i.now)
}
