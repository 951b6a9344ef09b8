// Package tune is `kubectl wpa tune`, which finds the cheapest settings within an overload budget.
package tune

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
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
	budget, headroom plugin.Percent
	output           string
	maxEvents        uint
}

// NewCommand returns the command.
func NewCommand(env plugin.Environment) *cobra.Command {
	o := options{budget: plugin.Percent{Percent: 1, Most: 25}, headroom: plugin.Percent{Percent: 10, Most: 50}}
	command := &cobra.Command{
		Use:   "tune [NAME | hpa:NAME] [-f FILE] [--trace FILE --capacity N --startup DURATION] [--budget PERCENT]",
		Short: "Find the cheapest settings of a WPA or an HPA within an overload budget",
		Long: `Find the cheapest watermarks, windows and limits of a WPA, or target and scale-down window of
an HPA, within an overload budget. The search sees the first two thirds of the history, and its
result is scored on the rest. It prints a patch, and changes nothing in the cluster.`,
		Example: `  # Tune the live WPA on its last 14 days, with 0.5% of minutes overloaded at most
  kubectl wpa tune web --budget 0.5

  # Tune a manifest on a CSV file, and apply the result
  kubectl wpa tune -f wpa.yaml --trace requests.csv --capacity 100 --startup 3m -o patch > patch.yaml
  kubectl patch wpa web --type merge --patch-file patch.yaml`,
		RunE: func(command *cobra.Command, args []string) error {
			limits, err := o.validate()
			if err != nil {
				return err
			}
			s, err := o.Load(command.Context(), env, args, scenario.Needs{Warmup: defaultWarmup, Choose: chooseOne})
			if err != nil {
				return err
			}
			return o.run(env, s, limits)
		},
	}
	o.Add(command, "1h")
	flags := command.Flags()
	flags.Var(&o.budget, "budget", "Percent of minutes that may be overloaded")
	flags.Var(&o.headroom, "headroom", "Percent less than its capacity that a replica may carry, with the budget still held")
	flags.UintVar(&o.maxEvents, "max-events", 0, "Most scale events a day; by default, any number")
	flags.StringVarP(&o.output, "output", "o", "", "Print json, yaml, or the patch alone")
	return command
}

func (o *options) validate() (replay.Limits, error) {
	if !slices.Contains([]string{"", "json", "yaml", "patch"}, o.output) {
		return replay.Limits{}, fmt.Errorf("--output is %.40q; use json, yaml or patch", o.output)
	}
	return replay.Limits{Budget: o.budget.Share(), EventsPerDay: float64(o.maxEvents)}, nil
}

// defaultWarmup is short: watermarks learn nothing, so only the effect of the starting count must fade.
func defaultWarmup(time.Duration) time.Duration { return time.Hour }

// chooseOne prefers a file to the live autoscaler, which then supplies only its history, and a WPA to the HPA that it replaces.
func chooseOne(subjects []load.Subject) ([]load.Subject, error) {
	if len(subjects) > 1 && subjects[0].Live {
		subjects = subjects[1:]
	}
	if wpas := slices.DeleteFunc(slices.Clone(subjects), func(s load.Subject) bool { return s.Object.GetKind() != wpav1alpha1.Kind }); len(wpas) > 0 {
		subjects = wpas
	}
	if len(subjects) > 1 {
		return nil, fmt.Errorf("one autoscaler is tuned at a time, but there are %d, such as %s and %s; give only one", len(subjects), subjects[0].Label, subjects[1].Label)
	}
	return subjects, nil
}

func (o *options) run(env plugin.Environment, s *scenario.Scenario, limits replay.Limits) error {
	// Tuning the live WPA in place of a file that was refused would be a surprise.
	if len(s.Refused) > 0 {
		return errors.Join(s.Refused...)
	}
	if subject := s.Subjects[0]; !s.FollowsDemand(subject) {
		return fmt.Errorf("%s follows %.80q, and the demand is %s; tune an autoscaler on the metric of the demand", subject.Label, subject.Lead().Name, s.Source)
	}
	if s.OwnMemory {
		return fmt.Errorf("nothing shows that the memory of %s spreads over its replicas, so no other target is known to be safe; scale on CPU, or see `kubectl wpa advise`", s.Subjects[0].Label)
	}
	// The search makes much garbage on a small heap, where collecting it takes a third of the time.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	progress := plugin.NewProgress(env.ErrOut, "Searching")
	tuning, err := replay.Tune(s.Subjects[0].Tunable, s.Demand, s.Rules, limits, o.headroom.Share(), progress.Reach)
	progress.End()
	if err != nil {
		return err
	}
	r, err := newReport(s, limits, o.headroom.Percent, tuning)
	switch {
	case err != nil:
	case o.output != "patch":
		err = plugin.Format(o.output).Write(env.Out, r)
	case r.Patch != nil && r.isHarmful():
		return fmt.Errorf("no patch is printed, as the settings found did worse than the current ones:\n%s", r.Verdict)
	case r.Patch != nil:
		fmt.Fprintf(env.ErrOut, "history: %s\n%s\n", r.History(), r.Verdict)
		for _, note := range r.Notes {
			fmt.Fprintln(env.ErrOut, "note:", note)
		}
		err = plugin.WriteYAML(env.Out, r.Patch)
	}
	if err == nil && r.Patch == nil {
		return r.failure()
	}
	return err
}
