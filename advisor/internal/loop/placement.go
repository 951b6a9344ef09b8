package loop

import (
	"fmt"
	"slices"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/nodes"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
)

const (
	codeDoesNotFit    = "DoesNotFit"
	codeCapNotApplied = "CapNotApplied"
)

// sizing is a target's room, and the snapshot that it was found in, if there was one.
type sizing struct {
	placement.Room
	snapshot *nodes.Snapshot
}

// newInventory returns the inventory, and the listener that feeds it pods, which is nil with placement off.
func (l *Loop) newInventory() (*nodes.Inventory, func(before, after nodes.Pod)) {
	if !l.config.Placement {
		return nodes.Off(), nil
	}
	made := nodes.New(l.config.Kube, l.config.Namespaces)
	made.OnChange(l.wakeCapped)
	return made, made.PodChanged
}

func (l *Loop) size(target workload.Target, skipOwnerCheck bool) *sizing {
	snapshot, err := l.inventory.Snapshot()
	if err != nil {
		return &sizing{Room: placement.Room{Message: err.Error()}}
	}
	return &sizing{snapshot.RoomFor(target.UID, l.workloads.Workload(target, skipOwnerCheck)), snapshot}
}

// decideWithinRoom is decision.Decide. Only where a cap could change the outcome does it look at the nodes.
func (l *Loop) decideWithinRoom(e *evaluation, seen decision.Observation) (decision.Decision, decision.History) {
	decided, history := decision.Decide(e.Policy, seen, e.memory.history, e.Now)
	if !e.Policy.CapToRoom || decided.Recommended <= decided.Current {
		return decided, history
	}
	if e.sizing = l.size(e.target, e.wpa.Settings.SkipOwnerCheck); !e.sizing.Known {
		return decided, history
	}
	seen.Room = &decision.Room{Replicas: e.sizing.Replicas, Message: e.sizing.Message}
	return decision.Decide(e.Policy, seen, e.memory.history, e.Now)
}

// detailPlacement reports the very room that the decision saw, if it saw any.
func (l *Loop) detailPlacement(e *evaluation, recommendation *recommendationv1alpha1.Recommendation) {
	if e.target.Name == "" {
		return
	}
	found := e.sizing
	if found == nil {
		found = l.size(e.target, e.wpa.Settings.SkipOwnerCheck)
	}
	found.describe(recommendation)
	if e.Policy.CapToRoom && !found.Known {
		warn(recommendation, codeCapNotApplied, "placement.mode is Cap, but no scale up is held back, because the room is unknown: "+found.Message)
	}
}

// describe sets the placement, with a finding if the recommended replicas do not fit.
func (s *sizing) describe(recommendation *recommendationv1alpha1.Recommendation) {
	recommendation.Placement = &recommendationv1alpha1.Placement{
		LimitedBy: string(s.LimitedBy), Message: s.Message, NotModelled: slices.Clone(s.NotModelled),
	}
	if !s.Known {
		return
	}
	recommendation.Placement.Schedulable = new(s.Replicas)
	if recommended := recommendation.Replicas.Recommended; recommended > s.Replicas {
		remedy := "add nodes, or ease that limit"
		if s.LimitedBy == placement.ResourceQuota {
			remedy = "raise the quota"
		}
		warn(recommendation, codeDoesNotFit,
			fmt.Sprintf("%d replicas are recommended, but only %d fit, limited by %s; %s", recommended, s.Replicas, s.LimitedBy, remedy))
	}
}

func warn(recommendation *recommendationv1alpha1.Recommendation, code, message string) {
	recommendation.Findings = append(recommendation.Findings,
		recommendationv1alpha1.Finding{Code: code, Severity: recommendationv1alpha1.SeverityWarning, Message: message})
}
