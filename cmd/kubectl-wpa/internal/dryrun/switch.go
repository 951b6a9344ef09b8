package dryrun

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
)

func newEnableCommand(env plugin.Environment) *cobra.Command {
	return switchTo(enabled, env, &cobra.Command{
		Use:   "enable (NAME... | -l SELECTOR | --all)",
		Short: "Stop WPAs from scaling their targets",
		Example: `  # One WPA
  kubectl wpa dry-run enable web -n shop

  # A team's WPAs, wherever they are
  kubectl wpa dry-run enable -A -l team=payments`,
	})
}

func newDisableCommand(env plugin.Environment) *cobra.Command {
	return switchTo(disabled, env, &cobra.Command{
		Use:   "disable (NAME... | -l SELECTOR | --all)",
		Short: "Let WPAs scale their targets",
		Example: `  # Every WPA of one namespace
  kubectl wpa dry-run disable --all -n shop`,
	})
}

func switchTo(wanted mode, env plugin.Environment, command *cobra.Command) *cobra.Command {
	var chosen selection
	chosen.addFlags(command.Flags())
	command.RunE = func(command *cobra.Command, names []string) error {
		chosen.names = names
		if err := chosen.validate(); err != nil {
			return err
		}
		if !chosen.isDeliberate() {
			return errors.New("say which WPAs: give names, --selector or --all")
		}
		cluster, err := env.Connect()
		if err != nil {
			return err
		}
		wpas, err := chosen.find(command.Context(), cluster)
		if err != nil {
			return err
		}
		if len(wpas) == 0 {
			return errors.New(chosen.nothingFound(cluster))
		}
		changes := switcher{env: env, cluster: cluster}
		for i := range wpas {
			changes.set(command.Context(), &wpas[i], wanted)
		}
		return changes.outcome(len(wpas))
	}
	return command
}

// switcher reports on each WPA, and carries on past those that fail.
type switcher struct {
	env      plugin.Environment
	cluster  plugin.Cluster
	failures int
}

func (s *switcher) set(ctx context.Context, wpa *unstructured.Unstructured, wanted mode) {
	name := types.NamespacedName{Namespace: wpa.GetNamespace(), Name: wpa.GetName()}
	if modeOf(wpa) == wanted {
		fmt.Fprintf(s.env.Out, "%s: dry-run already %s\n", name, wanted)
		return
	}
	patch := fmt.Appendf(nil, `{"spec":{"dryRun":%t}}`, bool(wanted))
	_, err := s.cluster.Client.Resource(wpav1alpha1.Resource).Namespace(name.Namespace).
		Patch(ctx, name.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: plugin.FieldManager})
	if err != nil {
		s.fail(name, err)
		return
	}
	fmt.Fprintf(s.env.Out, "%s: dry-run %s\n", name, wanted)
}

func (s *switcher) fail(name types.NamespacedName, err error) {
	s.failures++
	fmt.Fprintf(s.env.ErrOut, "%s: %v\n", name, err)
}

func (s *switcher) outcome(total int) error {
	if s.failures > 0 {
		return fmt.Errorf("%d of %d WPAs could not be set", s.failures, total)
	}
	return nil
}
