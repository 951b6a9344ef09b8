// Package tune is `kubectl wpa tune`, which finds the cheapest WPA within an overload budget.
package tune

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/scenario"
)

type options struct {
	scenario.Flags
	budget, output string
	maxEvents      uint
}

// NewCommand returns the command.
func NewCommand(env plugin.Environment) *cobra.Command {
	var o options
	command := &cobra.Command{
		Use:   "tune [NAME] [-f FILE] [--trace CSV] --capacity N --startup DURATION [--budget PERCENT]",
		Short: "Find the cheapest watermarks, windows and limits within an overload budget",
		Long: `Find the cheapest watermarks, windows and limits of a WPA within an overload budget. The search
sees the first two thirds of the history, and its result is scored on the rest. It prints a
patch, and changes nothing in the cluster.`,
		Example: `  # Tune the live WPA on its last 14 days, with 0.5% of minutes overloaded at most
  kubectl wpa tune web --capacity 100 --startup 3m --budget 0.5

  # Tune a manifest on a CSV file, and apply the result
  kubectl wpa tune -f wpa.yaml --trace requests.csv --capacity 100 --startup 3m -o patch > patch.yaml
  kubectl patch wpa web --type merge --patch-file patch.yaml`,
		RunE: func(command *cobra.Command, args []string) error {
			limits, err := o.validate()
			if err != nil {
				return err
			}
			s, err := o.Load(command.Context(), env, args, scenario.Needs{Warmup: defaultWarmup, Choose: chooseWPA})
			if err != nil {
				return err
			}
			return o.run(env, s, limits)
		},
	}
	o.Add(command, "1h")
	flags := command.Flags()
	flags.StringVar(&o.budget, "budget", "1", "Percent of minutes that may be overloaded")
	flags.UintVar(&o.maxEvents, "max-events", 0, "Most scale events a day; by default, any number")
	flags.StringVarP(&o.output, "output", "o", "", "Print json, yaml, or the patch alone")
	return command
}

func (o *options) validate() (replay.Limits, error) {
	percent, err := strconv.ParseFloat(strings.TrimSuffix(o.budget, "%"), 64)
	switch {
	case err != nil || !(percent >= 0 && percent <= 25):
		return replay.Limits{}, fmt.Errorf("--budget is %.40q; write a percentage from 0 to 25, such as 0.5", o.budget)
	case !slices.Contains([]string{"", "json", "yaml", "patch"}, o.output):
		return replay.Limits{}, fmt.Errorf("--output is %.40q; use json, yaml or patch", o.output)
	}
	return replay.Limits{Budget: percent / 100, EventsPerDay: float64(o.maxEvents)}, nil
}

// defaultWarmup is short: watermarks learn nothing, so only the effect of the starting count must fade.
func defaultWarmup(time.Duration) time.Duration { return time.Hour }

// chooseWPA prefers a file to the live autoscaler, which then supplies only its history.
func chooseWPA(subjects []load.Subject) ([]load.Subject, error) {
	subjects = slices.DeleteFunc(subjects, func(s load.Subject) bool { return s.Object.GetKind() != wpav1alpha1.Kind })
	if len(subjects) > 1 && subjects[0].Live {
		subjects = subjects[1:]
	}
	switch len(subjects) {
	case 0:
		return nil, errors.New("only a WPA can be tuned; make one with `kubectl wpa convert`, and give that to -f")
	case 1:
		return subjects, nil
	}
	return nil, fmt.Errorf("one WPA is tuned at a time, but there are %d, such as %s and %s; give only one", len(subjects), subjects[0].Label, subjects[1].Label)
}

func (o *options) run(env plugin.Environment, s *scenario.Scenario, limits replay.Limits) error {
	// Tuning the live WPA in place of a file that was refused would be a surprise.
	if len(s.Refused) > 0 {
		return errors.Join(s.Refused...)
	}
	// The search makes much garbage on a small heap, where collecting it takes a third of the time.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	progress := plugin.NewProgress(env.ErrOut, "Searching")
	tuning, err := replay.Tune(s.Subjects[0].Autoscaler, s.Demand, s.Rules, limits, progress.Set)
	progress.End()
	if err != nil {
		return err
	}
	r, err := newReport(s, limits, tuning)
	switch {
	case err != nil:
	case o.output != "patch":
		err = plugin.Format(o.output).Write(env.Out, r)
	case r.Patch != nil:
		fmt.Fprintln(env.ErrOut, r.Verdict)
		for _, note := range r.Notes {
			fmt.Fprintln(env.ErrOut, "note:", note)
		}
		err = plugin.Format("yaml").Write(env.Out, r.Patch)
	}
	if err == nil && r.Patch == nil {
		return r.failure()
	}
	return err
}
