package migrate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/setup"
	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
	"github.com/tidemark-autoscaler/tidemark/internal/registration"
)

var errNotInstalled = errors.New("no installation of Tidemark was found; `kubectl wpa migrate status` prints the next step")

type takeover struct {
	executor
	force bool
}

func newTakeoverCommand(env plugin.Environment) *cobra.Command {
	t := takeover{executor: executor{out: env.Out}}
	command := &cobra.Command{
		Use:   "takeover",
		Short: "Have HPAs read their external metrics from Tidemark",
		Long: `Turns the external metrics APIService to Tidemark in one write, and saves the
former one for handback. It first reads from Tidemark each metric that an HPA
uses, and refuses if one that works now would stop.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			s, err := newSurvey(command.Context(), env)
			if err != nil {
				return err
			}
			return t.run(command.Context(), s)
		},
	}
	t.addFlag(command)
	command.Flags().BoolVar(&t.force, "force", false, "Go ahead although some metrics stop working")
	return command
}

func (t *takeover) run(ctx context.Context, s *survey) error {
	if s.tidemark == nil {
		return errNotInstalled
	}
	if _, err := s.Client.Resource(registration.ClusterRoles).Get(ctx, registration.Role, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		return fmt.Errorf("the ClusterRole %s is missing, so Tidemark could not keep the APIService; upgrade it to this plugin's version first", registration.Role)
	} else if err != nil {
		return err
	}
	owner, err := registration.Owner(ctx, s.Client, s.own())
	if err != nil {
		return err
	}
	moves := !s.holds()
	var working []metric
	if moves {
		if err := s.checkReadyToHold(); err != nil {
			return err
		}
		if err := t.awaitOldPods(ctx, s); err != nil {
			return err
		}
		if working, err = t.tryMetrics(ctx, s); err != nil {
			return err
		}
	}

	changes, err := s.recordTakeover(ctx, owner)
	if err != nil {
		return err
	}
	held := s.held(owner)
	if words := s.describeTakeover(held); words != "" {
		changes = append(changes, change{words, func(ctx context.Context) error { return s.replace(ctx, s.external, held) }})
	}
	if err := t.execute(ctx, changes); err != nil {
		return err
	}
	if moves && s.external != nil && !t.dryRun && !t.force {
		if err := s.verify(ctx, s.own(), working); err != nil {
			return t.undo(ctx, s, held, err)
		}
	}
	if err := t.confirm(ctx, s, s.own()); err != nil {
		return err
	}
	t.conclude("HPAs read from Tidemark. `kubectl wpa migrate status` prints the next step.")
	if moves && s.external != nil && setup.OwnerOf(&s.external.ObjectMeta).Name == setup.DatadogOperator {
		t.say("Before you start Datadog's Operator again, set %s in its DatadogAgent.", operatorGivesUp)
	}
	if moves && s.tidemark.Spec.Replicas == 1 {
		t.say("Tidemark runs one replica, so HPAs have no metrics whenever that is down.")
	}
	return nil
}

// undo leaves no sign of a takeover that was turned back, or the server would later claim a free APIService.
func (t *takeover) undo(ctx context.Context, s *survey, held *registration.APIService, cause error) error {
	cause = s.moveBack(ctx, &t.executor, held, cause)
	if live, err := registration.Get(ctx, s.Client, registration.ExternalMetrics); err != nil || !live.PointsAt(s.external.Spec.Service) {
		return errors.Join(cause, err)
	}
	changes, err := s.forgetTakeover(ctx)
	return errors.Join(cause, err, t.execute(ctx, changes))
}

// tryMetrics returns the metrics in use that Tidemark serves, or an error if one would stop working.
func (t *takeover) tryMetrics(ctx context.Context, s *survey) ([]metric, error) {
	metrics, err := s.metricsInUse(ctx)
	if err != nil {
		return nil, err
	}
	ours := readAll(ctx, metrics, func(ctx context.Context, m metric) error {
		// Tidemark could answer for a DatadogMetric, but without KEDA's fallback.
		if metricname.IsKEDAs(m.Selector) && s.tidemark.DelegateFor(m.Name, m.Selector) == nil {
			return errors.New("it is KEDA's, and no delegate of Tidemark claims it")
		}
		return s.readFromTidemark(ctx, m)
	})
	var stopping, broken []metric
	theirs := readAll(ctx, ours.failed, s.readAsHPA)
	for _, m := range ours.failed {
		if slices.ContainsFunc(theirs.served, func(served metric) bool {
			return served.reader == m.reader && served.MetricIdentifier == m.MetricIdentifier
		}) {
			stopping = append(stopping, m)
		} else {
			broken = append(broken, m)
		}
	}
	if err := errors.Join(ours.refusal(), theirs.refusal()); err != nil && !t.force {
		return nil, err
	}
	if len(stopping) > 0 && !t.force {
		return nil, fmt.Errorf("these metrics work now, and would stop:%s\nNothing was changed. Mend them, give another provider's to the value delegates, or accept the loss with --force", describe(stopping))
	}
	t.say("Tidemark serves %d of the %d external metrics in use.", len(ours.served), len(metrics))
	if len(stopping) > 0 {
		t.say("These stop working:%s", describe(stopping))
	}
	if len(broken) > 0 {
		t.say("These fail with the present provider too:%s", describe(broken))
	}
	return ours.served, nil
}

// held returns the APIService as it should be. It has none of another provider's
// labels and annotations, since those are how Datadog's Operator, cert-manager,
// Argo CD and the like pick the objects to prune or to rewrite.
func (s *survey) held(owner metav1.OwnerReference) *registration.APIService {
	held := registration.Held(s.advisor, owner)
	if !s.holds() {
		return held
	}
	// What it shares with the advisor's is from Tidemark's own release, which may list it.
	held.Spec = s.external.Spec
	copyShared(held.Labels, s.external.Labels, s.advisor.Labels)
	if release := setup.ReleaseOf(&s.external.ObjectMeta); release == setup.ReleaseOf(&s.advisor.ObjectMeta) {
		copyShared(held.Annotations, s.external.Annotations, s.advisor.Annotations)
	}
	return held
}

func copyShared(into, from, other map[string]string) {
	for key, value := range from {
		if other[key] == value {
			into[key] = value
		}
	}
}

// describeTakeover returns "" if the APIService needs no write.
func (s *survey) describeTakeover(held *registration.APIService) string {
	if s.external == nil {
		return fmt.Sprintf("Create APIService %s for the Service %s", held.Name, s.own())
	}
	var dropped []string
	for _, pair := range [][2]map[string]string{{s.external.Labels, held.Labels}, {s.external.Annotations, held.Annotations}} {
		dropped = append(dropped, slices.DeleteFunc(slices.Sorted(maps.Keys(pair[0])), func(key string) bool { return pair[1][key] != "" })...)
	}
	var words string
	switch {
	case !s.holds():
		words = fmt.Sprintf("Turn APIService %s from the Service %s to %s", held.Name, s.external.Spec.Service, s.own())
	case len(dropped) > 0 || !maps.Equal(s.external.Annotations, held.Annotations) || !equality.Semantic.DeepEqual(s.external.OwnerReferences, held.OwnerReferences):
		words = fmt.Sprintf("Mark APIService %s as Tidemark's", held.Name)
	}
	if len(dropped) > 0 {
		words += ", and remove " + strings.Join(dropped, ", ")
	}
	return words
}
