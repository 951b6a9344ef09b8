package nodecount

import (
	"slices"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
)

// Observation is all that advice is worked out from.
type Observation struct {
	Cluster *placement.Cluster
	// Wishes has one entry for each autoscaled target.
	Wishes []Wish
	// Groups are those of every CapacityProvider.
	Groups []Group
}

// Wish holds the replica counts that autoscalers want for one target. They include existing pods.
type Wish struct {
	// Source names the autoscaler, such as "HorizontalPodAutoscaler shop/web".
	Source   string
	Workload placement.Workload
	// Recommended is what the target is about to have, and DryRun what it would have but for a dry run.
	Recommended, DryRun, Max int32
}

// SameDemand reports whether two observations are of one snapshot, with the same wishes in the same order.
func (o Observation) SameDemand(other Observation) bool {
	return o.Cluster == other.Cluster && slices.EqualFunc(o.Wishes, other.Wishes, func(a, b Wish) bool {
		return a.Source == b.Source && a.Recommended == b.Recommended && a.DryRun == b.DryRun && a.Max == b.Max &&
			a.Workload.Next == b.Workload.Next && a.Workload.Own.Equal(b.Workload.Own)
	})
}
