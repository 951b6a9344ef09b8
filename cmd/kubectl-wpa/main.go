// Kubectl-wpa is the kubectl plugin for autoscalers. It talks to Kubernetes, and
// to Datadog only for history where Tidemark does not supply it.
package main

import (
	"errors"
	"fmt"
	"os"
	_ "time/tzdata" // schedules and traces name time zones, and a CI image may have no zone files

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // the auth providers that kubectl has
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/cmd/internal/version"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/advise"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/backtest"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/compare"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/convert"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/doctor"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/dryrun"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/explain"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/freezing"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/lint"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/migrate"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/tune"
)

func main() {
	flags := genericclioptions.NewConfigFlags(true)
	os.Exit(run(plugin.Environment{
		IOStreams: genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr},
		Connect:   plugin.Connector(flags),
		Clock:     clock.RealClock{},
		Getenv:    os.Getenv,
	}, flags, os.Args[1:]))
}

// run returns the exit status.
func run(env plugin.Environment, flags *genericclioptions.ConfigFlags, args []string) int {
	root := plugin.Group(&cobra.Command{
		Use:               "kubectl-wpa",
		Annotations:       map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl wpa"},
		Short:             "Advise on autoscalers, and inspect and control WatermarkPodAutoscalers",
		Version:           version.String(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	},
		advise.NewCommand(env), explain.NewCommand(env), lint.NewCommand(env), convert.NewCommand(env), backtest.NewCommand(env), tune.NewCommand(env),
		compare.NewCommand(env), doctor.NewCommand(env), dryrun.NewCommand(env), freezing.NewCommand(env), migrate.NewCommand(env),
	)
	plugin.AddKubectlFlags(root, flags)
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, command.CommandPath())
	})
	root.SetArgs(args)
	root.SetOut(env.Out)
	root.SetErr(env.ErrOut)

	err := root.Execute()
	if incomplete, ok := errors.AsType[plugin.Incomplete](err); ok {
		fmt.Fprintln(env.ErrOut, "incomplete:", incomplete)
		return 2
	}
	if err != nil {
		fmt.Fprintln(env.ErrOut, "error:", err)
		return 1
	}
	return 0
}
