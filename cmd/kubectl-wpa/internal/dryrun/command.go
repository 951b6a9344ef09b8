// Package dryrun is `kubectl wpa dry-run`, which reads and sets spec.dryRun.
package dryrun

import (
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
)

// NewCommand returns the command with its subcommands.
func NewCommand(env plugin.Environment) *cobra.Command {
	return plugin.Group(&cobra.Command{
		Use:   "dry-run",
		Short: "Show or switch the dry-run mode of WPAs",
		Long:  "A WPA in dry-run mode decides and reports, but leaves its target alone.",
		Example: `  # Stop all scaling for a while, then put each WPA back as it was
  kubectl wpa dry-run list -A -o csv > saved.csv
  kubectl wpa dry-run enable -A --all
  kubectl wpa dry-run revert -f saved.csv`,
	}, newListCommand(env), newEnableCommand(env), newDisableCommand(env), newRevertCommand(env))
}

// mode is the value of spec.dryRun.
type mode bool

const (
	enabled  mode = true
	disabled mode = false
)

func (m mode) String() string {
	if m == enabled {
		return "enabled"
	}
	return "disabled"
}

// modeOf reads that one field, so the rest of a WPA need not be valid.
func modeOf(wpa *unstructured.Unstructured) mode {
	set, _, _ := unstructured.NestedBool(wpa.Object, "spec", "dryRun") // the CRD admits only a boolean
	return mode(set)
}
