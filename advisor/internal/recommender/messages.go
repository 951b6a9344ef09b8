package recommender

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"time"

	payload "github.com/DataDog/agent-payload/v5/autoscaling/kubernetes"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/api/resource"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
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

func encodeRequest(request Request, clusterName string) ([]byte, error) {
	spec := request.Spec
	settings := make(map[string]*structpb.Value, len(spec.Settings))
	for key, value := range spec.Settings {
		settings[key] = structpb.NewStringValue(value)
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
		Targets: []*payload.WorkloadRecommendationTarget{{
			Type:       spec.TargetType,
			LowerBound: nearestFloat(cmp.Or(spec.LowWatermark, spec.HighWatermark)),
			UpperBound: nearestFloat(cmp.Or(spec.HighWatermark, spec.LowWatermark)),
		}},
		Settings: settings,
	})
}

// nearestFloat gives 0.7 for 700m, where AsApproximateFloat64 gives 0.7000000000000001.
func nearestFloat(watermark *resource.Quantity) float64 {
	if watermark == nil {
		return 0
	}
	own := watermark.DeepCopy() // AsDec changes its receiver, and the spec is shared
	exact := own.AsDec()
	// The text is always well formed, and beyond float64's range infinity is the answer.
	nearest, _ := strconv.ParseFloat(fmt.Sprintf("%de%d", exact.UnscaledBig(), -exact.Scale()), 64)
	return nearest
}

// decodeReply refuses unknown fields: without them, any JSON object would pass
// for advice to run no replicas.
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
	if lowest := min(reply.Replicas, reply.LowerBound, reply.UpperBound); lowest < 0 {
		return Reply{}, fmt.Errorf("the reply has a negative replica count, %d", lowest)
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
