package offline

import (
	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/internal/manifest"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

// The types of a replay, which advisor/internal/replay describes.
type (
	ReplaySubject = replay.Subject
	ReplayRules   = replay.Rules
	ReplayMinute  = replay.Minute
	ReplayScore   = replay.Score
	TuneLimits    = replay.Limits
	TuneCandidate = replay.Candidate
	Tuning        = replay.Tuning
)

// ReplaySubjects finds the autoscalers among documents, and returns an error
// for each one that cannot be replayed.
func ReplaySubjects(documents []manifest.Document) ([]ReplaySubject, []error) {
	return replay.Load(documents)
}

// Replayed is what an autoscaler would have done.
type Replayed struct {
	Minutes []ReplayMinute
	Score   ReplayScore
	// Ideal is the replica-hours of perfect foresight.
	Ideal float64
	// Causes counts the overloaded minutes by what held replicas back.
	Causes map[string]int
}

// Replay runs an autoscaler over total demand.
func Replay(subject ReplaySubject, demand timeseries.Series, rules ReplayRules) Replayed {
	run := replay.Run(subject.Autoscaler, demand, rules)
	return Replayed{run, replay.Evaluate(run, demand, rules), replay.Ideal(demand, rules), replay.Causes(run, demand, rules)}
}

// Tune searches for the cheapest settings of a WPA within limits.
func Tune(subject ReplaySubject, demand timeseries.Series, rules ReplayRules, limits TuneLimits, progress func(done, total int)) (Tuning, error) {
	return replay.Tune(subject.Autoscaler, demand, rules, limits, progress)
}
