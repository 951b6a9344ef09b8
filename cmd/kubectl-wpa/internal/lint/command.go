// Package lint is `kubectl wpa lint`, which checks manifests without a cluster.
package lint

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tidemark-autoscaler/tidemark/advisor/offline/lint"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/manifest"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
)

type options struct {
	files             []string
	chartDir          string
	recursive, strict bool
	format            format
}

// format adds SARIF to the formats of every report.
type format struct{ plugin.Format }

const sarif = "sarif"

func (f *format) Set(value string) error {
	if value == sarif {
		f.Format = sarif
	} else if f.Format.Set(value) != nil {
		return errors.New("use json, yaml or sarif")
	}
	return nil
}

func (f *format) write(out io.Writer, report *Report) error {
	if f.Format == sarif {
		return report.writeSARIF(out)
	}
	return f.Write(out, report)
}

// NewCommand returns the command.
func NewCommand(env plugin.Environment) *cobra.Command {
	var o options
	command := &cobra.Command{
		Use:   "lint -f FILE...",
		Short: "Find mistakes in manifests, without a cluster",
		Long: `Checks WPAs, HPAs, DatadogMetrics, ScalingPolicies and CapacityProviders, each
alone and with the other objects in the input, such as their targets. In KEDA's
ScaledObjects, it checks the target and the triggers on Datadog, CPU and memory.

To accept a finding, list its code in the object's annotation tidemark.dev/waive.

Exits with 1 on errors. Warnings alone exit with 0, unless --strict is set.`,
		Example: `  # A folder and all below it
  kubectl wpa lint -R -f deploy/

  # A chart, with its templates named as the repository has them
  helm template shop charts/shop | kubectl wpa lint -f - --chart-dir charts/shop`,
		RunE: func(command *cobra.Command, more []string) error {
			if len(o.files) == 0 {
				return errors.New("name the manifests with -f FILE, -f DIRECTORY or -f - for standard input")
			}
			namespace, err := command.Flags().GetString("namespace")
			if err != nil {
				return err
			}
			// A shell turns -f *.yaml into one flag and many arguments.
			return o.run(env, append(o.files, more...), namespace)
		},
	}
	command.Flags().StringSliceVarP(&o.files, "filename", "f", nil, "A file or a directory of YAML or JSON, or - for standard input")
	command.Flags().BoolVarP(&o.recursive, "recursive", "R", false, "Read subdirectories too")
	command.Flags().StringVar(&o.chartDir, "chart-dir", "", "The folder of the rendered chart, to put in place of its name in templates' paths")
	command.Flags().BoolVar(&o.strict, "strict", false, "Exit with 1 on warnings too")
	command.Flags().VarP(&o.format, "output", "o", "json, yaml or sarif")
	return command
}

func (o *options) run(env plugin.Environment, paths []string, namespace string) error {
	read := manifest.ReadFiles
	if o.recursive {
		read = manifest.ReadTrees
	}
	documents, err := read(paths, env.In)
	unreadable, _ := errors.AsType[manifest.Errors](err)
	// As after a failed `helm template |`, which must not pass for a clean chart.
	if len(documents)+len(unreadable) == 0 {
		return errors.New("the input holds no objects; check the files, or the command that is piped in")
	}
	result := lint.Check(documents, unreadable, namespace, env.Clock.Now())
	if err := o.placeTemplates(documents, result.Findings); err != nil {
		return err
	}
	found := NewReport(result)
	if err := o.format.write(env.Out, found); err != nil {
		return err
	}
	return found.outcome(o.strict)
}

// placeTemplates puts --chart-dir in place of the chart's name, with which Helm begins a template's path.
func (o *options) placeTemplates(documents []load.Document, found []lint.Finding) error {
	if o.chartDir == "" {
		return nil
	}
	charts := sets.New[string]()
	for _, document := range documents {
		charts.Insert(document.Chart())
	}
	if charts.Delete("").Len() > 1 {
		return fmt.Errorf("--chart-dir is the folder of one chart, and the input has %d; lint each apart", charts.Len())
	}
	for i, finding := range found {
		if _, withinChart, isTemplate := strings.Cut(finding.Template, "/"); isTemplate {
			found[i].Template = filepath.Join(o.chartDir, withinChart)
		}
	}
	return nil
}
