// Package freezing is `kubectl wpa freeze`, which pauses scale-down in a whole cluster.
package freezing

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/internal/freeze"
)

const (
	// maxDuration keeps a slip of the finger from freezing a cluster for a year.
	maxDuration = 30 * 24 * time.Hour
	// maxReasonLength is short because the reason is repeated for every WPA that is held.
	maxReasonLength = 200
)

type options struct {
	duration  time.Duration
	reason    string
	lift      bool
	namespace string
	format    plugin.Format
}

// NewCommand returns the command.
func NewCommand(env plugin.Environment) *cobra.Command {
	var o options
	command := &cobra.Command{
		Use:   "freeze [--for DURATION --reason TEXT | --lift]",
		Short: "Pause scale-down for every WPA in the cluster",
		Long: `Pause scale-down for every WPA in the cluster, with no manifest edited. Scale-up carries on,
and the freeze ends by itself. It reaches only those HPAs that follow a ScalingPolicy, and says
how many it does not.`,
		Example: `  # Keep capacity during an incident
  kubectl wpa freeze --for 2h --reason "checkout outage"

  # Show whether a freeze is running
  kubectl wpa freeze

  # End it early
  kubectl wpa freeze --lift`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unexpected argument %q: a freeze covers every WPA, and a --reason of several words needs quotes", args[0])
			}
			return nil
		},
		RunE: func(command *cobra.Command, _ []string) error {
			if err := o.validate(command.Flags().Changed("for") || command.Flags().Changed("reason")); err != nil {
				return err
			}
			return o.run(command.Context(), env)
		},
	}
	flags := command.Flags()
	flags.DurationVar(&o.duration, "for", 0, "How long the freeze lasts, such as 90m or 48h; at most 720h")
	flags.StringVar(&o.reason, "reason", "", "Why, for whoever wonders that a workload does not shrink")
	flags.BoolVar(&o.lift, "lift", false, "End the freeze now")
	flags.StringVar(&o.namespace, "tidemark-namespace", "", "Where Tidemark runs; by default, where its APIService points")
	flags.VarP(&o.format, "output", "o", "Print the resulting state as json or yaml")
	return command
}

func (o *options) validate(starting bool) error {
	o.reason = strings.TrimSpace(o.reason)
	switch {
	case !starting:
		return nil
	case o.lift:
		return errors.New("--lift cannot be combined with --for or --reason")
	case o.duration < time.Second || o.duration > maxDuration:
		return fmt.Errorf("a freeze needs --for, from 1s to %.0fh, as in --for 2h", maxDuration.Hours())
	case o.reason == "":
		return errors.New("a freeze needs --reason, which is shown for every WPA that it holds")
	case utf8.RuneCountInString(o.reason) > maxReasonLength || strings.ContainsFunc(o.reason, unicode.IsControl):
		return fmt.Errorf("--reason must be one line of at most %d characters", maxReasonLength)
	}
	return nil
}

func (o *options) run(ctx context.Context, env plugin.Environment) error {
	cluster, err := env.Connect()
	if err != nil {
		return err
	}
	if cluster.NamespaceGiven {
		return errors.New("a freeze covers every namespace, so --namespace does not apply; to say where Tidemark runs, use --tidemark-namespace")
	}
	stored, err := openStore(ctx, cluster.Client, o.namespace)
	if err != nil {
		return err
	}
	report := reporter{out: env.Out, format: o.format, now: env.Clock.Now().Truncate(time.Second)}
	report.countUnreached = func() (int, error) { return countUnreached(ctx, cluster.Client) }

	switch {
	case o.lift:
		existed, err := stored.remove(ctx)
		if err != nil {
			return err
		}
		return report.lifted(existed)
	case o.duration > 0:
		next := freeze.Freeze{Until: report.now.Add(o.duration), Reason: o.reason}
		replaced, err := stored.replace(ctx, next)
		if err != nil {
			return err
		}
		if replaced.Until.After(next.Until) {
			fmt.Fprintf(env.ErrOut, "Warning: this shortens a freeze that was to last until %s: %q\n", timestamp(replaced.Until), replaced.Reason)
		}
		return report.state(next)
	}
	current, err := stored.read(ctx)
	if err != nil {
		return err
	}
	return report.state(current)
}
