package loop

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/recommender"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/spec"
)

// adviceKey changes with the question, so a reply to an old one is never used.
type adviceKey struct {
	WPA        types.UID
	Generation int64
	Target     types.UID
	Replicas   int32
}

func (e *evaluation) adviceKey() adviceKey {
	return adviceKey{e.wpa.UID, e.wpa.Generation, e.target.UID, e.target.Replicas}
}

// followAdvice keeps asking the WPA's recommender for as long as its advice can be used.
func (l *Loop) followAdvice(ctx context.Context, e *evaluation, record *wpaRecord) {
	if e.wpa.Spec.Recommender == nil || e.Fault.Reason != "" || e.Decision.Unusable != nil {
		l.advice.Leave(e.wpa.Key())
		return
	}
	service := e.wpa.Spec.Recommender.DeepCopy()
	service.Watermarks = spec.Band(service.Watermarks)
	request := recommender.Request{Spec: service, Namespace: e.wpa.Namespace, Target: e.Target, Replicas: e.target.Replicas}
	l.advice.Follow(ctx, e.wpa.Key(), func(ctx context.Context, _ adviceKey) (recommender.Reply, error) {
		latest := &record.load().latest.Decision
		request.Ready, request.Min, request.Max = latest.Ready, latest.Min, latest.Max
		return l.config.Recommender.Recommend(ctx, request)
	}, e.adviceKey())
}

func (l *Loop) adviceSample(e *evaluation) decision.Sample {
	result := l.advice.Get(e.adviceKey())
	sample := sampleOf(result, result.Value.Timestamp, e.Now)
	if reply := result.Value; sample.HasValue {
		sample.Value = ptr.Deref(reply.Value, 0)
		// A missing bound must not read as 0, or convergence would head for it.
		sample.Advice = decision.Advice{
			Replicas: reply.Replicas, Lower: cmp.Or(reply.LowerBound, reply.Replicas), Upper: cmp.Or(reply.UpperBound, reply.Replicas),
			Observed: reply.Value != nil,
		}
	}
	return sample
}
