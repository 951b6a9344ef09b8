package doctor

import (
	"context"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/utils/ptr"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/setup"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/leader"
)

// clockSkew is how far this machine's clock may be ahead of the leader's.
const clockSkew = 30 * time.Second

var leases = coordinationv1.SchemeGroupVersion.WithResource("leases")

func (e *examination) checkLeader(ctx context.Context) []finding {
	switch t := e.tidemark; {
	case t == nil:
		return []finding{couldNotCheck("the Lease", e.tidemarkErr)}
	case t.DryRun:
		return []finding{skip("in a trial (dryRun=true), Tidemark takes no Lease")}
	case !t.LeaderElect && t.Spec.Replicas > 1:
		return []finding{fail("%d replicas run with --leader-elect=false, so each of them scales", t.Spec.Replicas).mend("remove that flag")}
	case !t.LeaderElect:
		return []finding{warn("with --leader-elect=false, two replicas scale at once during a rolling update").mend("remove that flag")}
	}
	const remedy = "see Tidemark's log, and the rbac check for its rights on Leases"
	name := e.tidemark.Namespace + "/" + leader.LeaseName
	lease, err := setup.GetIfExists[coordinationv1.Lease](ctx, e.Client, leases, e.tidemark.Namespace, leader.LeaseName)
	switch {
	case err != nil:
		return []finding{couldNotCheck("the Lease", err)}
	case lease == nil || ptr.Deref(lease.Spec.HolderIdentity, "") == "" || lease.Spec.RenewTime == nil:
		return []finding{fail("no replica holds the Lease %s, so no WPA is scaled", name).mend(remedy)}
	}
	pod, _, _ := strings.Cut(*lease.Spec.HolderIdentity, "_")
	age := e.clock.Since(lease.Spec.RenewTime.Time)
	if age > time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0))*time.Second+clockSkew {
		return []finding{fail("%s last renewed the Lease %s %s ago by this machine's clock, so no WPA is scaled", pod, name, duration.HumanDuration(age)).mend(remedy)}
	}
	return []finding{pass("%s holds the Lease %s", pod, name)}
}
