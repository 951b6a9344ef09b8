package nodecount

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
)

// The CRD's bounds on the lists in a status.
const (
	mostRemovable = 100
	mostUncounted = 20
)

// Advise returns a group's status, whose conditions lack times and generations.
// AtMaxReplicas can cost a hundred times the rest, so it is left to atMax, which
// may be called once, and is nil where there is no advice.
func Advise(group Group, seen Observation, now time.Time) (status v1alpha1.CapacityProviderStatus, atMax func() *v1alpha1.AtMaxReplicas) {
	if seen.Cluster.Partial {
		return NoAdvice("PodsUnseen", "WATCH_NAMESPACE hides the pods of other namespaces, so a busy node could look empty; unset it to get advice"), nil
	}
	m := membersOf(group, seen.Cluster, now)
	if len(m.outside) == len(m.nodes) {
		status = NoAdvice("NoNodeShape", "no node matches spec.nodeSelector, so the size, labels and taints of a new node are unknown; add one, or correct the selector")
		status.PresentNodes = new(int64(0))
		return status, nil
	}

	demands, p := demandsOf(seen), newPacking(m, seen)
	tally := &tally{packing: p}
	needed := v1alpha1.NeededNodes{Running: p.needed()}
	tally.Pending = tally.count(p.packAll(demands.pending))
	needed.Pending = p.needed() - needed.Running
	tally.Recommended = tally.count(p.packAll(demands.recommended))
	needed.Total = p.needed()
	needed.Recommended = needed.Total - needed.Running - needed.Pending
	tally.leaveOut(demands)

	present, desired := m.present(), group.desired(needed.Total)
	status = v1alpha1.CapacityProviderStatus{
		PresentNodes: &present, UnavailableNodes: int64(len(m.unavailable)), NeededNodes: &needed,
		Reservation: new(int64(Reservation(needed.Total, present))), DesiredNodes: &desired, Step: new(group.step(present, desired)),
		ScaleIn: &v1alpha1.ScaleIn{ProtectedNodes: int64(len(m.busy))}, WaitingPods: &tally.WaitingPods, UncountedPods: tally.listed(),
	}
	if !m.warmUntil.IsZero() {
		*status.Step, status.WarmingUpUntil = 0, new(metav1.NewTime(m.warmUntil))
	}
	if surplus := -*status.Step; surplus > 0 {
		free := p.spareOnceDrained(seen, demands)
		going := min(surplus, int64(len(free)))
		*status.Step, status.ScaleIn.ProtectedNodes = -going, status.ScaleIn.ProtectedNodes+surplus-going
		for _, node := range m.at(free[:min(going, mostRemovable)]) {
			status.ScaleIn.RemovableNodes = append(status.ScaleIn.RemovableNodes, node.Name)
		}
	}
	status.Conditions = conditionsOf(group, &status, p.estimated > 0)
	return status, func() *v1alpha1.AtMaxReplicas { return atMaxReplicas(group, p, demands.toMax) }
}

// atMaxReplicas continues the packing, from the recommended replicas up to maxReplicas.
func atMaxReplicas(group Group, p *packing, toMax []demand) *v1alpha1.AtMaxReplicas {
	var figures v1alpha1.AtMaxReplicas
	for _, o := range p.packAll(toMax) {
		// Pods that its nodes are not meant for belong to no autoscaler of this group.
		if nearness(o.limit) >= tooLarge && !p.otherGroupAdmits(o.shape) {
			figures.UnrunnablePods += o.unplaced
		}
	}
	figures.NeededNodes, figures.Estimated = p.needed(), p.estimated > 0
	figures.DesiredNodes = group.desired(figures.NeededNodes)
	return &figures
}
