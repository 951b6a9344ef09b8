package recommender

import (
	"encoding/json"
	"fmt"
	"math"
	"time"

	payload "github.com/DataDog/agent-payload/v5/autoscaling/kubernetes"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/structpb"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/spec"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

// Request describes a workload to its recommender.
type Request struct {
	Spec      *wpav1alpha1.RecommenderSpec
	Namespace string
	Target    wpav1alpha1.CrossVersionObjectReference
	// Replicas is the count in the target's spec.
	Replicas, Ready, Min, Max int32
}

// Reply is a recommender's advice.
type Reply struct {
	// A bound that the recommender leaves out is 0, as in Datadog's controller.
	Replicas, LowerBound, UpperBound int32
	// Timestamp is the recommender's or, where it gives none, when it was asked.
	Timestamp time.Time
	// Value is the first observed target, if there is one and it is finite.
	Value *float64
}

// UnmarshalJSON reads a reply that another replica has shared. It does not take a missing count for zero.
func (r *Reply) UnmarshalJSON(encoded []byte) error {
	type fields Reply
	decoded := fields{Replicas: -1}
	if err := json.Unmarshal(encoded, &decoded); err != nil {
		return err
	}
	*r = Reply(decoded)
	return r.checkCounts()
}

func (r *Reply) checkCounts() error {
	if lowest := min(r.Replicas, r.LowerBound, r.UpperBound); lowest < 0 {
		return fmt.Errorf("the reply has a negative replica count, %d", lowest)
	}
	return nil
}

func encodeRequest(request Request, clusterName string) ([]byte, error) {
	settings := make(map[string]*structpb.Value, len(request.Spec.Settings))
	for key, value := range request.Spec.Settings {
		settings[key] = structpb.NewStringValue(value)
	}
	target := &payload.WorkloadRecommendationTarget{Type: request.Spec.TargetType}
	if band := spec.Band(request.Spec.Watermarks); band.HighWatermark != nil {
		target.LowerBound, target.UpperBound = figure.Float(*band.LowWatermark), figure.Float(*band.HighWatermark)
	}
	return protojson.Marshal(&payload.WorkloadRecommendationRequest{
		TargetRef: &payload.WorkloadTargetRef{
			Cluster:    clusterName,
			Namespace:  request.Namespace,
			ApiVersion: request.Target.APIVersion,
			Kind:       request.Target.Kind,
			Name:       request.Target.Name,
		},
		Constraints: &payload.WorkloadRecommendationConstraints{MinReplicas: request.Min, MaxReplicas: request.Max},
		State: &payload.WorkloadState{
			DesiredReplicas: request.Replicas,
			CurrentReplicas: &request.Replicas,
			ReadyReplicas:   &request.Ready,
		},
		Targets:  []*payload.WorkloadRecommendationTarget{target},
		Settings: settings,
	})
}

// decodeReply refuses unknown fields, or any JSON object would pass for advice
// to run no replicas.
func decodeReply(body []byte, asked time.Time) (Reply, error) {
	var message payload.WorkloadRecommendationReply
	if err := protojson.Unmarshal(body, &message); err != nil {
		return Reply{}, fmt.Errorf("the reply is not a WorkloadRecommendationReply in JSON: %.200s", err.Error())
	}
	if failure := message.GetError(); failure != nil {
		return Reply{}, fmt.Errorf("it reported error %d: %.200q", failure.GetCode(), failure.GetMessage())
	}
	reply := Reply{
		Replicas:   message.GetTargetReplicas(),
		LowerBound: message.GetLowerBoundReplicas(),
		UpperBound: message.GetUpperBoundReplicas(),
		Timestamp:  asked,
	}
	if err := reply.checkCounts(); err != nil {
		return Reply{}, err
	}
	if stamp := message.GetTimestamp(); stamp != nil {
		reply.Timestamp = stamp.AsTime()
	}
	if observed := message.GetObservedTargets(); len(observed) > 0 {
		if value := observed[0].GetTargetValue(); !math.IsNaN(value) && !math.IsInf(value, 0) {
			reply.Value = &value
		}
	}
	return reply, nil
}
