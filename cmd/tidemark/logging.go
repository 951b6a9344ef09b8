package main

import (
	"fmt"

	"github.com/spf13/pflag"
	"k8s.io/component-base/featuregate"
	"k8s.io/component-base/logs"
	logsapi "k8s.io/component-base/logs/api/v1"
	_ "k8s.io/component-base/logs/json/register" // --logging-format=json
)

const formatFlag = "logging-format"

// addLoggingFlags leaves out the library's alpha flags, which need a feature gate.
func addLoggingFlags(config *logsapi.LoggingConfiguration, fs *pflag.FlagSet) {
	var all pflag.FlagSet
	logsapi.AddFlags(config, &all)
	all.Lookup(formatFlag).Usage = `The log's format: "text" or "json".`
	for _, name := range []string{formatFlag, "v", "vmodule"} {
		fs.AddFlag(all.Lookup(name))
	}
}

func startLogging(config *logsapi.LoggingConfiguration) error {
	logs.InitLogs()
	gates := featuregate.NewFeatureGate()
	if err := logsapi.AddFeatureGates(gates); err != nil {
		return err
	}
	if err := logsapi.ValidateAndApply(config, gates); err != nil {
		return fmt.Errorf("--logging-format (text or json), -v and --vmodule: %w", err)
	}
	return nil
}
