package dryrun

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/printers"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
)

const standardInput = "-"

func newRevertCommand(env plugin.Environment) *cobra.Command {
	var path string
	command := &cobra.Command{
		Use:   "revert [-f FILE]",
		Short: "Put WPAs back in the modes that list saved",
		Long: `Put WPAs back in the modes that "list -o csv" saved: one namespace,name,enabled|disabled a line.
The whole file, of at most 8 MiB, is checked before anything is changed. A WPA that cannot be
changed stops no other.

The file may be as a spreadsheet saves it: UTF-8 or UTF-16, with commas, semicolons, tabs or bars,
comments that start with #, true or false as the mode, and a header that names the columns
namespace, name and dry-run in any order.`,
		Example: `  # From a file
  kubectl wpa dry-run revert -f saved.csv

  # Only one namespace's lines, from standard input
  grep ^shop, saved.csv | kubectl wpa dry-run revert`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("revert takes no arguments; to read a file, use -f %s", args[0])
			}
			return nil
		},
		RunE: func(command *cobra.Command, _ []string) error {
			saved, err := readFile(path, env.In)
			if err != nil {
				return err
			}
			return revert(command.Context(), env, saved)
		},
	}
	command.Flags().StringVarP(&path, "csv-file", "f", standardInput, "The file to read, or - for standard input")
	return command
}

func readFile(path string, input io.Reader) ([]savedMode, error) {
	source := "standard input"
	if path != standardInput {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source, input = path, file
	} else if terminal, ok := input.(*os.File); ok && printers.IsTerminal(terminal) {
		return nil, errors.New("name a file with -f, or pipe one in")
	}
	saved, err := readSaved(input)
	if err != nil {
		return nil, fmt.Errorf("nothing was changed: %s: %w", source, err)
	}
	return saved, nil
}

func revert(ctx context.Context, env plugin.Environment, saved []savedMode) error {
	cluster, err := env.Connect()
	if err != nil {
		return err
	}
	for _, entry := range saved {
		if cluster.NamespaceGiven && entry.wpa.Namespace != cluster.Namespace {
			return fmt.Errorf("nothing was changed: line %d has %s, outside --namespace %s; leave out the flag or the line",
				entry.line, entry.wpa, cluster.Namespace)
		}
	}
	changes := switcher{env: env, cluster: cluster}
	for _, entry := range saved {
		wpa, err := cluster.Client.Resource(wpav1alpha1.Resource).Namespace(entry.wpa.Namespace).Get(ctx, entry.wpa.Name, metav1.GetOptions{})
		if err != nil {
			changes.fail(entry.wpa, err)
			continue
		}
		changes.set(ctx, wpa, entry.mode)
	}
	return changes.outcome(len(saved))
}
