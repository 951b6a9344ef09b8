package backtest

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/chart"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/scenario"
)

type report struct {
	scenario.Conditions
	Autoscalers []result `json:"autoscalers"`
	// Actual scores the replicas that really ran, where they are known.
	Actual *result `json:"actual,omitempty"`
	// Load is the multiple of demand that was rehearsed, and Schedulable the replicas that today's nodes can hold.
	Load        float64  `json:"load,omitempty"`
	Schedulable *int32   `json:"schedulable,omitempty"`
	Notes       []string `json:"notes,omitempty"`

	// noRoom says what limits Schedulable, or why it is unknown.
	noRoom   string
	runs     chart.Runs
	scenario *scenario.Scenario
}

type result struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	scenario.Score
	OverloadCauses map[string]int `json:"overloadCauses,omitempty"`
	// ForecastMinutes are those scored in which a forecast made the proposal.
	ForecastMinutes int `json:"forecastMinutes,omitempty"`
	// NeededMaxReplicas is the most that it would ask for under the report's Load, with no maximum.
	NeededMaxReplicas int32 `json:"neededMaxReplicas,omitempty"`

	minutes []replay.Minute
}

func newReport(s *scenario.Scenario) *report {
	r := &report{Conditions: s.Conditions(), Autoscalers: make([]result, len(s.Subjects)), Notes: slices.Clone(s.Notes), scenario: s}
	ideal := replay.Ideal(s.Demand, s.Rules)
	resultOf := func(name, summary string, minutes []replay.Minute) result {
		score := replay.Evaluate(minutes, s.Demand, s.Rules)
		return result{Name: name, Summary: summary, Score: scenario.NewScore(score, ideal), ForecastMinutes: score.Forecast, minutes: minutes}
	}
	var group sync.WaitGroup
	for i, subject := range s.Subjects {
		group.Go(func() {
			r.Autoscalers[i] = resultOf(subject.Label, subject.Summary, replay.Run(subject, s.Demand, s.Rules))
			r.Autoscalers[i].OverloadCauses = replay.Causes(r.Autoscalers[i].minutes, s.Demand, s.Rules)
		})
	}
	group.Wait()
	if s.Ran != nil {
		r.Actual = new(resultOf("(actual)", "the replicas that really ran", s.Ran))
	}
	r.runs = chart.Runs{Demand: s.Demand, Rules: s.Rules}
	for _, result := range r.rows() {
		r.runs.Runs = append(r.runs.Runs, result.minutes)
	}

	for i, result := range r.Autoscalers {
		if without := result.ScoredMinutes - result.ForecastMinutes; s.Subjects[i].Predicts && without > 0 {
			r.Notes = append(r.Notes, fmt.Sprintf("%s: its watermarks decided %s of the scored minutes, while the forecast was learning, outdated or missing its budget.",
				result.Name, scenario.Percent(float64(without)/float64(result.ScoredMinutes))))
		}
	}
	if r.Autoscalers[0].ScoredMinutes < int(day/time.Minute) {
		r.Notes = append(r.Notes, "Less than a day is scored, so this may say little of other days.")
	}
	return r
}

// rows end with what really ran.
func (r *report) rows() []result {
	if r.Actual == nil {
		return r.Autoscalers
	}
	return append(slices.Clip(r.Autoscalers), *r.Actual)
}

// Scored is one line on the minutes that count.
func (r *report) Scored() string {
	first := r.Autoscalers[0]
	return fmt.Sprintf("%s minutes after a warm-up of %s; perfect foresight takes %s replica-hours",
		scenario.Count(first.ScoredMinutes), r.Warmup(), scenario.Hours(first.IdealReplicaHours))
}

// Causes is empty without overload.
func (r result) Causes() string { return scenario.Causes(r.OverloadCauses) }

// writeCSV leaves demand empty in a gap.
func (r *report) writeCSV(out io.Writer) error {
	row := []string{"timestamp", "demand"}
	for _, result := range r.Autoscalers {
		if len(r.Autoscalers) == 1 {
			row = append(row, "replicas")
		} else {
			// With a word before it, no name can pass for a formula, unless a
			// spreadsheet splits it at a semicolon.
			row = append(row, "replicas "+strings.ReplaceAll(result.Name, ";", `\x3b`))
		}
	}
	writer, demand := csv.NewWriter(out), r.scenario.Demand
	if err := writer.Write(row); err != nil {
		return err
	}
	for minute := range demand.Values {
		row[0], row[1] = demand.Time(minute).Format(time.RFC3339), ""
		if value, known := demand.At(minute); known {
			row[1] = strconv.FormatFloat(value, 'f', -1, 64)
		}
		for i, result := range r.Autoscalers {
			row[2+i] = strconv.Itoa(int(result.minutes[minute].Replicas))
		}
		if err := writer.Write(row); err != nil {
			return err
		}
	}
	writer.Flush()
	return writer.Error()
}
