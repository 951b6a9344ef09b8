package metrics

import (
	"cmp"
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/recommender"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/spec"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
)

// adviceKey changes with the question, so a reply to an old one is never used.
// Its JSON names a value in tidemark-state.
type adviceKey struct {
	WPA        types.UID
	Generation int64
	Target     types.UID
	Replicas   int32
}

func adviceKeyOf(wpa *autoscalers.WPA, target workload.Target) adviceKey {
	return adviceKey{wpa.UID, wpa.Generation, target.UID, target.Replicas}
}

// FollowAdvice keeps asking a WPA's recommender about a target, until LeaveAdvice.
// Each request has the ready pods and the bounds of the latest decision.
func (s *Store) FollowAdvice(ctx context.Context, wpa *autoscalers.WPA, target workload.Target, latest func() *decision.Decision) {
	service := wpa.Spec.Recommender.DeepCopy()
	service.Watermarks = spec.Band(service.Watermarks)
	request := recommender.Request{Spec: service, Namespace: wpa.Namespace, Target: target.Reference().CrossVersionObjectReference, Replicas: target.Replicas}
	s.advice.Follow(ctx, wpa.Ref(), func(ctx context.Context, _ adviceKey) (recommender.Reply, error) {
		decided := latest()
		request.Ready, request.Min, request.Max = decided.Ready, decided.Min, decided.Max
		return s.recommender.Recommend(ctx, request)
	}, adviceKeyOf(wpa, target))
}

// LeaveAdvice undoes FollowAdvice.
func (s *Store) LeaveAdvice(ref autoscaler.Ref) { s.advice.Leave(ref) }

// Advice is the recommender's answer about the target at its present count.
func (s *Store) Advice(wpa *autoscalers.WPA, target workload.Target, now time.Time) decision.Sample {
	result := s.advice.Get(adviceKeyOf(wpa, target))
	usable, err := result.Usable(result.Value.Timestamp, now)
	sample := decision.Sample{HasValue: usable, Time: result.Fetched}
	if err != nil {
		sample.Failure = err.Error()
	}
	if reply := result.Value; usable {
		sample.Value = ptr.Deref(reply.Value, 0)
		// A missing bound must not read as 0, or convergence would head for it.
		sample.Advice = decision.Advice{
			Replicas: reply.Replicas, Lower: cmp.Or(reply.LowerBound, reply.Replicas), Upper: cmp.Or(reply.UpperBound, reply.Replicas),
			Observed: reply.Value != nil,
		}
	}
	return sample
}
