package scenario

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

// Score is a replay's result, as JSON has it.
type Score struct {
	ScoredMinutes          int     `json:"scoredMinutes"`
	ReplicaHours           float64 `json:"replicaHours"`
	IdealReplicaHours      float64 `json:"idealReplicaHours"`
	WasteReplicaHours      float64 `json:"wasteReplicaHours"`
	OverloadedMinutes      int     `json:"overloadedMinutes"`
	OverloadedPercent      float64 `json:"overloadedPercent"`
	LongestOverloadMinutes int     `json:"longestOverloadMinutes"`
	ScaleEvents            int     `json:"scaleEvents"`
	ScaleEventsPerDay      float64 `json:"scaleEventsPerDay"`
}

// NewScore rounds to four decimals.
func NewScore(score replay.Score, ideal float64) Score {
	round := func(x float64) float64 { return math.Round(x*1e4) / 1e4 }
	return Score{
		ScoredMinutes: score.Minutes, ReplicaHours: round(score.ReplicaHours), IdealReplicaHours: round(ideal), WasteReplicaHours: round(score.ReplicaHours - ideal),
		OverloadedMinutes: score.Overloaded, OverloadedPercent: round(100 * score.OverloadedShare()), LongestOverloadMinutes: score.LongestOverload,
		ScaleEvents: score.ScaleEvents, ScaleEventsPerDay: round(score.EventsPerDay()),
	}
}

// Cost is the replica-hours.
func (s Score) Cost() string { return Hours(s.ReplicaHours) }

// Waste is in replica-hours, and in percent of the ideal.
func (s Score) Waste() string {
	return fmt.Sprintf("%s (%d%%)", Hours(s.WasteReplicaHours), int(math.RoundToEven(100*s.WasteReplicaHours/s.IdealReplicaHours)))
}

// Overload gives the overloaded minutes, and their percentage of the scored minutes.
func (s Score) Overload() string {
	return fmt.Sprintf("%s min (%s)", Count(s.OverloadedMinutes), Percent(s.OverloadedPercent/100))
}

// Events gives the number of scale events, and the daily rate if at least a day was scored.
func (s Score) Events() string {
	if s.ScoredMinutes < 24*60 {
		return Count(s.ScaleEvents)
	}
	return fmt.Sprintf("%s (%.0f a day)", Count(s.ScaleEvents), s.ScaleEventsPerDay)
}

// Conditions are the history and the rules, as JSON has them.
type Conditions struct {
	Source         string    `json:"source"`
	Read           string    `json:"read,omitempty"`
	From           time.Time `json:"from"`
	Until          time.Time `json:"until"`
	GapMinutes     int       `json:"gapMinutes"`
	Capacity       float64   `json:"capacity"`
	StartupMinutes int       `json:"startupMinutes"`
	LagMinutes     int       `json:"lagMinutes"`
	WarmupMinutes  int       `json:"warmupMinutes"`

	suffix figure.Suffix
}

// Conditions describes the scenario.
func (s *Scenario) Conditions() Conditions {
	minutes := len(s.Demand.Values)
	return Conditions{
		Source: s.Source, Read: s.Read, From: s.Demand.Start, Until: s.Demand.Time(minutes), GapMinutes: minutes - s.Demand.Known(), Capacity: s.Rules.Capacity,
		StartupMinutes: int(s.Rules.Startup / time.Minute), LagMinutes: int(s.Rules.Lag / time.Minute), WarmupMinutes: s.FirstScored(),
		suffix: cmp.Or(s.Subjects[0].Lead().Suffix, s.suffix),
	}
}

// History is one line on where demand came from.
func (c Conditions) History() string {
	source := c.Source
	if c.Read != "" {
		source += ", " + c.Read
	}
	return fmt.Sprintf("%s, %s to %s UTC (%s)", source, Moment(c.From), Moment(c.Until), Span(c.Until.Sub(c.From)))
}

// Workload is one line on the rules.
func (c Conditions) Workload() string {
	return fmt.Sprintf("a replica carries %s and starts in %dm; the metric lags %dm", c.suffix.Exact(c.Capacity), c.StartupMinutes, c.LagMinutes)
}

// Warmup is how long the unscored start is.
func (c Conditions) Warmup() string { return Span(time.Duration(c.WarmupMinutes) * time.Minute) }
