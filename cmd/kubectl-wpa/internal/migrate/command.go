// Package migrate is `kubectl wpa migrate`, which moves a cluster from Datadog's
// programs or KEDA to Tidemark, and back. Each command works out its changes
// from what the cluster holds now, so it can be repeated, and finishes what an
// interrupted run began.
package migrate

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
)

// NewCommand returns the command.
func NewCommand(env plugin.Environment) *cobra.Command {
	return plugin.Group(&cobra.Command{
		Use:   "migrate",
		Short: "Move from Datadog's programs or KEDA to Tidemark, and back",
	}, newStatusCommand(env), newProtectCommand(env), newTakeoverCommand(env), newHandbackCommand(env))
}

// change is one write.
type change struct {
	// words are an instruction, such as "Delete the ConfigMap".
	words string
	apply func(context.Context) error
}

// executor makes changes, or with dryRun only lists them.
type executor struct {
	out    io.Writer
	dryRun bool
}

func (x *executor) addFlag(command *cobra.Command) {
	command.Flags().BoolVar(&x.dryRun, "dry-run", false, "Make the checks and list the changes, but change nothing")
}

func (x *executor) say(format string, args ...any) {
	fmt.Fprintln(x.out, printers.EscapeTerminal(fmt.Sprintf(format, args...)))
}

// execute names each change before it is made.
func (x *executor) execute(ctx context.Context, changes []change) error {
	for _, change := range changes {
		x.say("- %s", change.words)
		if x.dryRun {
			continue
		}
		if err := change.apply(ctx); err != nil {
			return fmt.Errorf("%w; the earlier changes are made, and the same command makes the rest", err)
		}
	}
	return nil
}

// conclude says what now holds.
func (x *executor) conclude(format string, args ...any) {
	if x.dryRun {
		x.say("This was a dry run, and nothing was changed.")
	} else {
		x.say(format, args...)
	}
}
