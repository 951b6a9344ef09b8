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
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/scenario"
)

type report struct {
	scenario.Conditions
	Autoscalers []result `json:"autoscalers"`
	Notes       []string `json:"notes,omitempty"`

	scenario *scenario.Scenario
}

type result struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	scenario.Score
	OverloadCauses map[string]int `json:"overloadCauses,omitempty"`
	// ForecastMinutes are those scored in which a forecast made the proposal.
	ForecastMinutes int `json:"forecastMinutes,omitempty"`

	minutes []replay.Minute
}

func newReport(s *scenario.Scenario) *report {
	r := &report{Conditions: s.Conditions(), Autoscalers: make([]result, len(s.Subjects)), Notes: slices.Clone(s.Notes), scenario: s}
	var group sync.WaitGroup
	for i, subject := range s.Subjects {
		group.Go(func() {
			minutes := replay.Run(subject.Autoscaler, s.Demand, s.Rules)
			score := replay.Evaluate(minutes, s.Demand, s.Rules)
			r.Autoscalers[i] = result{
				Name: subject.Label, Summary: subject.Summary, Score: scenario.NewScore(score, replay.Ideal(s.Demand, s.Rules)),
				OverloadCauses: replay.Causes(minutes, s.Demand, s.Rules), ForecastMinutes: score.Forecast, minutes: minutes,
			}
		})
	}
	group.Wait()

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
