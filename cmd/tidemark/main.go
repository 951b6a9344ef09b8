// Tidemark serves Datadog metrics to Kubernetes autoscalers, and scales the
// targets of WatermarkPodAutoscalers.
package main

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	_ "time/tzdata" // schedules name time zones, and the image has no zone files

	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/cobra"
	genericapiserver "k8s.io/apiserver/pkg/server"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/component-base/logs"

	"github.com/tidemark-autoscaler/tidemark/cmd/internal/version"
)

const helpWidth = 100

func main() {
	err := newCommand(os.LookupEnv).Execute()
	logs.FlushLogs()
	if err != nil {
		// One line, because the last one is all that many tools show of a crashed pod.
		fmt.Fprintln(os.Stderr, "tidemark:", strings.Join(strings.Fields(err.Error()), " "))
		os.Exit(1)
	}
}

func newCommand(lookupEnv func(string) (string, bool)) *cobra.Command {
	settings := newOptions()
	var showVersion bool
	command := &cobra.Command{
		Use: "tidemark",
		Long: `Tidemark serves Datadog metrics to Kubernetes autoscalers, and scales the targets of
WatermarkPodAutoscalers. It needs a Datadog API key and application key, in DD_API_KEY and
DD_APP_KEY or in files. An access token in DD_APP_KEY needs no API key.`,
		SilenceErrors: true,
		SilenceUsage:  true,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unexpected argument %.40q; give a flag its value as in --leader-elect=false", args[0])
			}
			return nil
		},
		RunE: func(command *cobra.Command, _ []string) error {
			// Not by cobra's version template: with text/template linked, the linker must keep every exported method.
			if showVersion {
				_, err := fmt.Fprintln(command.OutOrStdout(), "tidemark", version.String())
				return err
			}
			if err := settings.complete(lookupEnv); err != nil {
				return err
			}
			if !settings.server.Profiling() {
				runtime.MemProfileRate = 0 // the stacks of sampled allocations are kept for good
			}
			parts, err := assemble(settings, prometheus.NewRegistry())
			if err != nil {
				return err
			}
			// Until here a signal just ends the process, which has nothing to finish.
			return parts.run(genericapiserver.SetupSignalContext())
		},
	}

	groups := settings.flags()
	groups.FlagSet(generalFlags).BoolVar(&showVersion, "version", false, "Print the version and exit.")
	// Declared here so that it is listed.
	groups.FlagSet(generalFlags).BoolP("help", "h", false, "Print this help and exit.")
	for _, group := range groups.FlagSets {
		command.Flags().AddFlagSet(group)
	}
	cliflag.SetUsageAndHelpFunc(command, groups, helpWidth)
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return fmt.Errorf("%w; see tidemark --help", err) })
	return command
}
