package migrate

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/setup"
	"github.com/tidemark-autoscaler/tidemark/internal/registration"
)

type status struct {
	Objects []row `json:"objects"`
	// Next has at most one step for the WPAs and one for the HPAs, in either order.
	Next []step `json:"next"`
}

type row struct {
	Kind  string `json:"kind"`
	Name  string `json:"name"`
	State string `json:"state"`
	Owner string `json:"owner,omitempty"`
}

type step struct {
	Description string   `json:"description"`
	Commands    []string `json:"commands,omitempty"`
}

func newStatusCommand(env plugin.Environment) *cobra.Command {
	var format plugin.Format
	command := &cobra.Command{
		Use:   "status",
		Short: "Show what runs and who owns it, and print the next step",
		Long: `Lists the programs, the APIService and the CRDs with their owners, and prints the next
commands. It finds programs by their images' names. The commands assume the Helm
repositories datadog and kedacore, and a checkout of Tidemark.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			s, err := newSurvey(command.Context(), env)
			if err != nil {
				return err
			}
			found, err := s.status(command.Context())
			if err != nil {
				return err
			}
			return format.Write(env.Out, found)
		},
	}
	command.Flags().VarP(&format, "output", "o", "json or yaml")
	return command
}

func (s *survey) status(ctx context.Context) (*status, error) {
	found := &status{Objects: append(s.programRows(), s.apiServiceRow())}
	crds, err := s.datadogCRDs(ctx)
	if err != nil {
		return nil, err
	}
	exposed := false
	for _, crd := range crds {
		state := "kept if its owner is removed"
		kept, keptErr := setup.OwnerKeeps(ctx, s.Cluster, crd)
		switch refused, err := setup.PolicyProtects(ctx, s.Cluster, crd); {
		case kept && setup.OwnerOf(crd).Name == "":
			state = "has no owner to delete it"
		case kept:
		case refused:
			state = "its deletion is refused"
		case keptErr != nil || err != nil:
			return nil, cmp.Or(keptErr, err)
		default:
			state, exposed = "DELETED if its owner is removed", true
		}
		found.Objects = append(found.Objects, row{"CRD", crd.Name, state, setup.OwnerOf(crd).Name})
	}
	found.Next = s.nextSteps(ctx, exposed)
	return found, nil
}

func (s *survey) programRows() []row {
	describe := func(kind string, d *setup.Deployment, more string) row {
		state := fmt.Sprintf("%d of %d ready%s", d.Status.ReadyReplicas, d.Spec.Replicas, more)
		if d.Spec.Replicas == 0 {
			state = "stopped"
		}
		return row{kind, d.String(), state, setup.OwnerOf(&d.ObjectMeta).Name}
	}
	rows := []row{{Kind: "Tidemark", State: "not installed"}}
	switch t := s.tidemark; {
	case t == nil:
	case t.DryRun:
		rows[0] = describe("Tidemark", &t.Deployment, ", a trial")
	case t.NamespaceSelector != "":
		rows[0] = describe("Tidemark", &t.Deployment, ", scales where "+t.NamespaceSelector)
	default:
		rows[0] = describe("Tidemark", &t.Deployment, "")
	}
	for _, controller := range s.WPAControllers {
		rows = append(rows, describe("WPA controller", controller.Deployment, ""))
	}
	for _, agent := range s.ClusterAgents {
		provider := ", metrics provider off"
		if setup.ProvidesMetrics(agent) {
			provider = ", metrics provider on"
		}
		rows = append(rows, describe("Cluster Agent", agent.Deployment, provider))
	}
	for _, operator := range s.DatadogOperators {
		rows = append(rows, describe("Datadog Operator", operator.Deployment, ""))
	}
	for _, operator := range s.KEDAOperators {
		rows = append(rows, describe("KEDA", operator.Deployment, ""))
	}
	return rows
}

func (s *survey) apiServiceRow() row {
	r := row{Kind: "APIService", Name: registration.ExternalMetrics, State: "absent"}
	if s.external != nil {
		r.State, r.Owner = "points at "+s.external.Spec.Service.String(), s.otherOwner().Name
	}
	if s.holds() {
		r.Owner = cmp.Or(r.Owner, "Tidemark")
	}
	return r
}

// otherOwner is the APIService's owner, unless that is Tidemark or its release. The APIService must exist.
func (s *survey) otherOwner() setup.Owner {
	if s.advisor == nil {
		return setup.OwnerOf(&s.external.ObjectMeta)
	}
	marks := registration.APIService{ObjectMeta: *s.external.DeepCopy()}
	marks.Disown(s.advisor)
	if owner := setup.OwnerOf(&marks.ObjectMeta); owner.Name != setup.OwnerOf(&s.advisor.ObjectMeta).Name {
		return owner
	}
	return setup.Owner{}
}

func (s *status) WriteText(out io.Writer) error {
	var text strings.Builder
	table := printers.GetNewTabWriter(&text)
	fmt.Fprintln(table, "KIND\tNAME\tSTATE\tOWNER")
	for _, r := range s.Objects {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", r.Kind, cmp.Or(r.Name, "-"), r.State, cmp.Or(r.Owner, "-"))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	for i, step := range s.Next {
		lead := "Next"
		if i > 0 {
			lead = "Before or after that"
		}
		fmt.Fprintf(&text, "\n%s: %s\n", lead, step.Description)
		for _, command := range step.Commands {
			fmt.Fprintf(&text, "  %s\n", command)
		}
	}
	if len(s.Next) == 0 {
		text.WriteString("\nNothing is left to move.\n")
	}
	_, err := io.WriteString(out, printers.EscapeTerminal(text.String()))
	return err
}
