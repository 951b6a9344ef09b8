package load

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

// Metric says where one of an autoscaler's metrics comes from. Datadog has the
// history of those that are a Resource or External.
type Metric struct {
	Name string
	// Resource is cpu or memory, of the pod or of one Container. A Utilization counts in percent of its request.
	Resource    corev1.ResourceName
	Container   string
	Utilization bool
	// Suffix is the one that the autoscaler writes its thresholds with.
	Suffix figure.Suffix

	External bool
	Selector *metav1.LabelSelector
	// Query is set where the autoscaler has the text of a Datadog query.
	Query string
}

// Key is the same for metrics that have the same history.
func (m Metric) Key() string {
	switch {
	case m.Container != "":
		return m.Name + " of " + m.Container
	case m.Selector != nil && m.Selector.Size() > 0:
		return m.Name + "{" + metav1.FormatLabelSelector(m.Selector) + "}"
	}
	return m.Name
}

// Unit is how much of a resource makes one of a metric, in a pod.
func (m Metric) Unit(pod Pod) (float64, error) {
	if !m.Utilization {
		return 1, nil
	}
	if request := pod.Amount(m.Resource, m.Container); request > 0 {
		return request / 100, nil
	}
	return 0, fmt.Errorf("its target is a share of the %.80s request, but none is known for every container of its pods", m.Key())
}

// Feed has each metric read its total over all pods, by Key, and takes the one with the key lead for the demand.
// An only metric that has no total reads the demand.
func (s *Subject) Feed(totals map[string]timeseries.Series, lead string, pod Pod) error {
	inputs := replay.Inputs{Lead: max(slices.IndexFunc(s.Metrics, func(m Metric) bool { return m.Key() == lead }), 0)}
	if s.Predicts && s.Goal.Capacity == 0 && s.forecast != inputs.Lead {
		return fmt.Errorf("its forecast is of %.80q and the capacity is that of %.80q, so its ScalingPolicy must state capacityPerReplica", s.Metrics[s.forecast].Key(), lead)
	}
	for _, metric := range s.Metrics {
		total, known := totals[metric.Key()]
		if !known && len(s.Metrics) > 1 {
			return fmt.Errorf("there is no history of its metric %.80q", metric.Key())
		}
		unit, err := metric.Unit(pod)
		if err != nil {
			return err
		}
		inputs.Metrics = append(inputs.Metrics, replay.Input{Total: total, Unit: unit})
	}
	s.Tunable, s.lead = s.Reading(inputs), inputs.Lead
	return nil
}

// Lead is the metric that stands for the demand.
func (s *Subject) Lead() Metric { return s.Metrics[s.lead] }

// Forecast is the metric whose demand is forecast, where the subject Predicts.
func (s *Subject) Forecast() Metric { return s.Metrics[s.forecast] }
