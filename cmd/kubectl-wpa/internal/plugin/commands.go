package plugin

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
)

// Group makes parent a command that only holds others. Left to cobra, a
// misspelt subcommand would print help and succeed.
func Group(parent *cobra.Command, subcommands ...*cobra.Command) *cobra.Command {
	parent.Args = cobra.NoArgs
	parent.RunE = func(command *cobra.Command, _ []string) error { return command.Help() }
	parent.AddCommand(subcommands...)
	return parent
}

// AddKubectlFlags gives every command kubectl's connection flags. Help lists
// only the common ones, as the twenty others would bury a command's own.
func AddKubectlFlags(root *cobra.Command, flags *genericclioptions.ConfigFlags) {
	flags.AddFlags(root.PersistentFlags())
	root.PersistentFlags().VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = flag.Name != "namespace" && flag.Name != "context" && flag.Name != "kubeconfig"
	})
	root.SetUsageTemplate(root.UsageTemplate() + "\nThe other connection flags in \"kubectl options\" work too.\n")
	// Declared here, or cobra would give it -v, which is verbosity to kubectl's users.
	root.Flags().Bool("version", false, "Print the version")
}
