package replay

import "github.com/tidemark-autoscaler/tidemark/internal/timeseries"

// Score sums up the minutes after the warm-up that have a value.
type Score struct {
	Minutes      int
	ReplicaHours float64
	// Overloaded counts the minutes in which demand exceeded what was serving.
	Overloaded int
	// LongestOverload is the most of those minutes in a row.
	LongestOverload int
	ScaleEvents     int
	// Forecast counts the minutes in which a forecast made the proposal.
	Forecast int
}

// OverloadedShare is the fraction of scored minutes that were overloaded.
func (s Score) OverloadedShare() float64 { return float64(s.Overloaded) / float64(max(s.Minutes, 1)) }

// EventsPerDay counts scored minutes only.
func (s Score) EventsPerDay() float64 {
	return float64(s.ScaleEvents) * 24 * 60 / float64(max(s.Minutes, 1))
}

// Evaluate scores a run over the demand that it was made from.
func Evaluate(run []Minute, demand timeseries.Series, rules Rules) Score {
	var score Score
	var replicaMinutes int64
	streak := 0
	for t := rules.warmup(); t < len(run); t++ {
		value, known := demand.At(t)
		if !known {
			streak = 0
			continue
		}
		score.Minutes++
		replicaMinutes += int64(run[t].Replicas)
		if streak++; rules.Need(value) > run[t].Serving {
			score.Overloaded++
			score.LongestOverload = max(score.LongestOverload, streak)
		} else {
			streak = 0
		}
		if t > 0 && run[t].Replicas != run[t-1].Replicas {
			score.ScaleEvents++
		}
		if run[t].Forecast {
			score.Forecast++
		}
	}
	score.ReplicaHours = float64(replicaMinutes) / 60
	return score
}

// Ideal is the replica-hours of perfect foresight, which asks for each replica
// one start-up before it is needed, and keeps at least one. Waste is what a run
// spends above it.
func Ideal(demand timeseries.Series, rules Rules) float64 {
	var replicaMinutes int64
	startup := rules.startup()
	for t := rules.warmup(); t < len(demand.Values); t++ {
		peak, known := demand.At(t)
		if !known {
			continue
		}
		for ahead := 1; ahead <= startup; ahead++ {
			value, _ := demand.At(t + ahead)
			peak = max(peak, value)
		}
		replicaMinutes += int64(max(rules.Need(peak), 1))
	}
	return float64(replicaMinutes) / 60
}

// TooLittleHeadroom is the cause of an overload where no rule held the autoscaler back.
const TooLittleHeadroom = "TooLittleHeadroom"

// Causes counts the scored overloaded minutes by what held replicas back, at
// the first decision that left too few of them for that minute.
func Causes(run []Minute, demand timeseries.Series, rules Rules) map[string]int {
	causes := map[string]int{}
	for t := rules.warmup(); t < len(run); t++ {
		value, _ := demand.At(t)
		need := rules.Need(value)
		if need <= run[t].Serving {
			continue
		}
		cause := TooLittleHeadroom
		for _, minute := range run[max(t-rules.startup(), 0) : t+1] {
			if minute.Replicas < need {
				if minute.HeldBy != "" {
					cause = minute.HeldBy
				}
				break
			}
		}
		causes[cause]++
	}
	return causes
}
