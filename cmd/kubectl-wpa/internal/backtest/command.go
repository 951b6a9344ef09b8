// Package backtest is `kubectl wpa backtest`, which shows what autoscalers would have done.
package backtest

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/scenario"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
)

// NewCommand returns the command.
func NewCommand(env plugin.Environment) *cobra.Command {
	var flags scenario.Flags
	var output string
	var load float64
	command := &cobra.Command{
		Use:   "backtest [NAME | hpa:NAME] [-f FILE]... [--trace FILE --capacity N --startup DURATION]",
		Short: "Replay autoscalers over past demand, and compare their cost and overload",
		Long: `Replay autoscalers over past demand with the real decision function, and compare their
replica-hours, waste, overloaded minutes and scale events. History is a file, or comes
from Datadog for a live autoscaler, whose capacity and start-up are then measured. Nothing
in the cluster changes.`,
		Example: `  # Compare two manifests on a CSV file, with no cluster
  kubectl wpa backtest -f hpa.yaml -f wpa.yaml --trace requests.csv --capacity 100 --startup 3m

  # Try a change beside the live WPA, on its last 30 days, as a web page
  kubectl wpa backtest web -f new.yaml --since 30d -o html > web.html

  # Set the week since a change against the former settings
  kubectl wpa backtest hpa:web -f former.yaml --since 7d --warmup 1h

  # Rehearse a sale
  kubectl wpa backtest hpa:web --load 4`,
		RunE: func(command *cobra.Command, args []string) error {
			if !slices.Contains([]string{"", "csv", "json", "yaml", "html"}, output) {
				return fmt.Errorf("--output is %.40q; use csv, json, yaml or html", output)
			}
			if !(load > 0 && load <= 1000) {
				return fmt.Errorf("--load is %v; write a multiple above 0 and up to 1000, such as 4", load)
			}
			s, err := flags.Load(command.Context(), env, args, scenario.Needs{Warmup: defaultWarmup, Load: load})
			if err != nil {
				return err
			}
			hintAtOtherGoals(env.ErrOut, s)
			r := newReport(s)
			if command.Flags().Changed("load") {
				r.rehearse(command.Context(), load)
			}
			switch output {
			case "csv":
				fmt.Fprintln(env.ErrOut, "history:", r.History())
				for _, note := range slices.Concat(s.Notes, r.Rehearsal()) {
					fmt.Fprintln(env.ErrOut, "note:", note)
				}
				err = r.writeCSV(env.Out)
			case "html":
				err = r.writeHTML(env.Out)
			default:
				err = plugin.Format(output).Write(env.Out, r)
			}
			if err != nil {
				return err
			}
			return s.Incomplete()
		},
	}
	flags.Add(command, "7d, or a quarter of a history under 8d")
	command.Flags().Float64Var(&load, "load", 1, "Multiply demand by this, and name the maxReplicas that it needs")
	command.Flags().StringVarP(&output, "output", "o", "", "Print csv with a row a minute, json, yaml, or an html page")
	return command
}

// hintAtOtherGoals points out flags that contradict a ScalingPolicy. They describe
// the workload, and leave what the forecast assumes of it as written.
func hintAtOtherGoals(out io.Writer, s *scenario.Scenario) {
	for _, subject := range s.Subjects {
		goal := subject.Goal
		if goal == nil {
			continue
		}
		hint := func(flag, given, field, written string) {
			fmt.Fprintf(out, "note: %s: %s is %s, but its ScalingPolicy has %s: %s. The flag sets the workload, and the forecast goes by the policy.\n",
				subject.Label, flag, given, field, written)
		}
		if goal.Capacity > 0 && goal.Capacity != s.Rules.Capacity {
			hint("--capacity", subject.Lead().Suffix.Exact(s.Rules.Capacity), "capacityPerReplica", subject.Lead().Suffix.Exact(goal.Capacity))
		}
		assumed := s.Rules
		if assumed.Startup = goal.Startup; goal.Startup > 0 && assumed.Rounded() != s.Rules {
			hint("--startup", scenario.Span(s.Rules.Startup), "startup", scenario.Span(goal.Startup))
		}
	}
}

// defaultWarmup lets a forecast see every weekday, where that leaves a day to score.
func defaultWarmup(history time.Duration) time.Duration {
	switch {
	case history >= week+day:
		return week
	case history >= 4*time.Hour:
		return (history / 4).Truncate(time.Hour)
	}
	return (history / 4).Truncate(time.Minute)
}
