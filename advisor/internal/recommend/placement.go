package recommend

import (
	"fmt"
	"slices"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/controller/wpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
)

const (
	codeDoesNotFit    = "DoesNotFit"
	codeCapNotApplied = "CapNotApplied"
)

// describeWPARoom reports the very room that the decision saw, if it saw any.
func (r *Recommender) describeWPARoom(object *autoscalers.WPA, explained wpa.Explanation, recommendation *recommendationv1alpha1.Recommendation) {
	if explained.Workload.Name == "" {
		return
	}
	room := explained.Room
	if room == nil {
		room = r.Inputs.RoomFor(explained.Workload, object.Settings.SkipOwnerCheck)
	}
	describeRoom(room, recommendation)
	if explained.Policy.CapToRoom && !room.Known {
		warn(recommendation, codeCapNotApplied, "placement.mode is Cap, but no scale up is held back, because the room is unknown: "+room.Message)
	}
}

// describeRoom sets the placement, with a finding if the recommended replicas do not fit.
func describeRoom(room *input.Room, recommendation *recommendationv1alpha1.Recommendation) {
	recommendation.Placement = &recommendationv1alpha1.Placement{
		LimitedBy: string(room.LimitedBy), Message: room.Message, NotModelled: slices.Clone(room.NotModelled),
	}
	if !room.Known {
		return
	}
	recommendation.Placement.Schedulable = new(room.Replicas)
	if recommended := recommendation.Replicas.Recommended; recommended > room.Replicas {
		warn(recommendation, codeDoesNotFit,
			fmt.Sprintf("%d replicas are recommended, but only %d fit, limited by %s; %s", recommended, room.Replicas, room.LimitedBy, roomRemedy(room.LimitedBy)))
	}
}

func roomRemedy(limit placement.Limit) string {
	if limit == placement.ResourceQuota {
		return "raise the quota"
	}
	return "add nodes, or relax the pods' requests or scheduling rules"
}

func warn(recommendation *recommendationv1alpha1.Recommendation, code, message string) {
	recommendation.Findings = append(recommendation.Findings,
		recommendationv1alpha1.Finding{Code: code, Severity: recommendationv1alpha1.SeverityWarning, Message: message})
}
