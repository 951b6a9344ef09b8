package load

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/tidemark-autoscaler/tidemark/internal/fields"
)

// ScaledObjectKind is KEDA's autoscaler, which works through an HPA of its making.
const ScaledObjectKind = "ScaledObject"

type scaledObjectSpec struct {
	MinReplicaCount int32  `json:"minReplicaCount"`
	MaxReplicaCount *int32 `json:"maxReplicaCount"`
	Advanced        struct {
		HPA struct {
			Name     string                                         `json:"name"` // decoded so that its type is checked
			Behavior *autoscalingv2.HorizontalPodAutoscalerBehavior `json:"behavior"`
		} `json:"horizontalPodAutoscalerConfig"`
		ScalingModifiers struct {
			Formula string `json:"formula"`
		} `json:"scalingModifiers"`
	} `json:"advanced"`
	Triggers []trigger `json:"triggers"`
}

func decodeScaledObject(object *unstructured.Unstructured) (written scaledObjectSpec, _ error) {
	err := fields.Field{Path: "spec", Value: object.Object["spec"]}.Decode(&written)
	return written, err
}

// HPANameOf is the name of the HPA that KEDA makes for a ScaledObject.
func HPANameOf(scaledObject *unstructured.Unstructured) string {
	named, _, _ := unstructured.NestedString(scaledObject.Object, "spec", "advanced", "horizontalPodAutoscalerConfig", "name")
	return cmp.Or(named, "keda-hpa-"+scaledObject.GetName())
}

// compileScaledObject goes by the HPA that KEDA makes.
func (s *Subject) compileScaledObject() error {
	written, err := decodeScaledObject(s.Object)
	if err != nil {
		return err
	}
	annotations := s.Object.GetAnnotations()
	paused := slices.ContainsFunc([]string{"paused", "paused-scale-in", "paused-scale-out"}, func(name string) bool {
		set, _ := strconv.ParseBool(annotations["autoscaling.keda.sh/"+name])
		return set
	})
	switch {
	case paused || annotations["autoscaling.keda.sh/paused-replicas"] != "":
		return errors.New("it is paused")
	case written.Advanced.ScalingModifiers.Formula != "":
		return errors.New("its scalingModifiers combine the triggers, and no formula is replayed")
	case len(written.Triggers) == 0:
		return errors.New("it has no trigger; add one")
	}
	spec := autoscalingv2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: TargetOf(s.Object), Behavior: written.Advanced.HPA.Behavior,
		MinReplicas: new(max(written.MinReplicaCount, 1)), MaxReplicas: ptr.Deref(written.MaxReplicaCount, 100),
	}
	for i, t := range written.Triggers {
		metric, err := t.metric(s.Object.GetNamespace())
		if err != nil {
			return fields.Errorf(fields.Path("spec.triggers").Index(i), "%w", err)
		}
		spec.Metrics = append(spec.Metrics, metric)
	}
	if err := s.compileHPASpec(&spec); err != nil {
		return err
	}
	for i, t := range written.Triggers {
		if s.Metrics[i].External && t.Metadata["datadogMetricName"] == "" {
			s.Metrics[i].Query = t.Metadata["query"]
		}
	}
	if written.MinReplicaCount == 0 {
		s.Notes = append(s.Notes, "scaling to zero is not replayed, so it keeps one replica")
	}
	s.HPAName, s.triggers = HPANameOf(s.Object), written.Triggers
	return nil
}
