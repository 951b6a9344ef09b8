// Package compare is `kubectl wpa compare`, which compares a Tidemark that runs
// with --dry-run with the status that Datadog's programs wrote.
package compare

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
)

const (
	kindWPA           = "wpa"
	kindDatadogMetric = "datadogmetric"
	kindHPA           = "hpa"
)

var allKinds = []string{kindWPA, kindDatadogMetric, kindHPA}

type options struct {
	allNamespaces    bool
	kinds            []string
	tolerancePercent float64
	tidemarkURL      string
	showAll          bool
	format           plugin.Format
}

// NewCommand returns the command.
func NewCommand(env plugin.Environment) *cobra.Command {
	var o options
	command := &cobra.Command{
		Use:   "compare",
		Short: "List where a trial of Tidemark disagrees with Datadog's programs",
		Long: `Compares the values and replicas of a Tidemark that runs with --dry-run with the
status that Datadog's programs wrote, at this moment: a WPA's desiredReplicas and
currentMetrics, a DatadogMetric's currentValue, and an HPA's External values.

A figure that only one side has differs. KEDA's metrics are left out, and so are
DatadogMetrics that are inactive, generated, or not refreshed for 10 minutes. A WPA's
status has no age, so make sure that Datadog's controller is running. Tidemark starts
from that controller's count, so this shows only where the next decision would differ.

With --tidemark-url, your kubeconfig's credentials go to Tidemark, once the caBundle of
its APIService has verified it. Credentials for a proxy before kube-apiserver do not work.

Exits with 1 if any differ, and with 2 if none do but some could not be compared.`,
		Example: `  # Every WPA
  kubectl wpa compare -A --kinds wpa

  # DatadogMetrics and HPAs too, while the Cluster Agent holds the APIService
  kubectl -n tidemark port-forward service/tidemark 8443 &
  kubectl wpa compare -A --tidemark-url https://localhost:8443`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return o.run(command.Context(), env) },
	}
	flags := command.Flags()
	flags.BoolVarP(&o.allNamespaces, "all-namespaces", "A", false, "Look in every namespace")
	flags.StringSliceVar(&o.kinds, "kinds", allKinds, "What to compare")
	flags.Float64Var(&o.tolerancePercent, "tolerance-percent", 10, "How far two values may be apart, as a share of the larger; replicas must be equal")
	flags.StringVar(&o.tidemarkURL, "tidemark-url", "", "Tidemark's own address, such as a port-forward, for the values of DatadogMetrics and HPAs")
	flags.BoolVar(&o.showAll, "show-all", false, "List what agrees too")
	flags.VarP(&o.format, "output", "o", "json or yaml, with every comparison")
	return command
}

func (o *options) validate() error {
	if math.IsNaN(o.tolerancePercent) || o.tolerancePercent < 0 || o.tolerancePercent >= 100 {
		return fmt.Errorf("--tolerance-percent %v must be at least 0 and under 100", o.tolerancePercent)
	}
	if len(o.kinds) == 0 || slices.ContainsFunc(o.kinds, func(kind string) bool { return !slices.Contains(allKinds, kind) }) {
		return fmt.Errorf("--kinds %q must be some of wpa, datadogmetric and hpa", o.kinds)
	}
	if address, err := url.Parse(o.tidemarkURL); o.tidemarkURL != "" && (err != nil || address.Scheme != "https" || address.Host == "") {
		return errors.New("--tidemark-url must be like https://localhost:8443")
	}
	return nil
}

func (o *options) run(ctx context.Context, env plugin.Environment) error {
	if err := o.validate(); err != nil {
		return err
	}
	cluster, err := env.Connect()
	if err != nil {
		return err
	}
	t := comparer{client: cluster.Client, namespace: cluster.Namespace, tolerance: tolerance(o.tolerancePercent / 100), now: env.Clock.Now()}
	if o.allNamespaces {
		t.namespace = metav1.NamespaceAll
	}
	var rows []row
	if slices.Contains(o.kinds, kindWPA) {
		if rows, err = t.compareWPAs(ctx); err != nil {
			return err
		}
	}
	valueRows, err := o.compareValues(ctx, &t, cluster)
	if err != nil {
		return err
	}
	found := newReport(append(rows, valueRows...), o)
	if err := o.format.Write(env.Out, found); err != nil {
		return err
	}
	return found.outcome()
}

// compareValues covers the kinds for which Tidemark has a value and no Recommendation.
func (o *options) compareValues(ctx context.Context, t *comparer, cluster plugin.Cluster) ([]row, error) {
	var readings []reading
	for kind, list := range map[string]func(context.Context) ([]reading, error){kindDatadogMetric: t.datadogMetrics, kindHPA: t.hpaMetrics} {
		if slices.Contains(o.kinds, kind) {
			listed, err := list(ctx)
			if err != nil {
				return nil, err
			}
			readings = append(readings, listed...)
		}
	}
	if len(readings) == 0 {
		return nil, nil
	}
	source, err := findSource(ctx, cluster, o.tidemarkURL)
	if err != nil {
		return nil, err
	}
	return source.compare(ctx, readings, t.tolerance), nil
}

// comparer reads and compares the objects of one namespace, or of all.
type comparer struct {
	client    dynamic.Interface
	namespace string
	tolerance tolerance
	now       time.Time
}

// listError is nil for a kind whose CRD is absent, since it then has no objects.
func listError[T any](kind string, listing inspect.Listing[T]) error {
	if listing.Err == nil || apierrors.IsNotFound(listing.Err) {
		return nil
	}
	return fmt.Errorf("%w; get that right, or leave %s out of --kinds", listing.Err, kind)
}
