// Package doctor is `kubectl wpa doctor`, which checks a cluster before and
// after Tidemark is installed. It changes nothing, and reads no Secret's content.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
)

type check struct {
	name string
	run  func(*examination, context.Context) []finding
	// needsTidemark skips the check before installation.
	needsTidemark bool
}

var checks = []check{
	{"installation", (*examination).checkInstallation, false},
	{"apiservices", (*examination).checkAPIServices, false},
	{"crds", (*examination).checkCRDs, false},
	{"rbac", (*examination).checkRBAC, true},
	{"leader", (*examination).checkLeader, true},
	{"keys", (*examination).checkKeys, true},
	{"quota", (*examination).checkQuota, true},
	{"controllers", (*examination).checkControllers, false},
	{"references", (*examination).checkReferences, false},
	{"keda", (*examination).checkKEDA, false},
}

type options struct {
	only   []string
	format plugin.Format
}

// NewCommand returns the command.
func NewCommand(env plugin.Environment) *cobra.Command {
	var o options
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check the cluster's autoscaling set-up, and say how to mend it",
		Long: `Checks the whole cluster, before or after Tidemark is installed. It changes
nothing, and reads no Secret's content. It reads Tidemark's flags from its Deployment.

keys and quota go by Tidemark's latest queries. If there are none, they read the
metric tidemark.doctor.probe, which spends a little quota. quota fails for refused
queries, and not for slowed ones. keda goes by the flags, and reads no metric.
rbac takes the HPA controller to be kube-system/horizontal-pod-autoscaler, and
leaves out the rights for Resource metrics, lifecycle control and scale-in protection.

Exits with 1 if a check fails, and with 2 if none does but some could not be made.`,
		Example: `  # Everything
  kubectl wpa doctor

  # Before removing Datadog's chart: would it take the CRDs with it?
  kubectl wpa doctor --only crds`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return o.run(command.Context(), env) },
	}
	command.Flags().StringSliceVar(&o.only, "only", nil, "Make only these checks, of "+strings.Join(checkNames(), ", "))
	command.Flags().VarP(&o.format, "output", "o", "json or yaml")
	return command
}

func checkNames() []string {
	names := make([]string, len(checks))
	for i, check := range checks {
		names[i] = check.name
	}
	return names
}

func (o *options) run(ctx context.Context, env plugin.Environment) error {
	for _, name := range o.only {
		if !slices.Contains(checkNames(), name) {
			return fmt.Errorf("--only %q is not one of %s", name, strings.Join(checkNames(), ", "))
		}
	}
	cluster, err := env.Connect()
	if err != nil {
		return err
	}
	e, err := examine(ctx, cluster, env.Clock)
	if err != nil {
		return err
	}
	var found report
	for _, check := range checks {
		if len(o.only) == 0 || slices.Contains(o.only, check.name) {
			found.add(check.name, e.perform(ctx, check))
		}
	}
	if err := o.format.Write(env.Out, &found); err != nil {
		return err
	}
	return found.outcome()
}

func (e *examination) perform(ctx context.Context, check check) []finding {
	if check.needsTidemark && e.absent() {
		return []finding{skip("Tidemark is not installed")}
	}
	return check.run(e, ctx)
}
