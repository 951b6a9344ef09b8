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
	history bool
	format  plugin.Format
}

// NewCommand returns the command.
func NewCommand(env plugin.Environment) *cobra.Command {
	var o options
	command := &cobra.Command{
		Use:   "explain (NAME | hpa:NAME) [--history]",
		Short: "Show why a WPA or an HPA has this many replicas",
		Long: `Show why an autoscaler has this many replicas, why not more, and when it can next move.
With --history, show a WPA's last 20 scales and what each was decided on.`,
		Example: `  # The WPA web
  kubectl wpa explain web

  # Why it scaled down an hour ago
  kubectl wpa explain web --history

  # An HPA
  kubectl wpa explain hpa:worker`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one WPA, or one HPA as hpa:NAME; `kubectl get recommendations` lists them")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error { return o.run(command.Context(), env, args[0]) },
	}
	command.Flags().BoolVar(&o.history, "history", false, "Show the past scales instead, newest first")
	command.Flags().VarP(&o.format, "output", "o", "Print the whole Recommendation as json or yaml")
	return command
}

func (o *options) run(ctx context.Context, env plugin.Environment, argument string) error {
	asked, err := inspect.ParseAutoscaler(argument)
	if err != nil {
		return err
	}
	if o.history && asked.IsHPA {
		return errors.New("only a WPA's scales are recorded; `kubectl describe hpa " + asked.Name + "` shows an HPA's recent ones")
	}
	cluster, err := env.Connect()
	if err != nil {
		return err
	}
	recommendation, err := fetch(ctx, cluster, asked)
	if err != nil {
		return err
	}
	s := &screen{Recommendation: recommendation, page: newPage(env.Out), now: env.Clock.Now()}
	if o.history {
		s.writeHistory()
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
