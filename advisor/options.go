package advisor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/recommender"
)

// Options are the advisor's settings. The variables are those of Datadog's WPA controller.
type Options struct {
	recommender recommender.Options
	namespaces  []string
	labelKeys   []string
	clusterName string
	placement   bool
}

// NewOptions returns the defaults.
func NewOptions() *Options { return &Options{placement: true} }

// AddFlags registers the advisor's flags.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	o.recommender.AddFlags(flags)
	flags.BoolVar(&o.placement, "placement", o.placement,
		"Watch nodes and quotas, to work out whether recommended replicas fit. Without it, no ScalingPolicy caps a scale up, and CapacityProviders give no advice.")
}

// Complete reads the environment, and checks every setting.
func (o *Options) Complete(lookupEnv func(string) (string, bool)) error {
	env := func(name string) string {
		value, _ := lookupEnv(name)
		return strings.TrimSpace(value)
	}
	o.clusterName, o.labelKeys, o.namespaces = env("K8S_CLUSTER_NAME"), strings.Fields(env("DD_LABELS_AS_TAGS")), nil
	for namespace := range strings.SplitSeq(env("WATCH_NAMESPACE"), ",") {
		if namespace = strings.TrimSpace(namespace); namespace == "" || slices.Contains(o.namespaces, namespace) {
			continue
		}
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			return fmt.Errorf("WATCH_NAMESPACE holds %q, which is not a namespace name; separate names with commas, or leave it empty for all", namespace)
		}
		o.namespaces = append(o.namespaces, namespace)
	}
	return o.recommender.Validate()
}
