// Package explain is `kubectl wpa explain`, which puts a Recommendation into words.
package explain

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
)

type options struct {
	history   bool
	at, since string
	format    plugin.Format
}

// NewCommand returns the command.
func NewCommand(env plugin.Environment) *cobra.Command {
	var o options
	command := &cobra.Command{
		Use:   "explain (NAME | hpa:NAME) [--history] [--at TIME] [--since TIME]",
		Short: "Show why a WPA or an HPA has this many replicas",
		Long: `Show why an autoscaler has this many replicas, why not more, and when it can next move.
With --history, show its target's last 20 scales: who made each, and what it was decided on.
--at and --since reach further back. A TIME is in UTC unless it names a zone.`,
		Example: `  # The WPA web
  kubectl wpa explain web

  # What happened last night
  kubectl wpa explain web --at 03:10
  kubectl wpa explain web --at "03:10 Europe/Paris"

  # An HPA, and two days of its scales
  kubectl wpa explain hpa:worker
  kubectl wpa explain hpa:worker --since 2d`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one WPA, or one HPA as hpa:NAME; `kubectl get recommendations` lists them")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error { return o.run(command.Context(), env, args[0]) },
	}
	command.Flags().BoolVar(&o.history, "history", false, "Show the past scales instead, newest first")
	command.Flags().StringVar(&o.at, "at", "", "Show the count at this `TIME`, such as 03:10, and the scales around it")
	command.Flags().StringVar(&o.since, "since", "", "Show the scales since this `TIME`, or of this long, such as 6h or 2d")
	command.Flags().VarP(&o.format, "output", "o", "Print the whole Recommendation as json or yaml")
	return command
}

func (o *options) run(ctx context.Context, env plugin.Environment, argument string) error {
	asked, err := inspect.ParseAutoscaler(argument)
	if err != nil {
		return err
	}
	now := env.Clock.Now()
	wanted, err := parsePeriod(o.at, o.since, now)
	if err != nil {
		return err
	}
	cluster, err := env.Connect()
	if err != nil {
		return err
	}
	recommendation, err := fetch(ctx, cluster, asked)
	if err != nil {
		return err
	}
	s := &screen{Recommendation: recommendation, page: newPage(env.Out), now: now}
	if o.history || wanted != (period{}) {
		s.writeHistory(wanted)
		recommendation.History = wanted.pick(recommendation.History)
	} else {
		s.writePresent()
	}
	return o.format.Write(env.Out, report{recommendation, s.page.String()})
}

// report prints as text, or as the whole Recommendation in JSON and YAML.
type report struct {
	*v1alpha1.Recommendation
	text string
}

func (r report) WriteText(out io.Writer) error {
	_, err := io.WriteString(out, r.text)
	return err
}
